#include "budget/grant.h"

#include <algorithm>
#include <map>

namespace tollgate {

Instant Grant::period_start(std::int64_t index) const {
  if (index == 0 || months == 0) {
    return index == 0 ? from : to;
  }
  const cctz::civil_second first = cctz::convert(from, zone);
  const cctz::civil_month month = cctz::civil_month(first) + (index * months);
  // The 31st stands for a shorter month's last day.
  const cctz::civil_day day = std::min(cctz::civil_day(month) + (first.day() - 1), cctz::civil_day(month + 1) - 1);
  return std::min(cctz::convert(cctz::civil_second(day) + (first - cctz::civil_second(cctz::civil_day(first))), zone),
                  to);
}

std::vector<Grant> standing_grants(std::span<const Grant> entries) {
  std::map<std::int64_t, Grant> by_number;
  for (const Grant& entry : entries) {
    if (entry.kind == Grant::Kind::undo) {
      by_number.erase(entry.refers);
    } else if (entry.kind == Grant::Kind::amendment) {
      Grant& amended = by_number[entry.refers];
      const Grant::Kind kind = amended.kind;
      amended = entry;
      amended.kind = kind;
      amended.amended_by = entry.number;
      amended.number = entry.refers;
      amended.refers = 0;
    } else {
      by_number.emplace(entry.number, entry);
    }
  }
  std::vector<Grant> standing;
  for (auto& [number, grant] : by_number) {
    standing.push_back(std::move(grant));
  }
  return standing;
}

}  // namespace tollgate
