#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "forecast/bounds.h"
#include "forecast/demand.h"
#include "forecast/node_offer.h"
#include "forecast/node_pool.h"

namespace tollgate {

/// What a job holds, on one node or on all.
struct AllocationBounds {
  Bounds cpus;
  Bounds gpus;
  Bounds memory;
};

/// The nodes of one shape that a job may get.
struct Candidate {
  NodeOffer offer;
  NodePool::Share nodes;
  /// What the job holds on any one of them.
  AllocationBounds each;
};

/// Where a job may land: on how many nodes, of which shapes, with how much on each.
class Placement {
 public:
  /// Nothing if the candidates cannot hold the job. Borrows the demand.
  static std::optional<Placement> of(const Demand& demand, const NodePool& pool, std::vector<Candidate> candidates);

  [[nodiscard]] Bounds nodes() const { return nodes_; }
  /// Whether one of so many nodes would hold no CPU, for want of a task.
  [[nodiscard]] bool has_idle_node(std::int64_t nodes) const;
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  /// What the job holds on that many nodes together. Both bounds grow with the count.
  [[nodiscard]] AllocationBounds total_on(std::int64_t nodes);
  /// What the job holds of each resource on the node where it has most of it.
  [[nodiscard]] AllocationBounds largest() const;

 private:
  Placement(const Demand& demand, std::vector<Candidate> candidates)
      : demand_(&demand), candidates_(std::move(candidates)) {}

  bool count_nodes(const NodePool& pool);
  void fill_nodes(const NodePool& pool);
  template <typename Measure>
  std::int64_t fewest_nodes_for(std::int64_t need, Measure room);
  template <typename Measure>
  std::int64_t best_sum(std::int64_t nodes, Measure measure);
  Bounds sum_on(std::int64_t nodes, Bounds AllocationBounds::* part);
  [[nodiscard]] Bounds total_gpus_on(std::int64_t nodes) const;
  [[nodiscard]] std::int64_t most_cpus_for_all_gpus() const;
  [[nodiscard]] std::int64_t short_nodes() const;
  [[nodiscard]] Bounds total_cpus_on(std::int64_t nodes, Bounds gpus) const;

  const Demand* demand_;
  std::vector<Candidate> candidates_;
  Bounds nodes_;
  /// The most nodes that Slurm may take whether or not the job needs their resources.
  std::int64_t forced_nodes_ = 0;
};

}  // namespace tollgate
