#include "state/decision_filter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace tollgate {
namespace {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Empty if it is not there. A key with its quotes cannot occur inside a text, where a quote is escaped.
std::string_view text_after(std::string_view line, std::string_view needle) {
  const auto* found = static_cast<const char*>(::memmem(line.data(), line.size(), needle.data(), needle.size()));
  return found == nullptr ? "" : line.substr(static_cast<std::size_t>(found - line.data()) + needle.size());
}

/// The place of the quote that ends a text, or else the line's size.
std::size_t closing_quote(std::string_view line, std::size_t opening) {
  for (std::size_t at = line.find('"', opening + 1); at != std::string_view::npos; at = line.find('"', at + 1)) {
    const std::size_t backslashes = at - 1 - line.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) {
      return at;
    }
  }
  return line.size();
}

/// Calls `visit` with the text of each member of a JSON object. False if the line is no whole object.
template <typename Visit>
bool split_members(std::string_view line, Visit visit) {
  int depth = 0;
  std::size_t start = 1;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '"') {
      at = closing_quote(line, at);
    } else if (depth == 1 && (letter == ',' || letter == '}')) {
      visit(line.substr(start, at - start));
      start = at + 1;
      depth -= letter == '}' ? 1 : 0;
    } else if (letter == '{' || letter == '[') {
      ++depth;
    } else if (letter == '}' || letter == ']') {
      --depth;
    }
  }
  return line.starts_with('{') && depth == 0 && start == line.size();
}

bool is_detail(std::string_view member) {
  static constexpr auto kKeys = std::to_array<std::string_view>(
      {R"("time")", R"("job_id")", R"("job_name")", R"("id")", R"("command")", R"("host")", R"("work_dir")", R"("job")",
       R"("whole_job_id")", R"("accepted_job_ids")", R"("refused_job_ids")", R"("now")", R"("alone")", R"("reached")"});
  return std::ranges::find(kKeys, member.substr(0, member.find(':'))) != kKeys.end();
}

}  // namespace

std::optional<Instant> time_of_line(std::string_view line) {
  const std::string_view rest = text_after(line, R"("time":")");
  return parse_logged_time(std::string(rest.substr(0, rest.find('"'))));
}

std::optional<std::uint32_t> uid_of_line(std::string_view line) {
  const std::string_view digits = text_after(line, R"("uid":)");
  std::uint32_t uid = 0;
  const bool found = std::from_chars(digits.data(), digits.data() + digits.size(), uid).ec == std::errc();
  return found ? std::optional(uid) : std::nullopt;
}

bool has_needle(std::string_view line, std::string_view needle) {
  for (std::string_view rest = text_after(line, needle); !rest.empty(); rest = text_after(rest, needle)) {
    if (!is_decimal_digit(needle.back()) || !is_decimal_digit(rest.front())) {
      return true;
    }
  }
  return false;
}

const DecisionRecord* BriefDecisions::parse(std::string_view line) {
  constexpr std::size_t kMostKnownBytes = std::size_t{16} << 20U;
  brief_ = R"({"time":"1970-01-01T00:00:00Z")";
  const bool is_whole = split_members(line, [&](std::string_view member) {
    if (!is_detail(member)) {
      brief_.append(1, ',').append(member);
    }
  });
  brief_ += '}';
  const auto at = time_of_line(line);
  if (!is_whole || !at) {  // the parser has the last word on any line that is spelt unusually
    brief_ = line;
  }
  if (known_bytes_ > kMostKnownBytes) {
    known_.clear();
    known_bytes_ = 0;
  }
  const auto [place, is_new] = known_.try_emplace(brief_);
  std::optional<DecisionRecord>& record = place->second;
  if (is_new) {
    known_bytes_ += brief_.size() + sizeof record;
    record = parse_decision(brief_);
  }
  if (record && at) {
    record->at = *at;
  }
  return record ? &*record : nullptr;
}

}  // namespace tollgate
