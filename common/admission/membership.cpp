#include "admission/membership.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/funds.h"
#include "admission/rules/wording.h"

namespace tollgate {

bool checks_membership(const Policy& policy, const Cluster& cluster) {
  return !cluster.enforces_associations && cluster.has_database && policy.budgets() != nullptr;
}

void check_membership(const std::string& account, const Cluster& cluster, const Owner& owner, Decision& decision) {
  // The look-up for a partition also finds the association for all of them.
  const auto is_member_in = [&](const Partition& partition) {
    return association_of(owner, account, partition.name).has_value();
  };
  if (account.empty() || std::ranges::any_of(cluster.partitions, is_member_in)) {
    return;
  }
  decision.accepted = false;
  decision.findings.push_back(
      {Finding::Kind::refusal, std::string(kBudgetId),
       one_line(fmt::format("You are not a member of account {}, so it cannot pay for this job. Name one of your own, "
                            "or ask the cluster's admins to add you.",
                            printable(account)))});
}

}  // namespace tollgate
