#include "admission/fixes/gpu_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/wording.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

/// Nothing if the cluster has the type.
std::optional<std::string> type_meant_by(const std::string& named, const Cluster& cluster) {
  const auto has_it = [&](const Partition& it) { return contains(it.node_groups.gpu_types(), named); };
  if (std::ranges::any_of(cluster.partitions, has_it)) {
    return std::nullopt;
  }
  return nearest(named, named_gpu_types(cluster.partitions));
}

}  // namespace

void note_misspelt_gpu_type(const Cluster& cluster, Decision& decision) {
  for (const std::string& named : readers::named_gpu_types(decision.job)) {
    if (const auto meant = type_meant_by(named, cluster)) {
      decision.findings.push_back(
          {Finding::Kind::notice, "gpu-type",
           one_line(fmt::format("No node has the GPU type {}. Did you mean {}?", named, *meant))});
      return;
    }
  }
}

}  // namespace tollgate
