#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"

// Charts as SVG, with no script. Names are text.
namespace tollgate::acct {

/// A column for each of `times`, in order, with a part for each name in `amounts`, which is by name and then by time.
/// The smallest parts are drawn as one.
[[nodiscard]] std::string stacked_columns(const std::string& title, const Names& times,
                                          const std::map<std::string, std::map<std::string, Fraction>>& amounts);

struct Meter {
  std::string name;
  Fraction used;
  Fraction granted;
  /// How much of its time has passed, from 0 to 1; negative if it has no end.
  Fraction time_passed = -1;
};
/// A bar for each, which is full when all is used.
[[nodiscard]] std::string meters(const std::string& title, const std::vector<Meter>& all);

struct AwardCourse {
  Instant from;
  /// Instant::max() if it has no end.
  Instant to;
  Fraction size;
  /// What had been used by each time, in order.
  std::vector<std::pair<Instant, Fraction>> used;
};
/// Use over an award's whole time, against its size and an even pace.
[[nodiscard]] std::string award_chart(const AwardCourse& course, const TimeZone& zone);

}  // namespace tollgate::acct
