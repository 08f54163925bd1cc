#pragma once

#include <atomic>
#include <cstddef>
#include <ctime>
#include <memory>
#include <mutex>

#include "slurm/controller.h"
#include "slurm/read_cluster.h"

namespace tollgate::slurm {

/// The cluster, read again only when it has changed.
///
/// Slurm dates its changes to the second, and dates a change to the nodes whenever a job starts. So a date only says
/// that a part may have changed, and a fingerprint of the part says whether it has.
class ClusterCache {
 public:
  /// A hook calls this. It notices at once whatever `scontrol` changed, except that it leaves reading a large cluster's
  /// nodes to `get_thoroughly`.
  [[nodiscard]] std::shared_ptr<const Cluster> get(std::time_t now);

  /// A background thread calls this. It looks at every node, and so also notices what nodes report as they register.
  [[nodiscard]] std::shared_ptr<const Cluster> get_thoroughly(const ClusterLock& lock, std::time_t now);

  /// A hook has seen that the nodes changed, and `get_thoroughly` has yet to read them.
  [[nodiscard]] bool awaits_nodes() const { return awaits_nodes_; }

 private:
  class Part {
   public:
    /// Whether the part differs from when this was last asked.
    bool changed(std::time_t changed_at, std::time_t now, std::size_t (*fingerprint)());

   private:
    std::time_t changed_at_ = 0;
    std::time_t checked_at_ = 0;
    std::size_t fingerprint_ = 0;
  };

  std::mutex mutex_;
  std::unique_ptr<NodeTable> node_table_;
  std::shared_ptr<const Cluster> cluster_;
  std::atomic<bool> awaits_nodes_ = false;
  Part settings_;
  Part partitions_;
  Part reservations_;
  Part node_classes_;
  /// Only `get_thoroughly` uses these.
  Part nodes_;
  Part database_;
};

}  // namespace tollgate::slurm
