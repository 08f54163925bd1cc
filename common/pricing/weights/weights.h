#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.h"
#include "core/instant.h"
#include "model/cluster.h"
#include "policy/policy.h"

namespace tollgate {

struct PartitionWeights {
  std::string partition;
  /// The value of TRESBillingWeights. It names only TRES that the cluster tracks, and is never empty.
  std::string weights;
};

/// The weights of the card in force at `at`. A partition whose weights are to be left alone is not listed.
[[nodiscard]] std::vector<PartitionWeights> slurm_weights(const Policy& policy, const Cluster& cluster, Instant at);

/// Warnings of where Slurm's billing will differ from the exact charge. `cluster` may be null. Given `now`,
/// cards that a later one has replaced are passed over. Unpriced runs are of `severity` where the card in force names
/// absent hardware in their place.
[[nodiscard]] Diagnostics check_weights(const Policy& policy, const Cluster* cluster,
                                        std::optional<Instant> now = std::nullopt,
                                        Severity severity = Severity::warning);

}  // namespace tollgate
