#include <fmt/format.h>

#include "budget/balance_json.h"
#include "job_submit/budgets/balance_answer.h"
#include "job_submit/hooks/hooks.h"
#include "job_submit/users/live_owner.h"
#include "slurm/accounts.h"
#include "state/job_history.h"

namespace tollgate {

bool answer_question(Service& service, const tg_request& message, std::uint32_t caller, char** reply) {
  const std::string_view name = message.name != nullptr ? message.name : "";
  if (name == kBalanceQuestion) {
    const std::string user = LiveOwner(message.uid, service, &message).name().value_or("");
    slurm::tell_user(reply, answer_balance(service.budgets, message.uid, user, slurm::text_of(message.comment)));
    return true;
  }
  if (name == kWhyQuestion) {
    const std::string answer =
        service.questions.ask(caller, slurm::is_operator(caller), slurm::text_of(message.comment));
    service.wakeups.log.raise();
    slurm::tell_user(reply, {fmt::format("{} {}", kWhyQuestion, answer)});
    return true;
  }
  return false;
}

}  // namespace tollgate
