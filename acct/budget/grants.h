#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "budget/balance_rows.h"
#include "budget/grant.h"

namespace tollgate::acct {

/// By Grant::Kind.
inline constexpr std::array<std::string_view, 4> kGrantKinds{"grant", "transfer", "undo", "amendment"};

struct GrantEntry {
  Grant grant;
  /// The id of its row in a file; empty for one that was typed.
  std::string key = {};
  std::string reason = {};
  std::string author = {};
  Instant recorded = {};
};

using GrantsByAccount = std::map<std::string, std::vector<Grant>>;

/// The standing grants as they count. A transfer counts from when it was made. A parent's funds are a ceiling for its
/// branch, so one between the two leaves the parent as it was. `entries` are all from the first on.
[[nodiscard]] GrantsByAccount counted_grants(const std::vector<GrantEntry>& entries, const AccountTree& tree,
                                             Rules rules = Rules::current);
/// For books that are to serve both; see Book::with_grants.
[[nodiscard]] GrantsByAccount both_of(GrantsByAccount one, const GrantsByAccount& other);
/// None for an account that it lacks.
[[nodiscard]] std::vector<Grant> grants_of(const GrantsByAccount& grants, const std::string& account);

/// A grant as its last entry left it.
struct GrantTerms {
  /// With the number and kind of its first entry.
  Grant grant;
  bool is_undone = false;
  /// The last transfer that took from it, or 0.
  std::int64_t passed_on_by = 0;
};
/// By number, also those that are undone.
[[nodiscard]] std::map<std::int64_t, GrantTerms> latest_terms(const std::vector<GrantEntry>& entries);

/// In order, up to the number `last`.
[[nodiscard]] std::vector<GrantEntry> read_grants(Ledger& ledger, std::int64_t last = INT64_MAX);
[[nodiscard]] std::int64_t last_grant_number(Ledger& ledger);

/// With their numbers and times, within a transaction.
void write_grants(Ledger& ledger, const std::vector<GrantEntry>& entries);

/// Appends all that `make` gives for the entries so far, or none if it throws, and gives them with their numbers.
std::vector<GrantEntry> append_grants(
    Ledger& ledger, bool dry_run, const std::function<std::vector<GrantEntry>(const std::vector<GrantEntry>&)>& make);

/// The entry by which the grant with that number counts as never made. Throws bad_input.
[[nodiscard]] GrantEntry undoing(const std::vector<GrantEntry>& so_far, std::int64_t number);

/// What can be amended: a grant, or what a transfer has brought. Throws bad_input.
[[nodiscard]] GrantTerms terms_to_amend(const std::vector<GrantEntry>& so_far, std::int64_t number);
/// The entry that gives it those terms. Throws bad_input.
[[nodiscard]] Grant amending(const GrantTerms& known, Grant terms);

/// The pairs of entries that move `amount` of `funds` to another account. Each of the valid grants gives what is
/// neither used nor held, in the order in which they pay, and its part keeps its end.
[[nodiscard]] std::vector<Grant> transferring(const std::vector<GrantEntry>& so_far, const BalanceRow& funds,
                                              const std::string& to, const Fraction& amount, Instant now);

/// A transfer's `pairs`, with the entries that move the ceilings of the branches which the funds leave and enter.
[[nodiscard]] std::vector<Grant> with_ceilings(const std::vector<GrantEntry>& so_far, const std::vector<Grant>& pairs,
                                               const std::vector<BalanceRow>& lowered, const Names& raised,
                                               Instant now);

/// Whether the entry `undo` would leave its account, or the user of its share, with no limit of their own. With
/// `is_short_without_grant`, an account is left with nothing instead, unless one in its `line` has funds.
[[nodiscard]] bool lifts_budget(const std::vector<GrantEntry>& so_far, const Grant& undo,
                                std::span<const std::string_view> line, bool is_short_without_grant, Instant now);

}  // namespace tollgate::acct
