#include "admission/fixes/gpu_type.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/wording.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

bool cluster_has_gpu_type(const Cluster& cluster, const std::string& type) {
  const auto is_it = [&](const TresItem& item) { return item.is_gpu() && item.type == type; };
  const auto has_it = [&](const NodeGroup& group) { return std::ranges::any_of(group.shape.gres, is_it); };
  return std::ranges::any_of(cluster.partitions,
                             [&](const Partition& it) { return std::ranges::any_of(it.node_groups, has_it); });
}

Names gpu_types_of_cluster(const Cluster& cluster) {
  Names types;
  for (const Partition& partition : cluster.partitions) {
    for (const NodeGroup& group : partition.node_groups) {
      for (const TresItem& item : group.shape.gres) {
        if (item.is_gpu() && !item.type.empty()) {
          add_once(types, item.type);
        }
      }
    }
  }
  return types;
}

}  // namespace

void note_misspelt_gpu_type(const Cluster& cluster, Decision& decision) {
  const Names types = readers::named_gpu_types(decision.job);
  if (std::ranges::all_of(types, [&](const std::string& type) { return cluster_has_gpu_type(cluster, type); })) {
    return;
  }
  const Names known = gpu_types_of_cluster(cluster);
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
