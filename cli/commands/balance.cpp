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

/// A share is set against what was used in its own period.
std::string describe_member(const BalanceRow::Member& member, int places) {
  const auto amount = [places](const Fraction& value) { return acct::format_amount(value, places); };
  std::string use = fmt::format("{} has used {}", member.user, amount(member.used));
  if (!member.share) {
    return use;
  }
  if (!member.share_used) {
    return fmt::format("{}, and has a share of {}", use, amount(*member.share));
  }
  if (member.share_used == member.used) {
    return fmt::format("{} of a share of {}", use, amount(*member.share));
  }
  return fmt::format("{} of these funds, and {} of a share of {} that counts from {}", use, amount(*member.share_used),
                     amount(*member.share), short_time(member.share_from));
}

Names details_of(const BalanceRow& row, int places) {
  const auto amount = [places](const Fraction& value) { return acct::format_amount(value, places); };
  Names lines;
  if (row.limit && row.limit->spendable != row.available) {
    lines.push_back(fmt::format(
        "{} allows {}{}", row.limit->holder, rounded_down(row.limit->spendable, places),
        row.has_grants ? fmt::format(", although the account has {}", rounded_down(row.available, places)) : ""));
  }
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
  if (!row.runs_out.is_never()) {
    lines.push_back("at the recent pace it runs out on " +
                    cctz::format("%E4Y-%m-%d", row.runs_out.instant, row.runs_out.zone));
  }
  if (row.members) {
    for (const BalanceRow::Member& member : *row.members) {
      lines.push_back(describe_member(member, places));
    }
  }
  return lines;
}

/// Only an account with a grant counts the charges of those below it, and users see only their own accounts.
std::string why_no_rows(const std::string& account, bool is_from_ledger) {
  if (!account.empty()) {
    return fmt::format(
        "Account {0} has no grant, and no charge of its own. For accounts below it, see `tollgate report --under {0}`.",
        printable(account));
  }
  return is_from_ledger ? "Nothing has been granted or charged."
                        : "You are in no account that has a grant, or a charge of its own.";
}

void print_balance_rows(const std::vector<BalanceRow>& rows) {
  std::vector<Fraction> sizes;
  for (const BalanceRow& row : rows) {
    sizes.insert(sizes.end(), {row.granted, row.used});
  }
  const int places = acct::decimals_for(sizes);
  std::vector<Names> table{{"account", "spendable", "granted", "used", "held", "unit"}};
  for (const BalanceRow& row : rows) {
    table.push_back({row.account, row.limit ? rounded_down(row.limit->spendable, places) : "-",
                     row.has_grants ? acct::format_amount(row.granted, places) : "-",
                     acct::format_amount(row.used, places), acct::format_amount(row.held, places), row.unit});
  }
  print_figures(table, 1, 4);
  if (!std::ranges::all_of(rows, &BalanceRow::has_grants)) {
    fmt::print("The use of an account with no grant leaves out any accounts below it.\n");
  }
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
  const bool is_from_ledger = arguments.has("--ledger") || arguments.has("--at") ||
                              (!local_slurm_conf() && is_on_server(ledger_path(arguments)));
  if (is_from_ledger) {
    balances.rows = balances_from_ledger(arguments, account);
  } else {
    balances = or_throw(balances_from_controller(account));
  }
  if (arguments.json()) {
    print_json(balances_json(balances, BalancesForm::printed));
  } else if (arguments.has("--csv") || arguments.has("--spreadsheet")) {
    fmt::print("{}", balance_rows_csv(balances.rows, arguments.has("--spreadsheet")));
  } else {
    if (balances.rows.empty()) {
      fmt::print("{}\n", why_no_rows(account, is_from_ledger));
    } else {
      print_balance_rows(balances.rows);
    }
    print_latest_charges(balances.charges);
  }
  return Exit::yes;
}

const Registered kBalance({"balance",
                           "Show what you can spend, and what your accounts were granted and have used",
                           {{"--account", "NAME", "Only this one, and only its jobs"},
                            {"--ledger", "LEDGER", "Read this ledger, and do not ask the controller"},
                            {"--at", "TIME", "As of then, from the ledger"},
                            {"--period", "MONTH", "The figures of that closed month's statements, from the ledger"},
                            {"--csv", "", "Print the result as CSV"},
                            kSpreadsheetOption},
                           run_balance});

}  // namespace
}  // namespace tollgate::cli
