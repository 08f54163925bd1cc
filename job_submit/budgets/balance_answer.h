#pragma once

#include "job_submit/budgets/budget_keeper.h"

namespace tollgate {

/// What `tollgate balance` is told; see budget/balance_json.h. Only a hook may call it.
[[nodiscard]] Names answer_balance(BudgetKeeper& keeper, std::uint32_t uid, const std::string& user,
                                   std::string_view question);

}  // namespace tollgate
