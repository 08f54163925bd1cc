#pragma once

#include <string>

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// Each account's balances, for Prometheus. There must be balances.
[[nodiscard]] std::string format_budget_metrics(BudgetKeeper& keeper, const KeeperTerms& terms);

}  // namespace tollgate
