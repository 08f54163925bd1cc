#include <fmt/format.h>

#include <algorithm>

#include "acct/budget/grant_fields.h"
#include "acct/budget/ledger_balances.h"
#include "acct/ledger/corrections.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/balances.h"
#include "cli/support/grant_output.h"
#include "cli/support/inputs.h"

namespace tollgate::cli {
namespace {

/// The giver's balance, with what its jobs hold. Throws a Failure unless that much of it is free.
BalanceRow funds_to_move(acct::LedgerBalances& balances, const std::string& from, const std::string& unit,
                         const Fraction& amount) {
  std::vector<BalanceRow> rows = balances.rows_of(from);
  const auto missing = balances.knows_holds() ? std::nullopt : add_controllers_holds(rows, from);
  if (missing && !missing->cluster_has_no_budgets) {
    throw bad_input(fmt::format("nothing was moved, since only the controller knows what the jobs of {} hold: {}", from,
                                missing->why));
  }
  const auto row = std::ranges::find(rows, unit, &BalanceRow::unit);
  // A debt on one grant is owed from the others.
  const Fraction free = row == rows.end() ? 0 : std::max<Fraction>(row->balance() - row->held, 0);
  if (amount > free) {
    throw bad_input(fmt::format("{} has only {} {} that is neither used nor held", from, free.decimal(), unit));
  }
  return std::move(*row);
}

/// The accounts above `inside` that have funds in the unit, and whose branch lacks `outside`.
Names ceilings_between(acct::LedgerBalances& balances, const acct::AccountTree& tree, const std::string& inside,
                       const std::string& outside, const std::string& unit) {
  const Instant now = current_instant();
  const auto is_funded = [&](const BalanceRow& row) { return row.has_grants && row.unit == unit; };
  Names parents;
  for (const std::string_view name : tree.line_at(inside, now)) {
    const std::string parent(name);
    if (parent != inside && !tree.is_under(outside, now, parent) &&
        std::ranges::any_of(balances.rows_of(parent), is_funded)) {
      parents.push_back(parent);
    }
  }
  return parents;
}

Exit run_transfer(const Arguments& arguments) {
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  EntryNames names(arguments, ledger);
  const std::string from = names.account(*arguments.get("--account"));
  const std::string to = names.account(*arguments.get("--to-account"));
  const std::string unit = names.unit(arguments.get("--unit").value_or(""));
  const Fraction amount = acct::grant_amount(*arguments.get("--amount"), "--amount");
  const std::string reason = *arguments.get("--reason");
  acct::require_reason(reason);
  if (amount <= 0 || from == to) {
    throw bad_input("a transfer is of more than 0, and to another account");
  }
  const std::int64_t seen = acct::last_grant_number(ledger);
  acct::LedgerBalances balances(ledger, std::nullopt, true);
  const BalanceRow funds = funds_to_move(balances, from, unit, amount);
  const Instant now = current_instant();
  const auto has_grants = [](const BalanceRow& row) { return row.has_grants; };
  const bool goes_up = ledger.tree().is_under(from, now, to);
  if (goes_up && std::ranges::none_of(balances.rows_of(to), has_grants)) {
    throw bad_input(fmt::format(
        "{} is above {} and has no grant, so the funds would be lost; `grant --amend` cuts an award", to, from));
  }
  std::vector<BalanceRow> lowered;
  for (const std::string& parent : ceilings_between(balances, ledger.tree(), from, to, unit)) {
    lowered.push_back(funds_to_move(balances, parent, unit, amount));
  }
  const Names raised = ceilings_between(balances, ledger.tree(), to, from, unit);
  const auto make = [&](const std::vector<acct::GrantEntry>& so_far) {
    if (so_far.back().grant.number != seen) {
      throw Failure("another grant or transfer has just been entered; run this again");
    }
    std::vector<acct::GrantEntry> entries;
    const std::vector<Grant> pairs = acct::transferring(so_far, funds, to, amount, now);
    for (const Grant& part : acct::with_ceilings(so_far, pairs, lowered, raised, now)) {
      entries.push_back({part, "", reason, author_of_entry()});
    }
    return entries;
  };
  const Exit status =
      print_new_grants(arguments, ledger, acct::append_grants(ledger, arguments.has("--dry-run"), make));
  if (goes_up || ledger.tree().is_under(to, now, from)) {
    print_note(fmt::format("the funds of {} are a ceiling for its whole branch, so they fall only as it spends",
                           printable(goes_up ? to : from)));
  }
  return status;
}

const Registered kTransfer({"transfer",
                            "Move funds to another account, with their end",
                            {kLedgerOption,
                             kPolicyOption,
                             {"--account", "NAME", "Whose they are", true},
                             {"--to-account", "NAME", "Whose they are to be", true},
                             {"--amount", "NUMBER", "How much", true},
                             kGrantUnitOption,
                             kReasonOption,
                             kDryRunOption},
                            run_transfer});

}  // namespace
}  // namespace tollgate::cli
