#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "state/decision_record.h"

// Cheap looks at a line of the decision log, which spare most lines the parser. The keys may be in any order.
namespace tollgate {

[[nodiscard]] std::optional<Instant> time_of_line(std::string_view line);
[[nodiscard]] std::optional<std::uint32_t> uid_of_line(std::string_view line);

/// A needle that ends in a digit is not found in a longer number.
[[nodiscard]] bool has_needle(std::string_view line, std::string_view needle);

/// Reads decisions without their job, name, request and ids. Few lines differ in the rest, and each kind is parsed
/// once.
class BriefDecisions {
 public:
  /// Null for a line that is damaged, or of a later version. The record lasts until the next call.
  [[nodiscard]] const DecisionRecord* parse(std::string_view line);

 private:
  std::unordered_map<std::string, std::optional<DecisionRecord>> known_;
  std::size_t known_bytes_ = 0;
  std::string brief_;
};

}  // namespace tollgate
