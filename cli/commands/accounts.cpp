#include "cli/support/accounts.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "acct/ledger/account_table.h"
#include "cli/support/accounting.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

void print_branch(const std::multimap<std::string, std::string>& children, const std::string& account,
                  std::size_t depth) {
  fmt::print("{:{}}{}\n", "", 2 * depth, printable(account));
  for (auto [child, end] = children.equal_range(account); child != end; ++child) {
    print_branch(children, child->second, depth + 1);
  }
}

void print_tree(const acct::Parents& parents) {
  std::multimap<std::string, std::string> children;
  std::set<std::string> tops;
  for (const auto& [account, parent] : parents) {
    children.emplace(parent, account);
    if (!parents.contains(parent)) {
      tops.insert(parent);
    }
  }
  std::ranges::for_each(tops, [&](const std::string& top) { print_branch(children, top, 0); });
}

Exit run_accounts(const Arguments& arguments) {
  const auto file = arguments.get("--file");
  std::optional<acct::Parents> given;
  acct::AccountTable table;
  if (file) {
    table = acct::parse_account_table(table_text(*file), *file);
    given = table.parents;
  } else if (!arguments.has("--at")) {
    given = parents_in_slurm();
  }
  acct::Ledger ledger = given ? ledger_to_write(arguments, acct::Access::create)
                              : acct::Ledger(ledger_path(arguments), acct::Access::read);
  const Instant at = date_argument(arguments, "--at", ledger.zone()).value_or(current_instant());
  const bool dry_run = arguments.has("--dry-run");
  acct::refuse_misspelt_parents(table, file.value_or(""), ledger.tree().accounts());
  acct::Parents changes = given ? acct::record_parents(ledger.database(), *given, at, dry_run) : acct::Parents();
  if (!dry_run && !table.contacts.empty()) {
    acct::record_contacts(ledger.database(), table.contacts);
  }
  const std::size_t recorded = changes.size();
  changes.merge(ledger.tree().parents_at(at));
  if (arguments.json()) {
    print_json({{"recorded", recorded}, {"parents", changes}, {"contacts", table.contacts.size()}});
  } else {
    print_tree(changes);
  }
  if (!table.contacts.empty()) {
    print_note(fmt::format("the contacts of {} {} recorded", counted(table.contacts.size(), "account"),
                           dry_run ? "would be" : "are"));
  }
  if (changes.empty() && table.contacts.empty()) {
    print_note("there is no tree yet, and no database of Slurm's to read it from; give --file");
  } else if (given) {
    print_note(
        fmt::format("{} {} recorded as new or moved", counted(recorded, "account"), dry_run ? "would be" : "now"));
  }
  return Exit::yes;
}

const Registered kAccounts({"accounts",
                            "Record the account tree from Slurm's database or a file, and show it",
                            {kLedgerOption,
                             {"--file", "FILE", "A table with the columns Account, and Parent or Contact or both"},
                             {"--at", "TIME", "Since when the file holds; without --file, show the tree of that time"},
                             kDryRunOption},
                            run_accounts});

}  // namespace
}  // namespace tollgate::cli
