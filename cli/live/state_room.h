#pragma once

#include "cli/live/slurm_conf.h"
#include "core/text.h"

namespace tollgate::cli {

/// The command looks for itself, since a controller with a full disk cannot write that it has one.
struct StateRoom {
  /// What has stopped for want of room.
  Names problems;
  /// That explains a status that is old or missing.
  bool is_full = false;
};

[[nodiscard]] StateRoom read_state_room(const SlurmConf& conf);

}  // namespace tollgate::cli
