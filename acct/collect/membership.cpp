#include "acct/collect/membership.h"

namespace tollgate::acct {

void Membership::join(Database& database) {
  const bool is_first = !identity_;
  if (is_first) {
    identity_ = guard_->identity(cluster_);
  }
  if (identity_ && (is_first || database.is_server())) {
    join_ledger(database, *identity_);
  }
}

Names Membership::report(Database& database, Instant read, bool is_answered, bool has_budgets) {
  constexpr std::chrono::seconds kReportEvery{5};
  if (!database.is_server()) {
    return {};
  }
  if (is_answered || !has_budgets) {
    answered_ = read;
  }
  if (abs(read - reported_) >= kReportEvery) {
    note_report(database, cluster_, read, answered_);
    reported_ = read;
  }
  Names silent;
  for (const ClusterRecord& it : sharing_clusters(database)) {
    if (it.name != cluster_ && it.is_silent(read)) {
      silent.push_back(it.name);
    } else if (it.name == cluster_ && !it.shares && !has_budgets) {
      set_shares(database, cluster_, true);
    }
  }
  return silent;
}

}  // namespace tollgate::acct
