#include "cli/support/effects.h"

#include <fmt/format.h>

#include "acct/report/amounts.h"
#include "cli/support/accounting.h"

namespace tollgate::cli {
namespace {

void print_balance_changes(const std::vector<acct::BalanceChange>& changes) {
  std::vector<Fraction> amounts;
  for (const acct::BalanceChange& it : changes) {
    amounts.insert(amounts.end(), {it.before.value_or(0), it.after.value_or(0)});
  }
  const int places = acct::decimals_for(amounts);
  const auto shown = [&](const std::optional<Fraction>& it) {
    return it ? acct::format_amount(*it, places) : "no grant";
  };
  std::vector<Names> table{{"account", "balance before", "after", "unit"}};
  for (const acct::BalanceChange& it : changes) {
    table.push_back({it.account, shown(it.before), shown(it.after), it.unit});
  }
  if (!changes.empty()) {
    print_figures(table, 1, 2);
  }
}

void note_what_ended_grants_take(const std::vector<acct::BalanceChange>& changes) {
  Names accounts;
  for (const acct::BalanceChange& it : changes) {
    if (it.before && it.after && *it.before - *it.after != it.charged && it.charged != 0) {
      accounts.push_back(it.account);
    }
  }
  if (!accounts.empty()) {
    print_note(fmt::format(
        "the balance of {} does not move by as much as the bill, since no grant that is valid now paid for all of that "
        "time; `tollgate grant --amend NUMBER --to DATE` extends the one that did, or a new grant gives the amount",
        some_of(accounts)));
  }
}

}  // namespace

std::string some_of(Names names) {
  constexpr std::size_t kMostNamed = 20;
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostNamed));
  return printable(join(names, ", ")) + (count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : "");
}

void print_effects(const Arguments& arguments, const std::map<std::string, Sum>& totals,
                   const std::vector<acct::BalanceChange>& changes, Json json) {
  if (arguments.json()) {
    const auto exact = [](const std::optional<Fraction>& it) { return it ? Json(it->exact()) : Json(); };
    json.update({{"totals", Json::array()}, {"balances", Json::array()}});
    for (const auto& [unit, total] : totals) {
      json["totals"].push_back(sum_json(total));
      json["totals"].back()["unit"] = unit;
    }
    for (const acct::BalanceChange& it : changes) {
      json["balances"].push_back(
          {{"account", it.account}, {"unit", it.unit}, {"before", exact(it.before)}, {"after", exact(it.after)}});
    }
    print_json(json);
  } else {
    for (const auto& [unit, total] : totals) {
      fmt::print("total: {} {}\n", total.value().decimal(), printable(unit));
    }
    print_balance_changes(changes);
  }
  note_what_ended_grants_take(changes);
  if (arguments.has("--dry-run")) {
    print_note("this is a dry run, so nothing was added");
  }
}

}  // namespace tollgate::cli
