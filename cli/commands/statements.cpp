#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <future>
#include <vector>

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

struct StatementFiles {
  acct::StatementHeading heading;
  const acct::Statement* statement;
  std::filesystem::path html;
  std::filesystem::path csv;
};

void write_statement_file(const std::filesystem::path& path, std::string_view text) {
  or_throw(replace_file(path, text, std::filesystem::perms{0640}));
}

/// Each file is synced, so several threads write, and wait for the disk together.
void write_statements(const std::vector<StatementFiles>& all, const acct::Csv& csv) {
  constexpr std::size_t kWriters = 8;
  const auto write_share = [&](std::size_t first) {
    std::string table;
    for (std::size_t index = first; index < all.size(); index += kWriters) {
      const StatementFiles& files = all[index];
      write_statement_file(files.html, acct::statement_page(files.heading, *files.statement));
      table.assign(csv.entry_header());
      for (const auto& line : files.statement->csv_lines) {
        table += *line;
      }
      write_statement_file(files.csv, table);
    }
  };
  std::vector<std::future<void>> writers;
  for (std::size_t first = 0; first < std::min(kWriters, all.size()); ++first) {
    writers.push_back(std::async(std::launch::async, write_share, first));
  }
  for (std::future<void>& writer : writers) {
    writer.get();
  }
}

Exit run_statements(const Arguments& arguments) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const TimeZone zone = ledger.zone();
  const auto [period, only] = statements_argument(arguments, ledger);
  const EntryNames names(arguments, ledger);
  const Policy none;
  const Policy& policy = names.policy() != nullptr ? *names.policy() : none;
  const acct::Csv csv(zone, arguments.has("--spreadsheet"));
  const std::filesystem::path folder = *arguments.get("--out");
  std::filesystem::create_directories(folder);
  const auto statements = acct::make_statements(ledger, period, only, csv);
  std::vector<StatementFiles> all;
  Json files = Json::array();
  for (const auto& [account, statement] : statements) {
    all.push_back({.heading = {policy.site, arguments.get("--contact").value_or(policy.help), account, *period.through,
                               zone, policy.billing ? policy.billing->unit : ""},
                   .statement = &statement,
                   .html = folder / (file_name_of(account) + ".html"),
                   .csv = folder / (file_name_of(account) + ".csv")});
    files.push_back({{"account", account}, {"html", all.back().html.string()}, {"csv", all.back().csv.string()}});
  }
  write_statements(all, csv);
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
