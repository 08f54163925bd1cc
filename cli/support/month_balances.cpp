#include "cli/support/month_balances.h"

#include <fmt/format.h>

#include "acct/budget/statement.h"
#include "acct/report/amounts.h"
#include "cli/support/accounting.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

constexpr std::size_t kNamesInMonthRow = 4;

/// An account with no valid grant has only its use.
Names month_figures(const acct::UnitStatement& statement) {
  const acct::UnitStatement::Summary it = statement.summary();
  const auto figure = [&](const Fraction& amount) {
    std::string text = acct::format_amount(amount, it.places);
    std::erase(text, ',');
    return text;
  };
  const auto of_funds = [&](const Fraction& amount) { return statement.has_grants ? figure(amount) : ""; };
  return {of_funds(it.opening),  of_funds(it.adjusted), of_funds(it.granted),
          figure(it.used),       of_funds(it.lapsed),   of_funds(it.uncovered),
          of_funds(it.rounding), of_funds(it.closing),  figure(statement.charges_below.value())};
}

Json month_rows_json(const std::vector<Names>& table) {
  Json rows = Json::array();
  for (const Names& cells : std::span(table).subspan(1)) {
    Json& row = rows.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      row[table.front()[column]] = cells[column].empty() ? Json() : Json(cells[column]);
    }
  }
  return rows;
}

}  // namespace

Exit print_month_balances(const Arguments& arguments) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const auto [month, only] = statements_argument(arguments, ledger);
  std::vector<Names> table{{"period", "account", "parent", "unit", "opening", "adjusted", "granted", "used", "lapsed",
                            "uncovered", "rounding", "closing", "used_below"}};
  for (const auto& [account, statement] : acct::make_statements(ledger, month, only, std::nullopt)) {
    for (const auto& [unit, its] : statement.units) {
      table.push_back({month.through->name, account, statement.parent, unit});
      std::ranges::move(month_figures(its), std::back_inserter(table.back()));
    }
  }
  if (arguments.json()) {
    print_json({{"rows", month_rows_json(table)}});
  } else if (arguments.has("--csv") || arguments.has("--spreadsheet")) {
    fmt::print("{}", acct::Csv({}, arguments.has("--spreadsheet")).table(table, kNamesInMonthRow));
  } else {
    print_figures(table, kNamesInMonthRow, table.front().size() - 1);
  }
  return Exit::yes;
}

}  // namespace tollgate::cli
