#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cluster_file/cluster_file.h"
#include "model/request.h"

namespace tollgate::cli {

/// One of Slurm's own limits, as it bears on a job that has the cluster to itself.
struct SlurmLimit {
  /// "qos normal", "association", "partition" or "cluster".
  std::string by;
  /// "the MaxWall of the QOS `normal`".
  std::string name;
  Counted counted;
  /// Empty for a time or a count of jobs.
  std::string tres;
  /// In Slurm's units: minutes and MiB.
  std::int64_t amount;
  /// Slurm tests it only against past use, though a job with no time limit may take that from it.
  bool is_soft = false;
};

struct SlurmLimits {
  std::vector<SlurmLimit> all;
  /// One of the job's QOS has DenyOnLimit, so Slurm refuses a job that would otherwise wait.
  bool denies = false;
};

/// The limits of the partition, its QOS, the job's QOS and the association, without those that Slurm's order of
/// precedence sets aside. The partition's MaxTime is not among them.
[[nodiscard]] SlurmLimits slurm_limits_on(const Request& job, const std::string& qos, const Partition& partition,
                                          const ClusterFile& facts, const Owner& owner);

/// Slurm finds a job's association by its first partition.
[[nodiscard]] std::optional<Association> association_of_job(const Request& job, const Cluster& cluster,
                                                            const Owner& owner);

}  // namespace tollgate::cli
