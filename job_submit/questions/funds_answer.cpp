#include "budget/balance_json.h"
#include "job_submit/questions/answers.h"
#include "job_submit/users/live_owner.h"

namespace tollgate {

MessageJson answer_funds(Service& service, const Asker& asker, const MessageJson& asked) {
  const auto uid = asked.value("uid", asker.uid);
  if (!asker.sees_user(uid)) {
    throw Failure("you may ask only about yourself");
  }
  service.budgets.catch_up();
  const LiveOwner owner(uid, service);
  const std::string account = text_in(asked, "account");
  // With no database anyone may spend from any account, and a job with no account falls under root.
  const bool is_seen = asker.sees_balance_of(account) || account == kRootAccount || slurm::user_count() == 0;
  const auto funds = account.empty() || !is_seen
                         ? std::nullopt
                         : owner.funds(account, text_in(asked, "partition"), text_in(asked, "unit"));
  return owner_facts_json({funds, owner.queue()});
}

}  // namespace tollgate
