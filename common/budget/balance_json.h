#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string_view>

#include "budget/balance_rows.h"

// Balances as the controller sends them, and as `tollgate balance --json` prints them.
namespace tollgate {

/// A request with this job name asks the controller for balances. Its comment is the question, in JSON: `account`, or
/// `after` to go on from one. Each line of the answer starts with this name too.
inline constexpr std::string_view kBalanceQuestion = "tollgate:balance";
/// The error with which a controller answers it where no job holds any funds. Every release sends just this.
inline constexpr std::string_view kNoBudgetsAnswer = "this cluster's policy has no `billing.budgets`";

/// The controller's answer also has the kind of each limit's holder.
enum class BalancesForm : std::uint8_t { printed, answer };

[[nodiscard]] nlohmann::ordered_json balances_json(const Balances& balances, BalancesForm form);
/// Reads the answer of a controller of any release. Throws std::exception.
[[nodiscard]] Balances read_balances_answer(const nlohmann::ordered_json& answer);

}  // namespace tollgate
