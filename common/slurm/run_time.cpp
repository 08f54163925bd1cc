#include "slurm/run_time.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "slurm/option_channel.h"
#include "slurm/user_options.h"

namespace tollgate::slurm {

WallLimits walls_of(std::uint32_t max_wall, std::uint32_t grp_wall) {
  const auto limit = [](std::uint32_t minutes) {
    return minutes >= TG_UNSET32 ? std::nullopt : std::optional(std::chrono::minutes(minutes));
  };
  return {limit(max_wall), limit(grp_wall)};
}

// The note has the run's start, since a requeued job keeps it.
std::chrono::seconds run_time_so_far(const tg_run& run) {
  if (run.suspend_changed < run.start) {
    return std::chrono::seconds(plugin.now() - run.start);
  }
  return std::chrono::seconds(run.run_before_suspension + (run.suspended ? 0 : plugin.now() - run.suspend_changed));
}

void note_lowered_limit(tg_record& job, const tg_request& update) {
  if (update.time_limit == TG_UNSET32 || plugin.describe_queued(&job).state != TG_RUNNING) {
    return;
  }
  const tg_run run = plugin.describe_run(&job);
  if (run.time_limit >= 0 && update.time_limit >= run.time_limit) {
    return;
  }
  // What it has run past its old limit was to be forgiven anyway.
  std::chrono::seconds used = run_time_so_far(run);
  if (run.time_limit >= 0) {
    const auto allowed =
        std::max(std::chrono::minutes(run.time_limit), kShortestLimit) + std::chrono::minutes(run.over_time);
    used = std::max(std::min<std::chrono::seconds>(used, allowed), used_when_lowered(run));
  }
  plugin.put_spank_env(&job, fmt::format("{}={}:{}", kUsedVariable, run.start, used.count()).c_str());
}

std::chrono::seconds used_when_lowered(const tg_run& run) {
  const std::string_view note = spank_value(run.spank_env, kUsedVariable).value_or("");
  const std::size_t colon = note.find(':');
  if (colon == std::string_view::npos || parse_integer(note.substr(0, colon)) != run.start) {
    return {};
  }
  return std::chrono::seconds(std::max<std::int64_t>(parse_integer(note.substr(colon + 1)).value_or(0), 0));
}

}  // namespace tollgate::slurm
