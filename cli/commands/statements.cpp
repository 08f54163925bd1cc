#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <future>
#include <vector>

#include "acct/budget/statement.h"
#include "cli/questions/passed.h"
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

/// An account's page and table.
using StatementTexts = std::pair<std::string, std::string>;
using MakeTexts = std::function<StatementTexts(const std::string& account)>;

/// Each file is synced, so several threads write, and wait for the disk together.
void write_statements(const Arguments& arguments, const Names& accounts, const MakeTexts& make) {
  constexpr std::size_t kWriters = 8;
  const std::filesystem::path folder = *arguments.get("--out");
  std::filesystem::create_directories(folder);
  const auto path_of = [&](const std::string& account, const char* end) {
    return (folder / (file_name_of(account) + end)).string();
  };
  const auto write_share = [&](std::size_t first) {
    for (std::size_t index = first; index < accounts.size(); index += kWriters) {
      const auto [page, table] = make(accounts[index]);
      or_throw(replace_file(path_of(accounts[index], ".html"), page, std::filesystem::perms{0640}));
      or_throw(replace_file(path_of(accounts[index], ".csv"), table, std::filesystem::perms{0640}));
    }
  };
  std::vector<std::future<void>> writers;
  for (std::size_t first = 0; first < std::min(kWriters, accounts.size()); ++first) {
    writers.push_back(std::async(std::launch::async, write_share, first));
  }
  for (std::future<void>& writer : writers) {
    writer.get();
  }
  Json files = Json::array();
  for (const std::string& account : accounts) {
    files.push_back({{"account", account}, {"html", path_of(account, ".html")}, {"csv", path_of(account, ".csv")}});
  }
  if (arguments.json()) {
    print_json({{"statements", files}});
  } else {
    fmt::print("{} written to {}\n", counted(files.size(), "statement"), printable(folder.string()));
  }
}

Names accounts_in(const auto& by_account) {
  Names accounts;
  for (const auto& entry : by_account) {
    accounts.push_back(entry.first);
  }
  return accounts;
}

void receive_statements(const Arguments& arguments, const std::string& out) {
  const std::map<std::string, StatementTexts> texts = nlohmann::json::parse(out);
  write_statements(arguments, accounts_in(texts), [&](const std::string& account) { return texts.at(account); });
}

Exit run_statements(const Arguments& arguments) {
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const TimeZone zone = ledger.zone();
  const auto chosen = statements_argument(arguments, ledger);
  const acct::Selection& period = chosen.first;
  const EntryNames names(arguments, ledger);
  const Policy none;
  const Policy& policy = names.policy() != nullptr ? *names.policy() : none;
  const acct::Csv csv(zone, arguments.has("--spreadsheet"));
  const auto statements = acct::make_statements(ledger, period, chosen.second, csv);
  const MakeTexts make = [&](const std::string& account) {
    const acct::Statement& statement = statements.at(account);
    std::string table(csv.entry_header());
    for (const auto& line : statement.csv_lines) {
      table += *line;
    }
    const acct::StatementHeading heading{policy.site, arguments.get("--contact").value_or(policy.help),
                                         account,     *period.through,
                                         zone,        policy.billing ? policy.billing->unit : ""};
    return StatementTexts{acct::statement_page(heading, statement), std::move(table)};
  };
  const Names accounts = accounts_in(statements);
  if (answering() == nullptr) {
    write_statements(arguments, accounts, make);
    return Exit::yes;
  }
  Json texts = Json::object();
  for (const std::string& account : accounts) {
    texts[account] = nlohmann::json(make(account));
  }
  print_json(texts);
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
                              run_statements,
                              "",
                              nullptr,
                              receive_statements});

}  // namespace
}  // namespace tollgate::cli
