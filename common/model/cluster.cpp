#include "model/cluster.h"

#include <utility>

namespace tollgate {

NodeGroups::NodeGroups(std::vector<NodeGroup> groups) {
  Names types;
  for (const NodeGroup& group : groups) {
    for (const TresItem& item : group.shape.gres) {
      if (item.is_gpu()) {
        add_once(types, item.type);
      }
    }
  }
  shared_ = std::make_shared<const Shared>(Shared{std::move(groups), std::move(types)});
}

Names named_gpu_types(std::span<const Partition> partitions) {
  Names types;
  for (const Partition& partition : partitions) {
    for (const std::string& type : partition.node_groups.gpu_types()) {
      if (!type.empty()) {
        add_once(types, type);
      }
    }
  }
  return types;
}

}  // namespace tollgate
