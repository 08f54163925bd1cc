#pragma once

#include "core/diagnostic.h"
#include "model/cluster.h"
#include "policy/policy.h"

namespace tollgate {

/// Warns of each partition and GPU type that the policy names and the cluster lacks, and of a table that lacks a
/// partition. A likely misspelling is of `severity`.
[[nodiscard]] Diagnostics check_against_cluster(const Policy& policy, const Cluster& cluster, Severity severity);

/// Warns where `next` drops the prices or budgets of the policy that it replaces. A smaller decision log,
/// which deletes lines, is reported with the severity `of_deletion`.
[[nodiscard]] Diagnostics check_replacement(const Policy& old, const Policy& next, Severity of_deletion, Instant now);

/// Warns where the nodes' shards or MPS would go unpriced, or `shares_per_gpu` is not what they have.
[[nodiscard]] Diagnostics check_gpu_shares(const Policy& policy, const Cluster& cluster);

/// Warns of `when_short: wait` on a cluster without the gate, and of a rule on `budget` where there are no budgets.
[[nodiscard]] Diagnostics check_budgets(const Policy& policy, const Cluster* cluster);

}  // namespace tollgate
