#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "slurm/plugin.h"

namespace tollgate::slurm {

struct NodeRecord {
  std::string name;
  /// In Slurm's table.
  int index;
  std::size_t shape;
};

/// Every node with its shape, and the nodes of each partition: the part of a cluster that takes long to read.
class NodeTable {
 public:
  /// Reads every node. The caller holds a hook's locks or a ClusterLock, here and below.
  NodeTable();

  [[nodiscard]] std::int64_t size() const { return std::ssize(nodes_); }
  /// Worked out only for a list of nodes that no partition had before.
  [[nodiscard]] const NodeGroups& groups_of(const tg_partition& partition);

 private:
  /// Sorted by name.
  std::vector<NodeRecord> nodes_;
  std::vector<NodeShape> shapes_;
  std::map<std::string, NodeGroups> groups_by_list_;
};

/// Reads the settings, partitions and reservations.
[[nodiscard]] Cluster read_cluster(NodeTable& nodes);

}  // namespace tollgate::slurm
