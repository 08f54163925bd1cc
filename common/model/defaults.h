#pragma once

#include <chrono>
#include <string>

#include "core/text.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/user.h"

// What Slurm fills in after the hook has run.
namespace tollgate {

/// The job's own list, else the partition of each of its reservations, else the cluster's default.
[[nodiscard]] Names effective_partitions(const Request& request, const Cluster& cluster);

/// The job's partitions after Slurm has replaced closed ones by their Alternate, if it will replace any.
[[nodiscard]] std::optional<std::string> redirected_partitions(const Request& request, const Cluster& cluster);

/// The partition whose defaults Slurm applies at submission, whichever the job then runs in. Null if there is none.
[[nodiscard]] const Partition* first_partition(const Request& request, const Cluster& cluster);

/// The most that the job's limit can become in this partition: its own, else the DefaultTime of its first partition,
/// else the wall limit of its QOS or association, else this partition's MaxTime.
[[nodiscard]] std::chrono::minutes effective_time(const Request& request, const Cluster& cluster, const Owner& owner,
                                                  const Partition& partition);

/// The job's effective_time, if that is the same in all of its partitions.
[[nodiscard]] std::optional<std::chrono::minutes> common_time(const Request& request, const Cluster& cluster,
                                                              const Owner& owner);

/// The job's own account, in lower case as Slurm stores it, else the owner's default. Where associations are not
/// enforced, the default also replaces an account that the owner lacks. Empty if there is neither.
[[nodiscard]] std::string effective_account(const Request& request, const Cluster& cluster, const Owner& owner);

/// The job's own QOS, else its association's default, else "normal".
[[nodiscard]] std::string effective_qos(const Request& request, const Cluster& cluster, const Owner& owner,
                                        const Partition& partition);

}  // namespace tollgate
