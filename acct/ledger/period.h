#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/instant.h"

namespace tollgate::acct {

/// What is in no closed period yet.
inline constexpr std::string_view kOpenPeriod = "open";
/// See Posting::billed_in.
inline constexpr std::string_view kBilledElsewhere = "elsewhere";

/// How balances and hours are worked out. A closed month keeps those of its close, so that its statements stay.
enum class Rules : std::uint8_t {
  /// A debt ends with its grant. A transfer counts from its grant's start, also between a parent and its branch. A list
  /// of partitions is one name, and a slice is a whole GPU.
  first,
  current,
};

/// A closed month. No entry is marked: these numbers, which never fall from one period to the next, say which are in
/// it.
struct Period {
  /// "2026-03".
  std::string name;
  /// The first instant after it.
  Instant ends;
  /// The ledger's newest when it was closed.
  std::int64_t last_entry = 0;
  std::int64_t last_grant = 0;
  Instant closed = {};
  std::string author = {};
  /// The newest record of the account tree then; 0 if there was no tree, so that any later one applies, or -1 for none.
  std::int64_t last_account = 0;
  /// See AccountTree::is_rooted.
  bool is_rooted = true;
  Rules rules = Rules::current;

  /// Whether the entry is in this period or an earlier one.
  [[nodiscard]] bool reaches(std::int64_t entry, Instant run_end) const {
    return entry <= last_entry && run_end < ends;
  }
};

/// The entry's period among `periods`, which are in order; null for the open one.
[[nodiscard]] const Period* find_period(std::span<const Period> periods, std::int64_t entry, Instant run_end);
/// The name of the entry's period.
[[nodiscard]] std::string_view period_of(std::span<const Period> periods, std::int64_t entry, Instant run_end);

[[nodiscard]] std::string month_name(cctz::civil_month month);
[[nodiscard]] Instant month_start(cctz::civil_month month, const TimeZone& zone);
/// Reads "2026-03".
Result<cctz::civil_month> parse_month(std::string_view text);

}  // namespace tollgate::acct
