#include "state/parking_mark.h"

#include <fmt/format.h>

#include "core/text.h"

namespace tollgate {
namespace {

constexpr std::string_view kMarkOpening = "tollgate1 priority=";
constexpr std::string_view kSetByOperator = ",set";

}  // namespace

std::string format_parking_mark(const ParkingMark& mark) {
  return fmt::format("{}{}{}: {}", kMarkOpening, mark.priority, mark.is_set_priority ? kSetByOperator : "", mark.text);
}

std::optional<ParkingMark> parse_parking_mark(std::string_view comment) {
  const std::size_t colon = comment.find(": ");
  if (!comment.starts_with(kMarkOpening) || colon == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view priority = comment.substr(kMarkOpening.size(), colon - kMarkOpening.size());
  return ParkingMark{static_cast<std::uint32_t>(parse_integer(priority.substr(0, priority.find(','))).value_or(0)),
                     priority.ends_with(kSetByOperator), comment.substr(colon + 2)};
}

}  // namespace tollgate
