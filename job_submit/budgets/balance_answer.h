#pragma once

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// What `tollgate balance` is told; see budget/balance_json.h. For a hook.
[[nodiscard]] Names answer_balance(BudgetKeeper& keeper, std::uint32_t uid, const std::string& user,
                                   std::string_view question);

}  // namespace tollgate
