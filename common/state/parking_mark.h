#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tollgate {

/// How the reason that `squeue` gives for such a job begins.
inline constexpr std::string_view kParkedReasonOpening = "tollgate: ";

/// What tollgate leaves in the SystemComment of a job that it holds: "tollgate1 priority=4242,set: waits for funds".
/// The number in the first word is the format's version.
struct ParkingMark {
  /// The priority that the job had; 0 if it is not known.
  std::uint32_t priority = 0;
  /// An operator had set it.
  bool is_set_priority = false;
  /// Borrowed.
  std::string_view text = {};
};

[[nodiscard]] std::string format_parking_mark(const ParkingMark& mark);
/// Nothing for any other text.
[[nodiscard]] std::optional<ParkingMark> parse_parking_mark(std::string_view comment);

}  // namespace tollgate
