// examine/ has what `check`, `apply` and `doctor` say of a policy that loads. Start with examine_policy below.
#pragma once

#include "cli/live/live_cluster.h"
#include "core/diagnostic.h"
#include "policy/lint/names.h"

namespace tollgate::cli {

/// A cluster, with the names of its QOS, accounts, users, nodes and so on, as far as they are known.
struct NamedCluster {
  ClusterFile facts;
  KnownNames names;
};

[[nodiscard]] NamedCluster with_names(ClusterFile facts);
/// Asks Slurm's database and the name service, and takes a few users as examples.
[[nodiscard]] NamedCluster with_names(LiveCluster live, const Policy& policy);

/// Adds all that can be said of the policy. `cluster` may be null. A likely misspelling of one of its partitions or GPU
/// types is of `severity`.
void examine_policy(const Policy& policy, const NamedCluster* cluster, Severity severity, Instant now,
                    Diagnostics& diagnostics);

/// Reports the partitions in which plain jobs fail for a cause that nobody means: a rule that cannot be evaluated, or
/// a rewrite that Slurm will refuse. It is of `severity` where it is sure, and holds for every user who was tried.
[[nodiscard]] Diagnostics try_plain_jobs(const Policy& policy, const NamedCluster& cluster, Severity severity,
                                         Instant now);

}  // namespace tollgate::cli
