#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "acct/budget/grants.h"

// What a change to the ledger does to today's balances.
namespace tollgate::acct {

struct BalanceChange {
  std::string account;
  std::string unit;
  /// Absent while the account has no grant.
  std::optional<Fraction> before;
  std::optional<Fraction> after;
  /// What the new entries charge it and its branch.
  Fraction charged;
};

/// Of each account that pays for one of these, which come after the entry `last_entry`. They need not be in the ledger.
[[nodiscard]] std::vector<BalanceChange> effect_of_entries(Ledger& ledger, std::span<const Entry> added,
                                                           std::int64_t last_entry);

/// Of each account that these name, or take a grant from. They are numbered, and need not be in the ledger.
[[nodiscard]] std::vector<BalanceChange> effect_of_grants(Ledger& ledger, std::span<const GrantEntry> added);

/// The balances that differ from those by Rules::first.
[[nodiscard]] std::vector<BalanceChange> effect_of_current_rules(Ledger& ledger);

/// If this object has migrated the ledger: a line on its copy, and one for each balance that has moved. They are also
/// left in a file beside the copy.
[[nodiscard]] Names report_migration(Ledger& ledger);

}  // namespace tollgate::acct
