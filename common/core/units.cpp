#include "core/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/text.h"

namespace tollgate {
namespace {

using std::chrono::seconds;

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;
constexpr std::int64_t kKibi = 1024;
constexpr std::string_view kNumberCharacters = "0123456789.";

struct TimeUnit {
  std::string_view name;
  std::int64_t length;
};
constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {"s", 1},
    {"sec", 1},
    {"second", 1},
    {"seconds", 1},
    {"m", kMinute},
    {"min", kMinute},
    {"minute", kMinute},
    {"minutes", kMinute},
    {"h", kHour},
    {"hour", kHour},
    {"hours", kHour},
    {"d", kDay},
    {"day", kDay},
    {"days", kDay},
    {"w", 7 * kDay},
    {"week", 7 * kDay},
    {"weeks", 7 * kDay},
});

/// Takes the leading characters that are, or are not, part of a number.
std::string_view take_run(std::string_view& text, bool of_number) {
  const auto end = of_number ? text.find_first_not_of(kNumberCharacters) : text.find_first_of(kNumberCharacters);
  const auto run = text.substr(0, end);
  text.remove_prefix(run.size());
  return trim(run);
}

std::optional<Fraction> seconds_with_units(std::string_view text) {
  Fraction total;
  while (!text.empty()) {
    const auto amount = parse_fraction(take_run(text, true));
    const auto* unit = std::ranges::find(kTimeUnits, take_run(text, false), &TimeUnit::name);
    if (!amount || unit == kTimeUnits.end()) {
      return std::nullopt;
    }
    total += *amount * unit->length;
  }
  return total;
}

/// The whole numbers between colons; none if one of them is something else.
std::vector<std::int64_t> clock_fields(std::string_view text) {
  std::vector<std::int64_t> fields;
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find(':', start), text.size());
    const auto field = parse_integer(text.substr(start, end - start));
    if (!field || *field < 0) {
      return {};
    }
    fields.push_back(*field);
    start = end + 1;
  }
  return fields;
}

/// "H:M:S", or "D-" and then "H", "H:M" or "H:M:S".
std::optional<Fraction> seconds_on_clock(std::string_view text) {
  const auto dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const auto days = has_days ? parse_integer(text.substr(0, dash)) : 0;
  auto fields = clock_fields(has_days ? text.substr(dash + 1) : text);
  if (!days || fields.empty() || fields.size() > 3 || (!has_days && fields.size() != 3)) {
    return std::nullopt;
  }
  fields.resize(3);
  return Fraction(*days) * kDay + Fraction(fields[0]) * kHour + Fraction(fields[1]) * kMinute + fields[2];
}

Result<> check_one_reading(std::string_view text) {
  const auto fields = clock_fields(text);
  if (fields.size() == 2) {
    const auto reading = [&](char first, char second) {
      return fields[1] == 0 ? fmt::format("{}{}", fields[0], first)
                            : fmt::format("{}{}{}{}", fields[0], first, fields[1], second);
    };
    return Error{fmt::format("`{}` could be hours and minutes, or minutes and seconds as Slurm reads it", text),
                 fmt::format("write `{}` or `{}`", reading('h', 'm'), reading('m', 's'))};
  }
  if (text.find_first_not_of(kNumberCharacters) == std::string_view::npos && parse_fraction(text)) {
    return Error{fmt::format("`{}` has no unit of time", text),
                 fmt::format("write `{0}h` for hours or `{0}m` for minutes", text)};
  }
  return {};
}

constexpr std::string_view kSizePrefixes = "kmgtp";

}  // namespace

Result<seconds> parse_duration(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  if (lower == "unlimited" || lower == "infinite") {
    return seconds(kUnlimitedTime);
  }
  if (const Result<> plain = check_one_reading(lower); !plain) {
    return plain.error();
  }
  try {
    const auto total =
        lower.find_first_of(":-") == std::string::npos ? seconds_with_units(lower) : seconds_on_clock(lower);
    if (!total || lower.empty()) {
      return Error{fmt::format("`{}` is not a length of time", printable(text)),
                   "write it like `30m`, `24h`, `7d` or `2-00:00:00`"};
    }
    if (*total < seconds(kUnlimitedTime).count()) {
      return seconds(total->ceil().to_integer());
    }
  } catch (const ArithmeticError& error) {
    return Error{fmt::format("`{}`: {}", printable(text), error.what())};
  }
  return Error{fmt::format("`{}` is too long a time", printable(text)), "write `unlimited`"};
}

Result<Fraction> parse_size(std::string_view text) {
  std::string_view rest = trim(text);
  const auto number = take_run(rest, true);
  const auto amount = parse_fraction(number);
  const std::string unit = to_lower(trim(rest));
  if (amount && unit.empty()) {
    if (*amount == 0) {
      return *amount;
    }
    return Error{fmt::format("`{}` has no unit of size", number), fmt::format("write `{0}GiB` or `{0}MiB`", number)};
  }
  const auto power = unit.empty() ? std::string_view::npos : kSizePrefixes.find(unit.front());
  if (!amount || power == std::string_view::npos ||
      (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib")) {
    return Error{fmt::format("`{}` is not a size", printable(text)), "write it like `500MiB`, `64GiB` or `1.5T`"};
  }
  const Fraction mebibytes_in_unit(Fraction::Integer{1} << (10 * power), kKibi);
  constexpr std::int64_t kLargest = std::int64_t{1} << 50;
  if (amount->floor() > Fraction(kLargest) / mebibytes_in_unit || amount->denominator() > kLargest) {
    return Error{fmt::format("`{}` is too large a size, or has too many digits", printable(text))};
  }
  return *amount * mebibytes_in_unit;
}

std::string format_duration(seconds duration) {
  if (duration >= kUnlimitedTime) {
    return "unlimited";
  }
  std::string text = duration.count() < 0 ? "-" : "";
  std::int64_t left = std::abs(duration.count());
  // Up to two days, people think in hours.
  const bool in_days = left >= 2 * kDay;
  for (const TimeUnit unit : {TimeUnit{"d", kDay}, TimeUnit{"h", kHour}, TimeUnit{"m", kMinute}, TimeUnit{"s", 1}}) {
    if (left >= unit.length && (in_days || unit.length != kDay)) {
      text += fmt::format("{}{}", left / unit.length, unit.name);
      left %= unit.length;
    }
  }
  return text.empty() ? "0s" : text;
}

std::string format_slurm_duration(seconds duration) {
  if (duration >= kUnlimitedTime) {
    return "UNLIMITED";
  }
  const std::int64_t days = duration.count() >= 2 * kDay ? duration.count() / kDay : 0;
  const std::int64_t rest = duration.count() - (days * kDay);
  const auto clock = fmt::format("{:02}:{:02}:{:02}", rest / kHour, rest % kHour / kMinute, rest % kMinute);
  return days > 0 ? fmt::format("{}-{}", days, clock) : clock;
}

std::string format_size(const Fraction& mebibytes) {
  const Fraction gibibytes = mebibytes / kKibi;
  const bool short_in_gibibytes = gibibytes >= 1 && (gibibytes * 4).is_whole();
  return short_in_gibibytes ? gibibytes.decimal() + "GiB" : mebibytes.decimal(2) + "MiB";
}

std::string format_slurm_size(Mebibytes size) {
  if (size == 0) {
    return "0";
  }
  return size % kKibi == 0 ? fmt::format("{}G", size / kKibi) : fmt::format("{}M", size);
}

}  // namespace tollgate
