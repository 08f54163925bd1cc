#pragma once

#include <chrono>
#include <cstdint>

#include "model/time_limit.h"
#include "slurm/plugin.h"

namespace tollgate::slurm {

[[nodiscard]] inline std::chrono::minutes over_time_of(std::uint16_t minutes) {
  return std::chrono::minutes(minutes >= TG_UNSET16 ? 0 : minutes);
}

[[nodiscard]] WallLimits walls_of(std::uint32_t max_wall, std::uint32_t grp_wall);

/// If an accepted update lowers a running job's limit, this keeps with the job how long it has run.
void note_lowered_limit(tg_record& job, const tg_request& update);

/// What note_lowered_limit has kept of this run, or 0. A note that the user forged can only add to the charge.
[[nodiscard]] std::chrono::seconds used_when_lowered(const tg_run& run);

/// How long a running job has run, without the time that it was suspended.
[[nodiscard]] std::chrono::seconds run_time_so_far(const tg_run& run);

}  // namespace tollgate::slurm
