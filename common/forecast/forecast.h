// forecast/ works out the least and the most that Slurm may allocate to a request. Start with forecast() below:
// demand.h resolves what is asked, node_offer.h what a node can give, and placement.h how it may be spread. Callers go
// through forecaster.h, which keeps the results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/fraction.h"
#include "core/text.h"
#include "forecast/node_pool.h"
#include "model/cluster.h"
#include "model/request.h"

namespace tollgate {

/// What a job holds. Memory is in MiB. A per-node quantity is that of the node where it is largest. A per-GPU or
/// per-CPU one is the ratio of the job's totals, and 0 for a job with no GPU.
enum class Quantity : std::uint8_t {
  nodes,
  tasks,
  cpus,
  cpus_per_node,
  cpus_per_gpu,
  gpus,
  gpus_per_node,
  memory,
  memory_per_node,
  memory_per_cpu,
  memory_per_gpu,
};
inline constexpr std::size_t kQuantityCount = static_cast<std::size_t>(Quantity::memory_per_gpu) + 1;

struct Range {
  Fraction least;
  Fraction most;
  bool operator==(const Range&) const = default;
};

/// The least and the most that Slurm may give a request in one partition, however busy its nodes are.
struct Forecast {
  /// False where the partition's nodes seem unable to hold the request. The least is then what was asked, and the most
  /// what it may get if Slurm overlooks its layout of tasks.
  bool fits = true;
  /// The job takes its nodes whole, by its own choice or the partition's.
  bool whole_nodes = false;
  /// The types of GPU that it may get.
  Names gpu_types;
  std::array<Range, kQuantityCount> ranges;

  /// Widens each range to hold the other's too.
  void take_in(const Forecast& other);

  Range& operator[](Quantity quantity) { return ranges.at(static_cast<std::size_t>(quantity)); }
  const Range& operator[](Quantity quantity) const { return ranges.at(static_cast<std::size_t>(quantity)); }
};

/// Its cost grows with the number of node shapes, not of nodes. While one of the cluster's partitions has no nodes,
/// the most of whatever depends on a node's size is kCountless.
[[nodiscard]] Forecast forecast(const Resources& request, const NodePool& pool, const Cluster& cluster,
                                const Partition& partition);

/// Whether the job has any GPU, where that can be told without a forecast.
[[nodiscard]] std::optional<bool> plainly_has_gpus(const Request& request, const Cluster& cluster,
                                                   const Partition& partition);

}  // namespace tollgate
