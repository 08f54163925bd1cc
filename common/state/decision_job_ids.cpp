#include "state/decision_job_ids.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace tollgate {

JobIds format_job_ids(std::vector<std::uint32_t> ids) {
  constexpr std::size_t kMostRanges = 256;
  std::ranges::sort(ids);
  JobIds formatted;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
  for (const std::uint32_t id : ids) {
    const bool follows = !ranges.empty() && id - ranges.back().second <= 1;
    if (follows || ranges.size() == kMostRanges) {
      ranges.back().second = id;
      formatted.has_gaps = formatted.has_gaps || !follows;
    } else {
      ranges.emplace_back(id, id);
    }
  }
  Names items;
  for (const auto& [first, last] : ranges) {
    items.push_back(first == last ? fmt::to_string(first) : fmt::format("{}-{}", first, last));
  }
  formatted.text = join(items, ",");
  return formatted;
}

bool has_job_id(std::string_view text, std::uint32_t id) {
  return std::ranges::any_of(split(text, ','), [&](const std::string& range) {
    const Names ends = split(range, '-');
    const auto first = ends.empty() ? std::nullopt : parse_integer(ends.front());
    return first && *first <= id && parse_integer(ends.back()) >= std::int64_t{id};
  });
}

}  // namespace tollgate
