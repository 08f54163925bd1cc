#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "budget/balances_file.h"
#include "budget/budgets.h"

// `tollgate balance --json`, from the controller and from the ledger alike.
namespace tollgate {

/// A request with this job name asks the controller for balances. Its comment is the question, in JSON: `account`, or
/// `after` to go on from one. Each line of the answer starts with this name too.
inline constexpr std::string_view kBalanceQuestion = "tollgate:balance";
/// The error with which a controller answers it where no job holds any funds.
inline constexpr std::string_view kNoBudgetsAnswer = "this cluster's policy has no `billing.budgets`";

struct BalanceView {
  /// Whose share is shown.
  std::string user;
  Instant now;
  TimeZone zone;
  bool counts_queued = false;
  /// The account's book with each member's use, for those who may see that.
  const Book* members = nullptr;
};

/// Adds a row for each of the account's units.
void add_balance_rows(Budgets& budgets, const std::string& account, const BalanceView& view,
                      nlohmann::ordered_json& rows);

[[nodiscard]] nlohmann::ordered_json charges_json(const std::vector<LatestCharge>& charges, const TimeZone& zone);

}  // namespace tollgate
