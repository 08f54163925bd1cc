#pragma once

#include <optional>
#include <string>
#include <vector>

#include "budget/balance_rows.h"

// Asks the controller for balances. `account` is empty for all.
namespace tollgate::cli {

/// Those that the caller may see.
[[nodiscard]] Result<Balances> balances_from_controller(const std::string& account);

struct MissingHolds {
  std::string why;
  /// No job holds any funds then.
  bool cluster_has_no_budgets = false;
};

/// Adds what jobs hold to the ledger's rows, if this machine has a slurm.conf.
[[nodiscard]] std::optional<MissingHolds> add_controllers_holds(std::vector<BalanceRow>& rows,
                                                                const std::string& account);

}  // namespace tollgate::cli
