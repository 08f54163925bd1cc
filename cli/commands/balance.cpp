#include <fmt/format.h>

#include "acct/report/amounts.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/balances.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

/// "2027-01-01", with the time if that is not midnight.
std::string short_time(const Json& time) {
  const std::string text = time;
  return text.substr(0, 10) + (text.substr(11, 8) == "00:00:00" ? "" : ' ' + text.substr(11, 5));
}

/// So that a job that costs what is shown does fit.
std::string rounded_down(const Fraction& amount, int places) {
  const Fraction nearest = amount.rounded_to(places);
  return acct::format_amount(nearest > amount ? nearest - *parse_fraction(fmt::format("1e-{}", places)) : nearest,
                             places);
}

Names details_of(const Json& row, int places) {
  const auto amount = [&](const Json& of, const char* key) { return acct::format_amount(exact_at(of, key), places); };
  Names lines;
  for (const Json& grant : row.at("grants")) {
    lines.push_back(fmt::format(
        "grant {}: {} of {} left, {}{}{}", grant.at("number").dump(), amount(grant, "left"), amount(grant, "granted"),
        grant.at("to").is_null() ? "with no end" : "until " + short_time(grant.at("to")),
        grant.at("partition").is_null() ? "" : ", only in " + grant.at("partition").get<std::string>(),
        grant.at("overdraft") == "0" ? "" : ", overdraft " + amount(grant, "overdraft")));
  }
  for (const Json& grant : row.at("upcoming")) {
    lines.push_back(fmt::format("grant {}: {} from {}", grant.at("number").dump(), amount(grant, "granted"),
                                short_time(grant.at("from"))));
  }
  if (!row.at("spendable").is_null() && row.at("spendable") != row.at("available")) {
    lines.push_back(fmt::format("{} allows {}", row.at("limited_by").get<std::string>(),
                                rounded_down(exact_at(row, "spendable"), places)));
  }
  if (!row.at("runs_out").is_null()) {
    lines.push_back("at the recent pace it runs out on " + row.at("runs_out").get<std::string>().substr(0, 10));
  }
  for (const Json& member : row.value("members", Json::array())) {
    lines.push_back(fmt::format("{} has used {}{}", member.at("user").get<std::string>(), amount(member, "used"),
                                member.at("share").is_null() ? "" : " of a share of " + amount(member, "share")));
  }
  return lines;
}

void print_balances(const Json& balances) {
  const Json& rows = balances.at("rows");
  std::vector<Fraction> sizes;
  std::ranges::for_each(
      rows, [&](const Json& row) { sizes.insert(sizes.end(), {exact_at(row, "granted"), exact_at(row, "used")}); });
  const int places = acct::decimals_for(sizes);
  std::vector<Names> table{{"account", "granted", "used", "held", "available", "unit"}};
  for (const Json& row : rows) {
    const auto amount = [&](const char* key, bool is_shown) {
      return is_shown ? acct::format_amount(exact_at(row, key), places) : "-";
    };
    const bool has_grants = row.at("has_grants");
    table.push_back({row.at("account"), amount("granted", has_grants), amount("used", true), amount("held", true),
                     has_grants ? rounded_down(exact_at(row, "available"), places) : "-", row.at("unit")});
  }
  rows.empty() ? fmt::print("Nothing has been granted or charged.\n") : print_figures(table, 1, 4);
  for (const Json& row : rows) {
    if (const Names lines = details_of(row, places); !lines.empty()) {
      fmt::print("\n{} ({})\n", printable(row.at("account").get<std::string>()),
                 printable(row.at("unit").get<std::string>()));
      std::ranges::for_each(lines, [](const std::string& line) { fmt::print("  {}\n", printable(line)); });
    }
  }
  std::vector<Names> charges{{"your latest jobs", "ended", "account", "amount", "unit"}};
  for (const Json& charge : balances.at("charges")) {
    charges.push_back({charge.at("job"), short_time(charge.at("end")), charge.at("account"),
                       exact_at(charge, "exact").decimal(), charge.at("unit")});
  }
  if (charges.size() > 1) {
    fmt::print("\n");
    print_figures(charges, 3, 3);
  }
}

Exit run_balance(const Arguments& arguments) {
  const std::string account = to_lower(arguments.get("--account").value_or(""));
  Json balances;
  if (arguments.has("--ledger") || arguments.has("--at")) {
    acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
    if (const auto unknown = account.empty() ? std::nullopt : why_unknown_account(ledger, account)) {
      print_note(*unknown);
    }
    std::string why_no_holds;
    balances = balances_from_ledger(ledger, account, date_argument(arguments, "--at", ledger.zone()), why_no_holds);
    if (!why_no_holds.empty()) {
      print_note("what jobs hold is left out: " + why_no_holds);
    }
  } else {
    balances = or_throw(balances_from_controller(account));
  }
  arguments.json() ? print_json(balances) : print_balances(balances);
  return Exit::yes;
}

const Registered kBalance({"balance",
                           "Show what your accounts were granted, have used and have available",
                           {{"--account", "NAME", "Only this one"},
                            {"--ledger", "FILE", "Read this ledger, and do not ask the controller"},
                            {"--at", "TIME", "As of then, from the ledger"}},
                           run_balance});

}  // namespace
}  // namespace tollgate::cli
