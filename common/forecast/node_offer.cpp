#include "forecast/node_offer.h"

#include <algorithm>

namespace tollgate {
namespace {

void count_cores(const Resources& request, const Demand& demand, const Cluster& cluster, NodeOffer& offer) {
  const NodeShape& shape = *offer.shape;
  const std::int64_t all_cores = std::max<std::int64_t>(shape.sockets * shape.cores_per_socket, 1);
  offer.cpus_per_core = std::max<std::int64_t>(shape.cpus / all_cores, 1);
  offer.cores = std::min(all_cores, shape.cpus) - shape.core_spec_count;
  const std::int64_t usual = offer.cores * offer.cpus_per_core;
  offer.whole_cpus = {usual, usual};
  offer.sets_own_spec = cluster.allow_spec_resources_usage && (request.spec_cores || request.spec_threads);
  if (offer.sets_own_spec) {
    // The job's own count replaces the node's, though Slurm still bills by the node's.
    offer.cores = all_cores - std::clamp<std::int64_t>(request.spec_cores.value_or(0), 0, all_cores);
    const std::int64_t own = offer.cores * offer.cpus_per_core;
    const std::int64_t threads = std::clamp<std::int64_t>(request.spec_threads.value_or(0), 0, own);
    offer.whole_cpus = {std::min(usual, own - divide_up(threads, offer.cpus_per_core) * offer.cpus_per_core),
                        std::max(usual, own)};
  }

  offer.working_per_core = offer.memory_cpus_per_core = offer.cpus_per_core;
  if (demand.threads_per_core > 0) {
    offer.working_per_core = std::min(offer.working_per_core, demand.threads_per_core);
    if (offer.unit != AllocationUnit::cpu || demand.whole_nodes) {
      offer.memory_cpus_per_core = offer.working_per_core;
    }
  }
  offer.may_round_to_cores = demand.cpus_per_gpu > 0 || demand.bound_tasks > 0;
  offer.cpus_per_slot = {demand.cpus_per_task, demand.cpus_per_task};
  if (demand.tasks_per_core > 0 && !(cluster.one_task_per_core && demand.cpus_per_gpu > 0)) {
    offer.working_per_core =
        std::min(offer.working_per_core, capped_product(demand.tasks_per_core, demand.cpus_per_task));
  }
  if (demand.tasks_per_core == 1 && offer.unit != AllocationUnit::cpu) {
    offer.cpus_per_slot.most = divide_up(demand.cpus_per_task, offer.working_per_core) * offer.working_per_core;
    offer.cpus_per_slot.least = demand.cpus_per_gpu > 0 ? demand.cpus_per_task : offer.cpus_per_slot.most;
  }
}

/// False if the node's memory rules the job out.
bool limit_by_memory(const Demand& demand, bool allocates_memory, NodeOffer& offer) {
  const NodeShape& shape = *offer.shape;
  offer.memory = shape.memory - shape.mem_spec_limit;
  if (demand.memory_basis == MemoryBasis::per_cpu && allocates_memory) {
    const std::int64_t cpus = offer.memory / demand.memory;
    if (demand.whole_nodes) {
      return offer.sets_own_spec || offer.cores * offer.memory_cpus_per_core <= cpus;
    }
    const bool by_core = offer.unit != AllocationUnit::cpu;
    offer.most_working =
        std::min(offer.most_working, by_core ? cpus / offer.memory_cpus_per_core * offer.working_per_core : cpus);
  }
  return demand.memory <= (allocates_memory ? offer.memory : kCountless);
}

/// False if the node lacks a resource.
bool limit_by_gres(const Demand& demand, NodeOffer& offer) {
  for (const GresDemand& resource : demand.gres) {
    std::int64_t count = gres_on(*offer.shape, resource.name, resource.type);
    if (count < resource.floor()) {
      return false;
    }
    if (resource.per_node > 0) {
      count = resource.per_node;
    }
    if (resource.per_task > 0) {
      offer.most_slots = std::min(offer.most_slots, count / resource.per_task);
    }
    if (resource.is_gpu() && demand.tasks_per_gpu > 0 && !demand.lays_out_cpus && demand.gres.size() == 1) {
      offer.most_slots = std::min(offer.most_slots, capped_product(count, demand.tasks_per_gpu));
    }
    if (resource.is_gpu() && capped_product(std::max<std::int64_t>(resource.per_node, 1), demand.cpus_per_gpu) >
                                 offer.cores * offer.cpus_per_core) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::int64_t gres_on(const NodeShape& shape, std::string_view name, std::string_view type) {
  std::int64_t count = 0;
  for (const TresItem& item : shape.gres) {
    if (item.name == name && (type.empty() || item.type == type)) {
      count = capped_sum(count, item.count);
    }
  }
  return count;
}

Bounds NodeOffer::held(Bounds working) const {
  if (unit == AllocationUnit::cpu) {
    return {working.least, may_round_to_cores ? divide_up(working.most, cpus_per_core) * cpus_per_core : working.most};
  }
  Bounds used{divide_up(working.least, working_per_core), divide_up(working.most, working_per_core)};
  if (unit == AllocationUnit::socket) {
    // Slurm may deal a job's cores out over all the sockets.
    const std::int64_t size = shape->cores_per_socket;
    used = {shape->core_spec_count == 0 ? divide_up(used.least, size) * size : used.least,
            std::min(used.most, shape->sockets) * size};
  }
  return used * cpus_per_core;
}

std::optional<NodeOffer> offer_of(const NodeShape& shape, const Resources& request, const Demand& demand,
                                  const Cluster& cluster, const Partition& partition) {
  const auto [unit, allocates_memory] = cluster.select_type_in(partition);
  NodeOffer offer{.shape = &shape, .unit = unit};
  if (request.sockets_per_node > shape.sockets || request.cores_per_socket > shape.cores_per_socket ||
      request.threads_per_core > shape.threads_per_core) {
    return std::nullopt;
  }
  count_cores(request, demand, cluster, offer);
  offer.most_working = offer.cores * offer.working_per_core;
  // The CPUs that GPUs bring to an overcommitted job are not held against MaxCPUsPerNode.
  const bool is_fenced = !demand.whole_nodes && (demand.overcommitted_slots == 0 || demand.cpus_per_gpu == 0);
  if (partition.max_cpus_per_node && is_fenced) {
    const std::int64_t tasks = std::max<std::int64_t>(demand.overcommit ? 1 : demand.tasks_per_node, 1);
    if (capped_product(tasks, demand.cpus_per_task) > *partition.max_cpus_per_node) {
      return std::nullopt;
    }
    // Slurm lets --mincpus past MaxCPUsPerNode.
    offer.most_working = std::min(offer.most_working, std::max(*partition.max_cpus_per_node, demand.min_cpus_per_node));
  }
  if (!limit_by_memory(demand, allocates_memory, offer)) {
    return std::nullopt;
  }

  // Older releases also hand out the CPUs that are left over after the last whole task.
  const bool uses_leftovers = demand.lays_out_cpus && demand.tasks_per_node == 0 &&
                              (demand.memory_basis != MemoryBasis::per_cpu || !allocates_memory);
  offer.most_slots =
      uses_leftovers ? divide_up(offer.most_working, demand.cpus_per_task) : offer.most_working / demand.cpus_per_task;
  // Where CPUs come with GPUs, Slurm picks nodes by the GPUs and lets the tasks exceed --ntasks-per-socket.
  if (demand.tasks_per_socket > 0 && !demand.overcommit && demand.cpus_per_gpu == 0) {
    const std::int64_t floor = demand.lays_out_cpus ? divide_up(demand.min_cpus_per_node, demand.cpus_per_task) : 0;
    offer.most_slots =
        std::min(offer.most_slots, std::max(floor, capped_product(demand.tasks_per_socket, shape.sockets)));
  }
  if (!limit_by_gres(demand, offer) || offer.most_working < demand.min_cpus_per_node ||
      (!demand.overcommit && offer.most_slots < demand.tasks_per_node)) {
    return std::nullopt;
  }
  return offer;
}

}  // namespace tollgate
