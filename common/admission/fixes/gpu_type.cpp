#include "admission/fixes/gpu_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/wording.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

bool cluster_has_gpu_type(const Cluster& cluster, const std::string& type) {
  return std::ranges::any_of(cluster.partitions,
                             [&](const Partition& it) { return contains(it.node_groups.gpu_types(), type); });
}

}  // namespace

void note_misspelt_gpu_type(const Cluster& cluster, Decision& decision) {
  const Names types = readers::named_gpu_types(decision.job);
  if (std::ranges::all_of(types, [&](const std::string& type) { return cluster_has_gpu_type(cluster, type); })) {
    return;
  }
  const Names known = named_gpu_types(cluster.partitions);
  for (const std::string& named : types) {
    if (const auto meant = contains(known, named) ? std::nullopt : nearest(named, known)) {
      decision.findings.push_back(
          {Finding::Kind::notice, "gpu-type",
           one_line(fmt::format("No node has the GPU type {}. Did you mean {}?", named, *meant))});
      return;
    }
  }
}

}  // namespace tollgate
