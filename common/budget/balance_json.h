#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string_view>

#include "budget/balance_rows.h"

// Balances as the controller sends them, and as `tollgate balance --json` prints them.
namespace tollgate {

/// The error with which a controller answers `balance` where no job holds any funds.
inline constexpr std::string_view kNoBudgetsAnswer = "this cluster's policy has no `billing.budgets`";

/// The controller's answer also has the kind of each limit's holder.
enum class BalancesForm : std::uint8_t { printed, answer };

[[nodiscard]] nlohmann::ordered_json balances_json(const Balances& balances, BalancesForm form);
/// Throws std::exception.
[[nodiscard]] Balances read_balances_answer(const nlohmann::ordered_json& answer);

/// What only the controller knows of a job's owner.
struct OwnerFacts {
  std::optional<Funds> funds;
  UserQueue queue;
};

[[nodiscard]] nlohmann::ordered_json owner_facts_json(const OwnerFacts& facts);
/// Throws std::exception.
[[nodiscard]] OwnerFacts read_owner_facts(const nlohmann::ordered_json& answer);

}  // namespace tollgate
