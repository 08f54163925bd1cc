#pragma once

#include <vector>

#include "forecast/forecaster.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/run.h"
#include "model/user.h"

namespace tollgate {

/// The runs that a job may have in one partition, under one QOS, on one kind of GPU. Each count lies between the two.
struct RunBounds {
  TresCounts least;
  /// Its `elapsed` is the time limit and `over_time`. Its `user` is empty while the name is not known.
  Run most;
  /// Any of the GPUs may be of another type than `most` names, and another RunBounds names that one.
  bool mixes_gpus = false;
  /// The partition's OverTimeLimit; 0 if that is unlimited.
  std::chrono::minutes over_time{0};
  /// False where the partition's nodes cannot hold the job, and those of another of its partitions can.
  bool may_happen = true;
  /// The partition has no nodes, so a count in `most` may be kCountless.
  bool is_open = false;

  void set_limit(std::chrono::minutes limit) {
    most.elapsed = std::min(std::max(limit, kShortestLimit) + over_time, kUnlimitedTime);
  }
};

/// The bounds between them take in every run of one array task within its time limit, wherever Slurm places it.
[[nodiscard]] std::vector<RunBounds> run_bounds_of(const Request& job, Forecaster& forecaster, const Owner& owner);

}  // namespace tollgate
