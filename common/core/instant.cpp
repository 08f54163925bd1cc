#include "core/instant.h"

#include <fmt/format.h>

#include <atomic>

#include "core/text.h"

namespace tollgate {
namespace {

constinit std::atomic<std::time_t (*)()> wall_clock{[] { return std::time(nullptr); }};

}  // namespace

Result<TimeZone> load_time_zone(const std::string& name) {
  TimeZone zone;
  // The library would read such a name as that of any file.
  const bool is_path = name.starts_with('/') || name.starts_with("file:") || name.find("..") != std::string::npos;
  if (is_path || !cctz::load_time_zone(name, &zone)) {
    return Error{fmt::format("unknown time zone `{}`", printable(name)), "use an IANA name such as `Europe/Berlin`"};
  }
  return zone;
}

Result<Instant> parse_instant(std::string_view text, const TimeZone& zone) {
  std::string written(trim(text));
  constexpr std::size_t kDateLength = 10;
  if (written.size() > kDateLength && written[kDateLength] == ' ') {
    written[kDateLength] = 'T';
  }
  for (const char* format :
       {"%E4Y-%m-%dT%H:%M:%E*S", "%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dT%H:%M", "%E4Y-%m-%dT%H:%M%Ez", "%E4Y-%m-%d"}) {
    if (Instant instant; cctz::parse(format, written, zone, &instant)) {
      return instant;
    }
  }
  return Error{fmt::format("`{}` is not a date", printable(text)), "write it like `2027-03-01` or `2027-03-01T08:00`"};
}

std::string format_instant(Instant instant, const TimeZone& zone) {
  return cctz::format("%E4Y-%m-%dT%H:%M:%S%Ez", instant, zone);
}

Instant current_instant() { return instant_of(wall_clock.load(std::memory_order_relaxed)()); }

void set_wall_clock(std::time_t (*clock)()) { wall_clock = clock; }

}  // namespace tollgate
