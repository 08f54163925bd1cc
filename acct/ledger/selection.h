#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "acct/ledger/account_tree.h"
#include "acct/ledger/period.h"
#include "core/text.h"

namespace tollgate::acct {

/// Which of an entry's times places it in a period.
enum class DatedBy : std::uint8_t { start, end, recorded };

/// Which entries a command is about. What is empty selects all.
struct Selection {
  DatedBy dated_by = DatedBy::start;
  std::optional<Instant> from;
  /// Exclusive.
  std::optional<Instant> to;
  Names accounts;
  Names users;
  Names partitions;
  Names clusters;
  Names states;
  /// Accounts, each with all that were below it when the run started.
  Names under;
  /// `accounts` and `under` also let each run pass that has later entries, since it may have been moved there.
  bool amended_in_any_account = false;
  /// Only entries of this period or an earlier one, and only those after that one.
  std::optional<Period> through;
  std::optional<Period> after;
  /// "12" also selects the tasks of array 12 and the components of heterogeneous job 12.
  std::string job;
  /// Only the first entries of runs that have never been given a price.
  bool unpriced = false;
  /// Only the entries after a run's first.
  bool corrections = false;
  /// None that another ledger has billed.
  bool is_billed_here = false;
  /// Those that it has, up to this number, count as if `through` reached them.
  std::int64_t last_billed_elsewhere = 0;
  /// Only runs that were going at some time from the first to the second.
  std::optional<std::pair<Instant, Instant>> during = std::nullopt;
  /// All that a user may see, whatever else is selected: their own entries, and those of these accounts.
  std::optional<std::pair<std::string, Names>> seen_by = std::nullopt;

  [[nodiscard]] std::string_view date_column() const;
  /// An SQL condition on `entries`.
  [[nodiscard]] std::string condition(const AccountTree& tree) const;
};

}  // namespace tollgate::acct
