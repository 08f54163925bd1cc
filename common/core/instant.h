#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tollgate {

using Instant = std::chrono::sys_seconds;
/// Default-constructed, it is UTC.
using TimeZone = cctz::time_zone;

/// From seconds since 1970.
[[nodiscard]] constexpr Instant instant_of(std::int64_t seconds) { return Instant(std::chrono::seconds(seconds)); }

/// Reads an IANA zone such as "Europe/Berlin" from the system's database.
Result<TimeZone> load_time_zone(const std::string& name);

/// Reads an ISO 8601 date or time. Without an offset it is a wall-clock time in `zone`.
Result<Instant> parse_instant(std::string_view text, const TimeZone& zone);

/// ISO 8601, with the zone's offset.
[[nodiscard]] std::string format_instant(Instant instant, const TimeZone& zone = {});

/// The wall clock, for the programs; the libraries take the time as an argument. It is the clock that Slurm dates
/// jobs with, which lags the precise one by some milliseconds, so both agree on the period that a run starts in.
[[nodiscard]] Instant current_instant();
/// The engine takes its time from whoever has started it.
void set_wall_clock(std::time_t (*clock)());

}  // namespace tollgate
