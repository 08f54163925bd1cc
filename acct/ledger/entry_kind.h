#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tollgate::acct {

/// What an entry does to its run's bill. docs/contributing.md says what a new one needs.
enum class EntryKind : std::uint8_t { charge, refund, correction, count };

struct EntryKindFacts {
  EntryKind kind;
  /// The ledger, exports and receivers have this word, so it never changes.
  std::string_view word;
  /// It holds its run's first price. Reports count it as a run, and list the other kinds as corrections.
  bool is_first_price;
  /// It takes back the run's hours in proportion to its amount, and a new price then leaves the run alone.
  bool takes_hours_back;
};

inline constexpr auto kEntryKinds = std::to_array<EntryKindFacts>({
    {.kind = EntryKind::charge, .word = "charge", .is_first_price = true, .takes_hours_back = false},
    {.kind = EntryKind::refund, .word = "refund", .is_first_price = false, .takes_hours_back = true},
    {.kind = EntryKind::correction, .word = "correction", .is_first_price = false, .takes_hours_back = false},
});
static_assert(kEntryKinds.size() == static_cast<std::size_t>(EntryKind::count), "each kind needs a row, in order");

[[nodiscard]] constexpr const EntryKindFacts& facts_of(EntryKind kind) {
  return kEntryKinds.at(static_cast<std::size_t>(kind));
}

}  // namespace tollgate::acct
