#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "budget/balance_rows.h"
#include "budget/grant.h"

namespace tollgate::acct {

/// By Grant::Kind.
inline constexpr std::array<std::string_view, 3> kGrantKinds{"grant", "transfer", "undo"};

struct GrantEntry {
  Grant grant;
  /// The id of its row in a file; empty for one that was typed.
  std::string key = {};
  std::string reason = {};
  std::string author = {};
  Instant recorded = {};
};

/// In order, up to the number `last`.
[[nodiscard]] std::vector<GrantEntry> read_grants(Ledger& ledger, std::int64_t last = INT64_MAX);
[[nodiscard]] std::int64_t last_grant_number(Ledger& ledger);

/// Appends all that `make` gives for the entries so far, or none if it throws, and gives them with their numbers.
std::vector<GrantEntry> append_grants(
    Ledger& ledger, bool dry_run, const std::function<std::vector<GrantEntry>(const std::vector<GrantEntry>&)>& make);

/// The entry by which the grant with that number counts as never made. Throws bad_input.
[[nodiscard]] GrantEntry undoing(const std::vector<GrantEntry>& so_far, std::int64_t number);

/// The pairs of entries that move `amount` of `funds` to another account. Each of the valid grants gives what is
/// neither used nor held, in the order in which they pay, and its part keeps its dates.
[[nodiscard]] std::vector<Grant> transferring(const std::vector<GrantEntry>& so_far, const BalanceRow& funds,
                                              const std::string& to, const Fraction& amount);

/// Whether the entry `undo` would leave its account, or the user of its share, with no limit of their own. With
/// `is_short_without_grant`, an account is left with nothing instead, unless one in its `line` has funds.
[[nodiscard]] bool lifts_budget(const std::vector<GrantEntry>& so_far, const Grant& undo,
                                std::span<const std::string_view> line, bool is_short_without_grant, Instant now);

}  // namespace tollgate::acct
