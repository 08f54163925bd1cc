#pragma once

#include <vector>

#include "forecast/resources.h"
#include "model/cluster.h"

// Slurm writes a partition's defaults into the job whenever it tries it there. So a job with several partitions may
// start in one of them with what another has left behind.
namespace tollgate {

/// The distinct defaults of the job's partitions; none for a job with one partition.
[[nodiscard]] std::vector<JobDefaults> listed_defaults(const Resources& request, const Cluster& cluster);

/// DefMemPerGPU clears the job's memory once its CPUs are settled. In a partition with none, that means all of a
/// node's.
[[nodiscard]] bool may_lose_memory(const Resources& request, const std::vector<JobDefaults>& listed,
                                   const Cluster& cluster, const Partition& partition);

/// What the job may have in place of the partition's own defaults.
[[nodiscard]] std::vector<JobDefaults> leftover_defaults(const Resources& request,
                                                         const std::vector<JobDefaults>& listed, const Cluster& cluster,
                                                         const Partition& partition);

}  // namespace tollgate
