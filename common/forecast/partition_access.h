#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "forecast/forecaster.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/user.h"

namespace tollgate {

/// Why Slurm would not run a job in a partition.
struct Obstacle {
  enum class Kind : std::uint8_t { account, qos, time, nodes };

  Kind kind;
  std::string text;
};

/// The obstacles, in the order of their kinds, as far as the cluster's facts tell. Those are the nodes, MaxTime,
/// AllowAccounts, DenyAccounts, AllowQos and the owner's associations.
[[nodiscard]] std::vector<Obstacle> obstacles_in(const Partition& partition, const Request& job, Forecaster& forecaster,
                                                 const Owner& owner);

/// The obstacle in the last of the job's partitions, if there is one in each.
[[nodiscard]] std::optional<std::string> why_slurm_would_not_run(const Request& job, Forecaster& forecaster,
                                                                 const Owner& owner);

}  // namespace tollgate
