#include "cli/support/balances.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/budget/ledger_books.h"
#include "budget/balance_json.h"
#include "cli/live/controller_question.h"
#include "cli/support/accounting.h"

namespace tollgate::cli {
namespace {

void add_holds(Json& rows, const Json& of_controller) {
  std::map<std::pair<std::string, std::string>, const Json*> live;
  std::ranges::for_each(of_controller, [&](const Json& row) { live[{row.at("account"), row.at("unit")}] = &row; });
  for (Json& row : rows) {
    const auto found = live.find({row.at("account"), row.at("unit")});
    if (found == live.end()) {
      continue;
    }
    const Json& theirs = *found->second;
    // A run that the collector has not yet entered still holds its charge.
    const Fraction held =
        exact_at(theirs, "held") + std::max<Fraction>(exact_at(theirs, "used") - exact_at(row, "used"), 0);
    const Fraction available = exact_at(row, "available") - held;
    row["held"] = held.exact();
    row["available"] = available.exact();
    const bool is_own = theirs.at("limited_by") == "account " + row.at("account").get<std::string>();
    row["spendable"] = is_own ? Json(available.exact()) : theirs.at("spendable");
    row["limited_by"] = theirs.at("limited_by");
    for (Json& grant : row.at("grants")) {
      for (const Json& same : theirs.at("grants")) {
        grant["held"] = same.at("number") == grant.at("number") ? same.at("held") : grant.at("held");
      }
    }
  }
}

}  // namespace

Fraction exact_at(const Json& row, const char* key) { return or_throw(parse_fraction(row.at(key).get<std::string>())); }

Result<Json> balances_from_controller(const std::string& account) {
  Json all = {{"rows", Json::array()}};
  for (std::string after; all.size() == 1 || !after.empty();) {
    const Json question = {{"account", account}, {"after", after}};
    const auto answer = ask_controller(kBalanceQuestion, question.dump(-1, ' ', true, Json::error_handler_t::replace),
                                       "balances", "away from Slurm, give --ledger");
    if (!answer) {
      return answer.error();
    }
    all["rows"].insert(all["rows"].end(), answer->at("rows").begin(), answer->at("rows").end());
    all["charges"] = answer->at("charges");
    after = answer->value("after", "");
  }
  return all;
}

Json balances_from_ledger(acct::Ledger& ledger, const std::string& account, std::optional<Instant> at,
                          std::string& why_no_holds) {
  const Instant time = at.value_or(current_instant());
  acct::LedgerBooks books(
      {.dated_by = acct::DatedBy::end, .to = at ? std::optional(*at + std::chrono::seconds(1)) : std::nullopt});
  books.update(ledger, time);
  Budgets budgets;
  const acct::AccountTree& tree = ledger.tree();
  for (const std::string& name : books.accounts()) {
    budgets.set_book(name, std::make_shared<const Book>(std::move(books.book(name, time))),
                     std::string(tree.parent_at(name, time)));
  }
  Json rows = Json::array();
  const TimeZone zone = ledger.zone();
  const Names shown = account.empty() ? books.accounts() : Names{account};
  for (const std::string& name : shown) {
    add_balance_rows(
        budgets, name,
        {.now = time, .zone = zone, .members = account.empty() ? nullptr : budgets.account(name).book.get()}, rows);
  }
  if (!at && !rows.empty() && local_slurm_conf()) {
    if (const auto live = balances_from_controller(account)) {
      add_holds(rows, live->at("rows"));
    } else {
      why_no_holds = live.error().message;
    }
  }
  return {{"rows", rows}, {"charges", Json::array()}};
}

}  // namespace tollgate::cli
