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
  const auto missing = add_controllers_holds(rows, from);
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
  acct::LedgerBalances balances(ledger, std::nullopt);
  const BalanceRow funds = funds_to_move(balances, from, unit, amount);
  const auto has_use_and_no_grant = [&](const BalanceRow& row) {
    return row.unit == unit && row.grants.empty() && row.used != 0;
  };
  if (std::ranges::any_of(balances.rows_of(to), has_use_and_no_grant)) {
    print_note(
        fmt::format("the funds keep their dates, so they also pay for what {} has used within them", printable(to)));
  }
  const auto make = [&](const std::vector<acct::GrantEntry>& so_far) {
    if (so_far.back().grant.number != seen) {
      throw Failure("another grant or transfer has just been entered; run this again");
    }
    std::vector<acct::GrantEntry> entries;
    for (const Grant& part : acct::transferring(so_far, funds, to, amount)) {
      entries.push_back({part, "", reason, author_of_entry()});
    }
    return entries;
  };
  return print_grants(arguments, acct::append_grants(ledger, arguments.has("--dry-run"), make));
}

const Registered kTransfer({"transfer",
                            "Move funds to another account, with their dates",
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
