#include <fmt/format.h>

#include <algorithm>

#include "acct/budget/grant_fields.h"
#include "acct/ledger/corrections.h"
#include "cli/questions/passed.h"
#include "cli/support/accounting.h"
#include "cli/support/grant_reader.h"
#include "cli/support/inputs.h"
#include "policy/billing/billing.h"

namespace tollgate::cli {
namespace {

using GrantEntries = std::vector<acct::GrantEntry>;

acct::TableRow row_of_options(const Arguments& arguments) {
  acct::TableRow row;
  for (const auto& [option, values] : arguments.given) {
    std::string column = option;
    std::erase(column, '-');
    row.cells[column] = values.back();
  }
  return row;
}

/// A number or the id of a row. `number:` or `id:` before it says which.
std::int64_t number_of(const std::string& text, const GrantEntries& so_far) {
  const auto without = [&](std::string_view mark) { return text.substr(text.starts_with(mark) ? mark.size() : 0); };
  const auto number = parse_integer(without("number:"));
  const std::string key = without("id:");
  const auto found = key.empty() ? so_far.end() : std::ranges::find(so_far, key, &acct::GrantEntry::key);
  if (found == so_far.end() && !number) {
    throw bad_input(fmt::format("there is no grant `{}`; `tollgate grant --list` shows them", text));
  }
  if (found != so_far.end() && number && *number != found->grant.number && *number <= std::ssize(so_far)) {
    throw bad_input(fmt::format("`{0}` is an entry's number, and the id of grant {1}; write number:{0} or id:{0}", text,
                                found->grant.number));
  }
  return found != so_far.end() ? found->grant.number : *number;
}

void require_budget_left(acct::Ledger& ledger, const Policy* policy, const GrantEntries& so_far, const Grant& undo) {
  const BudgetTerms* terms = policy != nullptr ? policy->budgets() : nullptr;
  const Instant now = current_instant();
  if (acct::lifts_budget(so_far, undo, ledger.tree().line_at(undo.account, now),
                         terms != nullptr && terms->is_short_without_grant, now)) {
    throw bad_input(fmt::format(
        "undoing grant {} would lift the budget of {}{}, and let waiting jobs start. Enter the right grant first, or "
        "end this one with --amend and --to now; to lift the budget, give --force",
        undo.refers, undo.user.empty() ? "" : undo.user + " in ", undo.account));
  }
}

Exit run_grant(const Arguments& arguments) {
  const acct::TableRow typed = row_of_options(arguments);
  const bool has_terms = std::ranges::any_of(acct::grant_columns(), [&](const acct::TableColumn& column) {
    return typed.cells.contains(column.names.front()) && column.names.front() != "reason" &&
           (column.names.front() != "account" || !arguments.has("--list"));
  });
  const auto ways = std::ranges::count(
      std::array{has_terms, arguments.has("--file"), arguments.has("--undo"), arguments.has("--list")}, true);
  const bool is_whole =
      arguments.has("--amend") ? has_terms : !has_terms || (arguments.has("--account") && arguments.has("--amount"));
  if (ways != 1 || !is_whole) {
    throw Failure("give either --account and --amount, or --amend and what changes, or --file, or --undo, or --list");
  }
  if (arguments.has("--list")) {
    acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
    GrantEntries entries = acct::read_grants(ledger);
    std::erase_if(entries, [&](const acct::GrantEntry& it) {
      return (arguments.has("--account") && it.grant.account != to_lower(typed["account"])) ||
             (limited_asker() != nullptr && !limited_asker()->sees_all_of(it.grant.account));
    });
    return list_grants(arguments, entries);
  }
  acct::Ledger ledger = ledger_to_write(
      arguments, arguments.has("--undo") || arguments.has("--amend") ? acct::Access::write : acct::Access::create);
  GrantReader reader(arguments, ledger);
  const bool dry_run = arguments.has("--dry-run");
  const std::string table = arguments.has("--file") ? table_text(*arguments.get("--file")) : "";
  OtherRows others;
  const auto make = [&](const GrantEntries& so_far) -> GrantEntries {
    if (arguments.has("--file")) {
      return reader.read_file(table, so_far, others = {});
    }
    if (arguments.has("--amend")) {
      const auto entry = reader.amendment(typed, acct::terms_to_amend(so_far, number_of(typed["amend"], so_far)));
      if (!entry) {
        throw bad_input("the grant has those terms already");
      }
      return {*entry};
    }
    if (!arguments.has("--undo")) {
      return {reader.new_grant(typed)};
    }
    acct::require_reason(typed["reason"]);
    const Grant undo = acct::undoing(so_far, number_of(typed["undo"], so_far)).grant;
    if (!arguments.has("--force")) {
      require_budget_left(ledger, reader.policy(), so_far, undo);
    }
    return {{undo, "", typed["reason"], author_of_entry()}};
  };
  // Checking names may ask Slurm and record its tree, which is not to happen under the ledger's lock.
  const std::int64_t checked_at = acct::last_grant_number(ledger);
  const GrantEntries checked = make(acct::read_grants(ledger));
  const GrantEntries added = acct::append_grants(ledger, dry_run, [&](const GrantEntries& so_far) {
    return so_far.empty() || so_far.back().grant.number == checked_at ? checked : make(so_far);
  });
  if (!dry_run && ledger.last_number() == 0) {
    ledger.set_zone(reader.zone());
  }
  return print_new_grants(arguments, ledger, added, others);
}

const Registered kGrant(
    {"grant",
     "Give an account funds or a user a share of them, or change an award",
     {kLedgerOption,
      kPolicyOption,
      {"--account", "NAME", "Whose they are"},
      {"--amount", "NUMBER", "How much; with --user, also a percentage such as 60%"},
      kGrantUnitOption,
      {"--from", "TIME", "When it begins; by default now, or with --every the start of this period"},
      {"--to", "TIME", "The first instant at which it is no longer valid; also now, or never, which is the default"},
      {"--every", "PERIOD", "month, quarter or year: the amount is for each"},
      {"--carry-over", "MOST", "What passes to the next period: an amount, a percentage, or all"},
      {"--overdraft", "NUMBER", "How far below 0 it may be spent"},
      {"--partition", "NAMES", "The only ones that draw on it"},
      {"--cluster-name", "NAME", "The only cluster that draws on it"},
      {"--rank", "NUMBER", "Lower pays first; by default 0"},
      {"--user", "NAME", "Make it the most of the account's funds that this user may use"},
      {"--reason", "TEXT", "Why; it is kept with the entry"},
      {"--amend", "NUMBER", "Give that grant the terms that are named, as if it had always had them"},
      {"--file", "FILE", "A table of grants, each with an id; a known one with new terms is amended"},
      {"--undo", "NUMBER", "Have that grant count as never made"},
      {"--force", "", "With --undo, also where that lifts a budget"},
      {"--list", "", "Only list the grants, or those of --account"},
      kDryRunOption},
     run_grant});

}  // namespace
}  // namespace tollgate::cli
