#include "model/array.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "core/text.h"
#include "core/work.h"

namespace tollgate {
namespace {

struct TaskRun {
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

/// Slurm reads each number with strtol, which takes a sign, and lets brackets stand around the list.
std::optional<std::int64_t> task_number(std::string_view text) {
  constexpr std::string_view kIgnored = "[]+ \t";
  text.remove_prefix(std::min(text.find_first_not_of(kIgnored), text.size()));
  const auto number = parse_integer(text.substr(0, text.find_first_of(kIgnored)));
  return number && *number >= 0 && *number <= std::numeric_limits<std::int32_t>::max() ? number : std::nullopt;
}

std::optional<TaskRun> parse_task_run(std::string_view text) {
  text = text.substr(0, text.find('%'));
  const auto colon = text.find(':');
  const auto range = text.substr(0, colon);
  const auto dash = range.find('-');
  const auto first = task_number(range.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : task_number(range.substr(dash + 1));
  const auto step = colon == std::string_view::npos ? 1 : task_number(text.substr(colon + 1));
  if (!first || !last || !step || *last < *first || *step < 1) {
    return std::nullopt;
  }
  return TaskRun{*first, *step, ((*last - *first) / *step) + 1};
}

}  // namespace

std::int64_t count_array_tasks(std::string_view array) {
  std::vector<TaskRun> runs;
  std::int64_t total = 0;
  std::int64_t highest = -1;
  bool may_overlap = false;
  spend(Work::parsed_text, array.size());
  while (!array.empty()) {
    if (const auto run = parse_task_run(trim(take_until(array, ',')))) {
      runs.push_back(*run);
      total += run->count;
      may_overlap = may_overlap || run->first <= highest;
      highest = std::max(highest, run->first + ((run->count - 1) * run->step));
    }
  }
  // Slurm refuses an array with a task past the largest MaxArraySize.
  constexpr std::int64_t kHighestTask = 4'000'000;
  if (!may_overlap || highest > kHighestTask) {
    return total;
  }
  constexpr std::int64_t kBitsClearedInTask = 128;
  spend(Work::array_tasks, total + (highest / kBitsClearedInTask));
  std::vector<bool> seen(highest + 1);
  for (const TaskRun& run : runs) {
    for (std::int64_t i = 0; i < run.count; ++i) {
      auto task = seen[run.first + (i * run.step)];
      total -= task ? 1 : 0;
      task = true;
    }
  }
  return total;
}

}  // namespace tollgate
