#include "sbatch/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "model/mail.h"

namespace tollgate::client {
namespace {

constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();

/// Takes from the front of a text what the caller expects there.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
  }

  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  /// At most `most` digits.
  std::optional<std::int64_t> digits(std::size_t most = 18) {
    const auto length = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), most});
    const auto number = parse_integer(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return number;
  }

  /// As strtol reads one that is not negative.
  std::optional<std::int64_t> number() {
    skip(" \t");
    take("+");
    return digits();
  }

 private:
  std::string_view rest_;
};

std::optional<std::int64_t> one_node_count(std::string_view text) {
  const std::string lower = to_lower(text);
  Cursor cursor(lower);
  auto count = cursor.number();
  for (const auto& [suffix, shift] : {std::pair{"k", 10U}, std::pair{"m", 20U}}) {
    if (count && *count <= kLargestInt && cursor.take(suffix)) {
      *count <<= shift;
    }
  }
  return count <= kLargestInt && trim(cursor.rest()).empty() ? count : std::nullopt;
}

/// The ends of a set of sizes, such as "1,4-8:2".
std::optional<NodeCount> node_count_set(std::string_view text) {
  constexpr std::int64_t kLargestListedSize = 16383;
  NodeCount ends{.min = kLargestInt};
  for (const std::string& piece : split(text, ',')) {
    Cursor cursor(piece);
    const auto first = cursor.digits();
    const auto last = cursor.take("-") ? cursor.digits() : first;
    const auto step = cursor.take(":") ? cursor.digits() : 1;
    if (!first || last < first || last > kLargestListedSize || step < 1 || !cursor.rest().empty()) {
      return std::nullopt;
    }
    ends = {std::min(ends.min, *first), std::max(ends.max, *last - ((*last - *first) % *step))};
  }
  return ends.min <= ends.max ? std::optional(ends) : std::nullopt;
}

/// Reads the parts of a date in any order, as lower-case text.
class DateReader {
 public:
  DateReader(std::string_view text, const CommandContext& context)
      : cursor_(text), context_(&context), now_(cctz::convert(context.now, context.zone)) {}

  std::optional<Instant> read() {
    for (cursor_.skip(" \t-"); !cursor_.rest().empty(); cursor_.skip(" \t-")) {
      if (!named_time() && !from_now() && !cursor_.take("t") && !in_digits()) {
        return std::nullopt;
      }
    }
    if (!day_ && !seconds_) {
      return std::nullopt;
    }
    const std::int64_t seconds = seconds_.value_or(0);
    cctz::civil_second when = cctz::civil_second(day_.value_or(cctz::civil_day(now_))) + seconds;
    if (cctz::civil_minute(when) <= cctz::civil_minute(now_) && !has_year_) {
      when = day_ ? cctz::civil_second(when.year() + 1, when.month(), when.day()) + seconds
                  : cctz::civil_second(cctz::civil_day(now_) + 1) + seconds;
    }
    return cctz::convert(when, context_->zone);
  }

 private:
  void set_day(cctz::civil_day day) {
    day_ = day;
    has_year_ = true;
  }

  bool named_time() {
    for (const auto& [name, days] : {std::pair{"today", 0}, std::pair{"tomorrow", 1}}) {
      if (cursor_.take(name)) {
        set_day(cctz::civil_day(now_) + days);
        return true;
      }
    }
    constexpr auto kHours = std::to_array<std::pair<std::string_view, std::int64_t>>(
        {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}});
    return std::ranges::any_of(kHours, [&](const auto& named) {
      const bool found = cursor_.take(named.first);
      if (found) {
        seconds_ = named.second * 3600;
      }
      return found;
    });
  }

  bool from_now() {
    Cursor ahead = cursor_;
    if (!ahead.take("now")) {
      return false;
    }
    ahead.skip(" \t");
    std::int64_t offset = 0;
    if (const bool earlier = ahead.take("-"); earlier || ahead.take("+")) {
      ahead.skip(" \t");
      const auto count = ahead.digits(9);
      if (!count) {
        return false;
      }
      offset = earlier ? -*count : *count;
      ahead.skip(" \t");
      for (const auto& [unit, length] :
           {std::pair{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86400}, {"week", 604800}}) {
        if (ahead.take(unit)) {
          ahead.take("s");
          offset *= length;
          break;
        }
      }
    }
    cursor_ = ahead;
    const auto then = cctz::convert(context_->now + std::chrono::seconds(offset), context_->zone);
    set_day(cctz::civil_day(then));
    seconds_ = then - cctz::civil_second(*day_);
    return true;
  }

  bool in_digits() {
    const std::string_view rest = cursor_.rest();
    if (rest.substr(0, 3).find(':') != std::string_view::npos) {
      return time_of_day();
    }
    const bool iso = rest.size() > 7 && rest[4] == '-' && rest[7] == '-';
    auto year = iso ? cursor_.digits(4) : std::nullopt;
    const std::string_view separators = iso ? "-" : "./";
    cursor_.skip(iso ? "-" : "");
    const auto month = cursor_.digits(2);
    cursor_.skip(separators);
    const auto day = cursor_.digits(2);
    if (!iso) {
      cursor_.skip(separators);
      const auto short_year = cursor_.digits(2);
      year = short_year > 0 ? std::optional(2000 + *short_year) : std::nullopt;
    }
    if (month < 1 || month > 12 || day < 1 || day > 31) {
      return false;
    }
    day_ = cctz::civil_day(year.value_or(now_.year()), *month, *day);
    has_year_ = year.has_value();
    return true;
  }

  bool time_of_day() {
    constexpr std::int64_t kMissing = 99;
    std::int64_t hour = cursor_.digits(2).value_or(kMissing);
    const std::int64_t minute = cursor_.take(":") ? cursor_.digits(2).value_or(kMissing) : kMissing;
    const std::int64_t second = cursor_.take(":") ? cursor_.digits(2).value_or(kMissing) : 0;
    if (hour > 23 || minute > 59 || second > 59) {
      return false;
    }
    cursor_.skip(" \t");
    if (const bool afternoon = cursor_.take("pm"); afternoon || cursor_.take("am")) {
      if (hour > 12) {
        return false;
      }
      hour = (hour % 12) + (afternoon ? 12 : 0);
    }
    seconds_ = (hour * 3600) + (minute * 60) + second;
    return true;
  }

  Cursor cursor_;
  const CommandContext* context_;
  cctz::civil_second now_;
  std::optional<cctz::civil_day> day_;
  bool has_year_ = false;
  /// Since midnight.
  std::optional<std::int64_t> seconds_;
};

}  // namespace

void refuse_value(std::string_view option, std::string_view value, std::string_view expected) {
  throw bad_input(fmt::format("{}={} is not valid: it takes {}", option, printable(value), expected));
}

std::int64_t read_number(std::string_view option, std::string_view text, std::int64_t least) {
  Cursor cursor(text);
  const auto number = cursor.number();
  if (number < least || number >= kLargestInt || !cursor.rest().empty()) {
    refuse_value(option, text, fmt::format("a whole number from {} to {}", least, kLargestInt - 1));
  }
  return *number;
}

NodeCount read_node_count(std::string_view option, std::string_view text) {
  std::optional<NodeCount> count;
  if (text.find_first_of(",:") != std::string_view::npos) {
    count = node_count_set(text);
  } else if (const auto dash = text.find('-'); dash != std::string_view::npos) {
    const auto min = dash == 0 ? 1 : one_node_count(text.substr(0, dash));
    const auto max = one_node_count(text.substr(dash + 1));
    if (min && max && (*max == 0 || *max >= *min)) {
      count = {*min, *max};
    }
  } else if (const auto exact = one_node_count(text)) {
    count = {*exact, *exact};
  }
  if (!count) {
    refuse_value(option, text, "a count, or a range from low to high such as 2-4");
  }
  return *count;
}

Mebibytes read_memory(std::string_view option, std::string_view text) {
  const std::string lower = to_lower(text);
  Cursor cursor(lower);
  const auto amount = cursor.number();
  const std::string_view unit = cursor.rest().empty() ? "m" : cursor.rest();
  const auto power = std::string_view("kmgt").find(unit.front());
  Mebibytes kibibytes = 0;
  if (!amount || power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "b") ||
      __builtin_mul_overflow(*amount, std::int64_t{1} << (10 * power), &kibibytes)) {
    refuse_value(option, text, "a whole number with K, M, G or T, such as 64G");
  }
  return (kibibytes / 1024) + (kibibytes % 1024 == 0 ? 0 : 1);
}

std::chrono::minutes read_minutes(std::string_view option, std::string_view text) {
  if (contains({"-1", "infinite", "unlimited"}, to_lower(text))) {
    return kUnlimitedTime;
  }
  Cursor cursor(text);
  std::vector fields = {cursor.digits(10)};
  const bool has_days = cursor.take("-");
  if (has_days) {
    fields.push_back(cursor.digits(10));
  }
  while (cursor.take(":")) {
    fields.push_back(cursor.digits(10));
  }
  constexpr std::array<std::int64_t, 4> kLengths = {86400, 3600, 60, 1};
  const std::size_t first = has_days ? 0 : (fields.size() >= 3 ? 1 : 2);
  if (!cursor.rest().empty() || first + fields.size() > kLengths.size() ||
      std::ranges::any_of(fields, [](const auto& field) { return !field; })) {
    refuse_value(option, text, "minutes, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS");
  }
  std::int64_t seconds = 0;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    seconds += *fields[index] * kLengths.at(first + index);
  }
  if (seconds > kLargestInt - 60) {
    refuse_value(option, text, "less than 68 years, beyond which Slurm's clients miscount; write UNLIMITED");
  }
  return std::chrono::ceil<std::chrono::minutes>(std::chrono::seconds(seconds));
}

Instant read_date(std::string_view option, std::string_view text, const CommandContext& context) {
  const std::string lower = to_lower(text);
  std::optional<Instant> instant;
  if (Cursor cursor(lower); cursor.take("uts")) {
    if (const auto seconds = cursor.digits(12); seconds >= 1'000'000 && cursor.rest().empty()) {
      instant = instant_of(*seconds);
    }
  } else {
    instant = DateReader(lower, context).read();
  }
  if (!instant) {
    refuse_value(option, text, "a time such as 16:00, now+2hours or 2027-03-01T08:00");
  }
  return *instant;
}

std::int64_t read_nice(std::string_view option, std::string_view text) {
  if (text.empty()) {
    return 100;
  }
  return text.starts_with('-') ? -read_number(option, text.substr(1), 0) : read_number(option, text, 0);
}

std::int64_t read_mail_type(std::string_view option, std::string_view text) {
  const auto events = parse_mail_events(text);
  if (!events) {
    refuse_value(option, text, "NONE, ALL, or events such as BEGIN, END and FAIL");
  }
  return *events;
}

TresList read_resources(std::string_view option, std::string_view text, std::string_view prefix) {
  Names entries = split(text, ',');
  for (std::string& entry : entries) {
    entry.insert(0, prefix);
  }
  auto list = parse_tres_list(join(entries, ","));
  if (!list) {
    throw bad_input(fmt::format("{}: {}", option, list.error().text()));
  }
  return *list;
}

bool read_plain_member(Request& request, std::string_view MemberSpelling::* spelt, std::string_view name,
                       const std::string& value, std::int64_t least) {
  bool found = false;
  for_each_member([&]<typename T>(T Request::* member, const MemberSpelling& spelling) {
    if (spelling.*spelt != name) {
      return;
    }
    found = true;
    if constexpr (std::same_as<T, Request::Text>) {
      request.*member = value;
    } else if constexpr (std::same_as<T, Request::Count>) {
      request.*member = read_number(name, value, least);
    }
  });
  return found;
}

}  // namespace tollgate::client
