#include "cli/support/balances.h"

#include <algorithm>
#include <iterator>

#include "acct/budget/ledger_balances.h"
#include "budget/balance_json.h"
#include "cli/questions/ask.h"
#include "cli/support/accounting.h"

namespace tollgate::cli {

Result<Balances> balances_from_controller(const std::string& account) {
  Balances all;
  std::string after;
  do {
    Json answer;
    try {
      answer = ask_controller("balance", {{"account", account}, {"after", after}});
    } catch (const Unanswered& failure) {
      return Error{failure.what(), failure.has_slurm ? "" : "away from Slurm, give --ledger"};
    } catch (const Failure& refusal) {
      return Error{refusal.what()};
    }
    Balances part = read_balances_answer(answer);
    std::ranges::move(part.rows, std::back_inserter(all.rows));
    all.charges = std::move(part.charges);
    after = answer.value("after", "");
  } while (!after.empty());
  return all;
}

std::optional<MissingHolds> add_controllers_holds(std::vector<BalanceRow>& rows, const std::string& account) {
  if (rows.empty() || !local_slurm_conf()) {
    return std::nullopt;
  }
  const auto live = balances_from_controller(account);
  if (!live) {
    return MissingHolds{live.error().message, live.error().message == kNoBudgetsAnswer};
  }
  acct::add_holds(rows, live->rows);
  return std::nullopt;
}

}  // namespace tollgate::cli
