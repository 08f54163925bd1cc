#include "acct/ledger/period.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace tollgate::acct {

const Period* find_period(std::span<const Period> periods, std::int64_t entry, Instant run_end) {
  const auto found =
      std::ranges::partition_point(periods, [&](const Period& period) { return !period.reaches(entry, run_end); });
  return found == periods.end() ? nullptr : &*found;
}

std::string_view period_of(std::span<const Period> periods, std::int64_t entry, Instant run_end) {
  const Period* period = find_period(periods, entry, run_end);
  return period == nullptr ? kOpenPeriod : period->name;
}

std::string month_name(cctz::civil_month month) { return fmt::format("{:04}-{:02}", month.year(), month.month()); }

Instant month_start(cctz::civil_month month, const TimeZone& zone) {
  return cctz::convert(cctz::civil_second(month), zone);
}

Result<cctz::civil_month> parse_month(std::string_view text) {
  if (Instant first; cctz::parse("%E4Y-%m", std::string(text), TimeZone(), &first)) {
    return cctz::civil_month(cctz::convert(first, TimeZone()));
  }
  return Error{fmt::format("`{}` is not a month", printable(text)), "write it like `2026-03`"};
}

}  // namespace tollgate::acct
