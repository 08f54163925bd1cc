#include <fmt/format.h>

#include "acct/budget/ledger_balances.h"
#include "acct/report/amounts.h"
#include "acct/report/csv.h"
#include "budget/balance_json.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/balances.h"
#include "cli/support/month_balances.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

/// "2027-01-01", with the time if that is not midnight.
std::string short_time(const ZonedTime& time) {
  const cctz::civil_second local = cctz::convert(time.instant, time.zone);
  const bool is_midnight = local == cctz::civil_day(local);
  return cctz::format(is_midnight ? "%E4Y-%m-%d" : "%E4Y-%m-%d %H:%M", time.instant, time.zone);
}

/// So that a job that costs what is shown does fit.
std::string rounded_down(const Fraction& amount, int places) {
  const Fraction nearest = amount.rounded_to(places);
  return acct::format_amount(nearest > amount ? nearest - *parse_fraction(fmt::format("1e-{}", places)) : nearest,
                             places);
}

Names details_of(const BalanceRow& row, int places) {
  const auto amount = [places](const Fraction& value) { return acct::format_amount(value, places); };
  Names lines;
  for (const BalanceRow::ValidGrant& grant : row.grants) {
    lines.push_back(fmt::format("grant {}: {} of {} left, {}{}{}{}", grant.number, amount(grant.left),
                                amount(grant.granted),
                                grant.to.is_never() ? "with no end" : "until " + short_time(grant.to),
                                grant.partition.empty() ? "" : ", only in " + grant.partition,
                                grant.cluster.empty() ? "" : ", only on " + grant.cluster,
                                grant.overdraft == 0 ? "" : ", overdraft " + amount(grant.overdraft)));
  }
  for (const BalanceRow::UpcomingGrant& grant : row.upcoming) {
    lines.push_back(fmt::format("grant {}: {} from {}", grant.number, amount(grant.granted), short_time(grant.from)));
  }
  for (const auto& [cluster, held] : row.held_on) {
    lines.push_back(fmt::format("jobs on {} hold {}", cluster, amount(held)));
  }
  if (row.limit && row.limit->spendable != row.available) {
    lines.push_back(fmt::format("{} allows {}", row.limit->holder, rounded_down(row.limit->spendable, places)));
  }
  if (!row.runs_out.is_never()) {
    lines.push_back("at the recent pace it runs out on " +
                    cctz::format("%E4Y-%m-%d", row.runs_out.instant, row.runs_out.zone));
  }
  if (row.members) {
    for (const BalanceRow::Member& member : *row.members) {
      lines.push_back(fmt::format("{} has used {}{}", member.user, amount(member.used),
                                  member.share ? " of a share of " + amount(*member.share) : ""));
    }
  }
  return lines;
}

void print_balance_rows(const std::vector<BalanceRow>& rows) {
  if (rows.empty()) {
    fmt::print("Nothing has been granted or charged.\n");
    return;
  }
  std::vector<Fraction> sizes;
  for (const BalanceRow& row : rows) {
    sizes.insert(sizes.end(), {row.granted, row.used});
  }
  const int places = acct::decimals_for(sizes);
  std::vector<Names> table{{"account", "granted", "used", "held", "available", "unit"}};
  for (const BalanceRow& row : rows) {
    table.push_back({row.account, row.has_grants ? acct::format_amount(row.granted, places) : "-",
                     acct::format_amount(row.used, places), acct::format_amount(row.held, places),
                     row.has_grants ? rounded_down(row.available, places) : "-", row.unit});
  }
  print_figures(table, 1, 4);
  for (const BalanceRow& row : rows) {
    if (const Names lines = details_of(row, places); !lines.empty()) {
      fmt::print("\n{} ({})\n", printable(row.account), printable(row.unit));
      std::ranges::for_each(lines, [](const std::string& line) { fmt::print("  {}\n", printable(line)); });
    }
  }
}

void print_latest_charges(const std::vector<Balances::Charge>& charges) {
  if (charges.empty()) {
    return;
  }
  std::vector<Names> table{{"your latest jobs", "ended", "account", "amount", "unit"}};
  for (const Balances::Charge& charge : charges) {
    table.push_back({charge.job, short_time(charge.end), charge.account, charge.amount.decimal(), charge.unit});
  }
  fmt::print("\n");
  print_figures(table, 3, 3);
}

std::string balance_rows_csv(const std::vector<BalanceRow>& rows, bool for_spreadsheet) {
  const acct::Csv csv({}, for_spreadsheet);
  std::vector<Names> table{{"account", "unit", "granted", "used", "balance", "held", "available", "spendable"}};
  for (const BalanceRow& row : rows) {
    const auto of_funds = [&](const Fraction& amount) { return row.has_grants ? amount.decimal() : ""; };
    table.push_back({row.account, row.unit, of_funds(row.granted), row.used.decimal(), of_funds(row.balance()),
                     row.held.decimal(), of_funds(row.available), row.limit ? row.limit->spendable.decimal() : ""});
  }
  return csv.table(table, 2);
}

/// Those of the present have what jobs hold, where the controller tells that.
std::vector<BalanceRow> balances_from_ledger(const Arguments& arguments, const std::string& account) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  if (const auto unknown = account.empty() ? std::nullopt : why_unknown_account(ledger, account)) {
    print_note(*unknown);
  }
  const auto at = date_argument(arguments, "--at", ledger.zone());
  acct::LedgerBalances balances(ledger, at);
  std::vector<BalanceRow> rows = account.empty() ? balances.all_rows() : balances.rows_of(account);
  if (at || balances.knows_holds()) {
    return rows;
  }
  if (const auto missing = add_controllers_holds(rows, account)) {
    print_note("what jobs hold is left out: " + missing->why);
  }
  return rows;
}

Exit run_balance(const Arguments& arguments) {
  require_one_form(arguments);
  if (arguments.has("--period")) {
    if (arguments.has("--at")) {
      throw Failure("give only one of --at and --period");
    }
    return print_month_balances(arguments);
  }
  const std::string account = to_lower(arguments.get("--account").value_or(""));
  Balances balances;
  if (arguments.has("--ledger") || arguments.has("--at") ||
      (!local_slurm_conf() && is_on_server(ledger_path(arguments)))) {
    balances.rows = balances_from_ledger(arguments, account);
  } else {
    balances = or_throw(balances_from_controller(account));
  }
  if (arguments.json()) {
    print_json(balances_json(balances, BalancesForm::printed));
  } else if (arguments.has("--csv") || arguments.has("--spreadsheet")) {
    fmt::print("{}", balance_rows_csv(balances.rows, arguments.has("--spreadsheet")));
  } else {
    print_balance_rows(balances.rows);
    print_latest_charges(balances.charges);
  }
  return Exit::yes;
}

const Registered kBalance({"balance",
                           "Show what your accounts were granted, have used and have available",
                           {{"--account", "NAME", "Only this one"},
                            {"--ledger", "LEDGER", "Read this ledger, and do not ask the controller"},
                            {"--at", "TIME", "As of then, from the ledger"},
                            {"--period", "MONTH", "The figures of that closed month's statements, from the ledger"},
                            {"--csv", "", "Print the result as CSV"},
                            kSpreadsheetOption},
                           run_balance});

}  // namespace
}  // namespace tollgate::cli
