#include <fmt/format.h>

#include <cctype>

#include "acct/budget/statement.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/inputs.h"
#include "cli/support/selection.h"
#include "core/file.h"
#include "policy/billing/billing.h"

namespace tollgate::cli {
namespace {

/// An account's name may hold anything, also a slash.
std::string file_name_of(const std::string& account) {
  std::string name;
  for (const unsigned char byte : account) {
    name += std::isalnum(byte) != 0 || byte == '_' || (!name.empty() && (byte == '-' || byte == '.'))
                ? std::string(1, static_cast<char>(byte))
                : fmt::format("%{:02X}", byte);
  }
  return name.empty() ? "%" : name;
}

Exit run_statements(const Arguments& arguments) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const TimeZone zone = ledger.zone();
  acct::Selection period = selection_argument(arguments, ledger, zone);
  if (!period.through) {
    throw bad_input("a statement is for a closed month");
  }
  const Names only = std::exchange(period.accounts, {});
  for (const std::string& account : only) {
    if (why_unknown_account(ledger, account)) {
      throw bad_input("no statement was written for an unknown account");
    }
  }
  const EntryNames names(arguments, ledger);
  const Policy none;
  const Policy& policy = names.policy() != nullptr ? *names.policy() : none;
  const acct::Csv csv(zone, arguments.has("--spreadsheet"));
  const std::filesystem::path folder = *arguments.get("--out");
  std::filesystem::create_directories(folder);
  Json files = Json::array();
  for (const auto& [account, statement] : acct::make_statements(ledger, period, only, csv)) {
    if (!only.empty() && !contains(only, account)) {
      continue;
    }
    const acct::StatementHeading heading{policy.site, arguments.get("--contact").value_or(policy.help),
                                         account,     *period.through,
                                         zone,        policy.billing ? policy.billing->unit : ""};
    Json& written = files.emplace_back(Json{{"account", account}});
    for (const auto& [kind, text] :
         {std::pair("html", acct::statement_page(heading, statement)), {"csv", csv.entry_header() + statement.csv}}) {
      const std::filesystem::path path = folder / fmt::format("{}.{}", file_name_of(account), kind);
      or_throw(replace_file(path, text, std::filesystem::perms{0640}));
      written[kind] = path.string();
    }
  }
  if (arguments.json()) {
    print_json({{"statements", files}});
  } else {
    fmt::print("{} written to {}\n", counted(files.size(), "statement"), printable(folder.string()));
  }
  return Exit::yes;
}

const Registered kStatements({"statements",
                              "Write a page and a CSV file for each account's closed month",
                              {kLedgerOption,
                               kPolicyOption,
                               {"--period", "MONTH", "Such as 2026-03", true},
                               {"--out", "DIR", "The folder for them", true},
                               {"--account", "NAMES", "Only these accounts", false, true},
                               {"--contact", "TEXT", "Whom to ask; by default the policy's `help`"},
                               kSpreadsheetOption},
                              run_statements});

}  // namespace
}  // namespace tollgate::cli
