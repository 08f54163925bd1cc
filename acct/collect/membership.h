#pragma once

#include <optional>
#include <string>

#include "acct/collect/ledger_guard.h"

namespace tollgate::acct {

/// Keeps a cluster's row in the ledger, by which the others know that it is there.
class Membership {
 public:
  Membership(const LedgerGuard& guard, std::string cluster) : guard_(&guard), cluster_(std::move(cluster)) {}

  /// Throws Failure if another cluster has the name.
  void join(Database& database);
  /// The journal was read to its end at `read`. A controller with no budgets has nothing to answer. Gives the other
  /// clusters that are silent.
  Names report(Database& database, Instant read, bool is_answered, bool has_budgets);

 private:
  const LedgerGuard* guard_;
  std::string cluster_;
  std::optional<ClusterRecord> identity_;
  Instant reported_;
  Instant answered_;
};

}  // namespace tollgate::acct
