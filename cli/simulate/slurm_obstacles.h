#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_file/cluster_file.h"
#include "model/request.h"

namespace tollgate::cli {

/// Stands in `by` for the size and number of the nodes.
inline constexpr std::string_view kByHardware = "hardware";

/// Why Slurm would refuse a job, or never start it, in one partition.
struct SlurmObstacle {
  std::string partition;
  /// As in SlurmLimit, or kByHardware.
  std::string by;
  /// A sentence.
  std::string text;
  /// It is about who submits, so a job of another size would meet it too.
  bool is_of_access = false;
  /// Slurm refuses the job even if another of its partitions would run it.
  bool bars_all_partitions = false;
  /// An option that takes a small job past it; may be empty.
  std::string fix = {};
};

/// For a job that has the cluster to itself, as Slurm is given it. What other jobs hold or have used plays no part.
[[nodiscard]] std::vector<SlurmObstacle> slurm_obstacles_in(const Partition& partition, const Request& job,
                                                            const ClusterFile& facts, const Owner& owner);

/// The one that stands in the way of every job of this owner's, whatever its options.
[[nodiscard]] std::optional<SlurmObstacle> closure_of(const Partition& partition, const ClusterFile& facts,
                                                      const Owner& owner);

}  // namespace tollgate::cli
