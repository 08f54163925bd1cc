#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "forecast/bounds.h"
#include "forecast/resources.h"
#include "model/cluster.h"

namespace tollgate {

/// All that a request says of one generic resource and type. A count of 0 is unset.
struct GresDemand {
  std::string_view name;
  std::string_view type;
  std::int64_t per_job = 0;
  std::int64_t per_node = 0;
  std::int64_t per_socket = 0;
  std::int64_t per_task = 0;

  [[nodiscard]] bool is_gpu() const { return name == "gpu"; }
  /// The least that Slurm takes a node for.
  [[nodiscard]] std::int64_t floor() const { return std::max({per_node, per_socket, per_task, std::int64_t{1}}); }
};

enum class MemoryBasis : std::uint8_t { whole_node, per_node, per_cpu, per_gpu };

/// A request as the scheduler sees it: with the defaults and with all that the controller derives after the hook.
/// A count of 0 is unset. It borrows text from its Resources.
struct Demand {
  std::int64_t min_nodes = 1;
  std::int64_t max_nodes = kCountless;
  /// The partition's MinNodes, which is more than `min_nodes` only for a job with fewer tasks.
  std::int64_t partition_min_nodes = 0;
  /// How many counts, as in `a*2`, the constraint has, and their sum. Slurm picks nodes for each by itself.
  std::int64_t feature_counts = 0;
  std::int64_t counted_nodes = 0;
  /// Slurm takes up to `max_nodes` nodes even where fewer would do.
  bool aims_for_max_nodes = false;
  /// Slurm may add a node for its GPUs or CPUs alone, and keep it though no task is left for it.
  bool keeps_idle_nodes = false;
  /// --distribution=arbitrary. A listed node counts only the CPUs of its tasks, and gets no more for its GPUs.
  bool places_tasks = false;

  std::int64_t tasks = 0;
  std::int64_t tasks_per_node = 0;
  std::int64_t tasks_per_socket = 0;
  std::int64_t tasks_per_core = 0;
  std::int64_t tasks_per_gpu = 0;
  std::int64_t threads_per_core = 0;
  bool overcommit = false;
  /// How many tasks on one node may get their CPUs in spite of --overcommit.
  std::int64_t overcommitted_slots = 0;

  std::int64_t cpus_per_task = 1;
  /// Slurm adds nodes until they have this many CPUs free between them, each at least `min_cpus_per_node`.
  std::int64_t min_cpus = 1;
  std::int64_t min_cpus_per_node = 1;
  /// Where MaxMemPerCPU has raised `cpus_per_task`, a node's first task may get so many fewer.
  std::int64_t cpus_withheld = 0;
  std::int64_t cpus_per_gpu = 0;
  bool whole_nodes = false;

  MemoryBasis memory_basis = MemoryBasis::whole_node;
  Mebibytes memory = 0;

  std::vector<GresDemand> gres;
  /// Under enforce-binding each node gives CPUs for up to so many tasks, however few it is then to run, and a core on
  /// each socket.
  std::int64_t bound_tasks = 0;
  /// Slurm counts a node's tasks back from its cores, up to `tasks_per_node`, and gives each its resources. It finds
  /// too many unless each core is one CPU of one task.
  bool miscounts_tasks = false;

  /// Before 24.11 Slurm hands out the CPUs that it reckoned with, whatever the number of tasks.
  bool lays_out_cpus = false;
  /// Dealing tasks out in planes, those releases may leave a node fewer CPUs than its floor, and another more.
  bool deals_in_planes = false;
  /// From 25.11 each node gets CPUs for `tasks_per_node` tasks, even if the job has fewer.
  bool fills_tasks_per_node = false;

  [[nodiscard]] bool asks_for_gpus() const;
  /// The job's tasks on so many nodes: one a node if it gives no count.
  [[nodiscard]] std::int64_t tasks_on(std::int64_t nodes) const;
  /// How many times Slurm hands out `cpus_per_task` CPUs on so many nodes.
  [[nodiscard]] std::int64_t slots_on(std::int64_t nodes) const;
  /// The least that the job holds of a resource on so many nodes.
  [[nodiscard]] std::int64_t least_of(const GresDemand& resource, std::int64_t nodes) const;
  /// The fewest CPUs that come with so many GPUs on so many nodes.
  [[nodiscard]] std::int64_t least_cpus_for(std::int64_t gpus, std::int64_t nodes) const;
};

/// `job` is a Request or its Resources.
template <typename Job>
[[nodiscard]] bool takes_whole_nodes(const Job& job, const Cluster& cluster, const Partition& partition) {
  return job.sharing == Sharing::exclusive || job.reboot || partition.exclusive ||
         cluster.allocation_unit == AllocationUnit::node ||
         (cluster.allow_spec_resources_usage && (job.spec_cores || job.spec_threads));
}

/// `listed_nodes` is the number of distinct names in the request's --nodelist.
[[nodiscard]] Demand resolve_demand(const Resources& request, std::int64_t listed_nodes, const Cluster& cluster,
                                    const Partition& partition);

}  // namespace tollgate
