#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"

namespace tollgate {

/// Where a run was. Either part is empty where no grant asks for it.
struct Venue {
  std::string_view partition;
  std::string_view cluster;

  auto operator<=>(const Venue&) const = default;
};

/// Funds for an account, or a change to them. It is an entry of the ledger, and never changes.
struct Grant {
  enum class Kind : std::uint8_t {
    grant,
    /// With `refers`, it takes an amount from that grant's period that begins at `from`. Without, it is like a grant.
    transfer,
    /// The grant `refers` counts as never made.
    undo,
    /// The grant `refers` counts as made with these terms, also if it was undone.
    amendment,
  };

  std::int64_t number = 0;
  Kind kind = Kind::grant;
  std::string account;
  /// If set, this adds no funds: it is the most of the account's that the user may use.
  std::string user;
  std::string unit;
  Fraction amount;
  /// A user's `amount` is a percentage of what the account is granted.
  bool is_percentage = false;
  Instant from;
  /// Exclusive.
  Instant to = Instant::max();
  /// If not 0, `amount` is for each period of this many months, counted from `from` in `zone`.
  std::int64_t months = 0;
  TimeZone zone = {};
  /// The most of a period's own amount that passes to the next. Absent if all passes, carried funds and debts too.
  std::optional<Fraction> carry_over = Fraction(0);
  Fraction overdraft;
  /// If there are any, only runs in them draw on this.
  Names partitions;
  /// Likewise.
  std::string cluster;
  /// Lower pays first.
  std::int64_t rank = 0;
  std::int64_t refers = 0;
  /// A transfer takes nothing before this.
  Instant made = {};
  /// Of a standing grant, the number of its last amendment, or 0.
  std::int64_t amended_by = 0;

  /// The start of the period with that index, or `to` if that is earlier.
  [[nodiscard]] Instant period_start(std::int64_t index) const;
  [[nodiscard]] bool pays_for(const Venue& venue) const {
    return (partitions.empty() || contains(partitions, venue.partition)) &&
           (cluster.empty() || cluster == venue.cluster);
  }
  bool operator==(const Grant&) const = default;
};

/// The grants that still count: each with its latest terms, and none that is undone.
[[nodiscard]] std::vector<Grant> standing_grants(std::span<const Grant> entries);

}  // namespace tollgate
