#include "forecast/demand.h"

#include <algorithm>
#include <optional>

namespace tollgate {
namespace {

constexpr SlurmRelease kLaysOutTasksSince{24, 11};
constexpr SlurmRelease kFillsTasksPerNodeSince{25, 11};
constexpr SlurmRelease kCrowdsTasksSince{26, 5};

std::int64_t count_or(const std::optional<std::int64_t>& count, std::int64_t otherwise = 0) {
  return count && *count > 0 ? std::min(*count, kCountless) : otherwise;
}

void collect_gres(const std::optional<TresList>& list, std::int64_t GresDemand::* field, Demand& demand) {
  if (!list) {
    return;
  }
  for (const TresItem& item : *list) {
    if (item.kind != "gres" || item.count <= 0) {
      continue;
    }
    auto known = std::ranges::find_if(
        demand.gres, [&](const GresDemand& other) { return other.name == item.name && other.type == item.type; });
    GresDemand& resource = known != demand.gres.end() ? *known : demand.gres.emplace_back(item.name, item.type);
    resource.*field = std::min(item.count, kCountless);
  }
}

std::int64_t least_gpus(const Demand& demand) {
  std::int64_t gpus = 0;
  for (const GresDemand& resource : demand.gres) {
    gpus = capped_sum(gpus, resource.is_gpu() ? demand.least_of(resource, demand.min_nodes) : 0);
  }
  return gpus;
}

/// --ntasks-per-gpu gives the tasks from the GPUs, or else the GPUs from the tasks.
void apply_tasks_per_gpu(const Resources& request, Demand& demand) {
  if (demand.tasks_per_gpu == 0) {
    return;
  }
  if (!demand.asks_for_gpus()) {
    if (demand.tasks <= 0) {
      demand.tasks = capped_product(demand.min_nodes, demand.tasks_per_gpu);
    }
    if (demand.tasks >= demand.tasks_per_gpu) {
      demand.gres.push_back({.name = "gpu", .per_job = demand.tasks / demand.tasks_per_gpu});
    }
    return;
  }
  const bool per_socket = std::ranges::any_of(demand.gres, [](const GresDemand& one) { return one.per_socket > 0; });
  const std::int64_t gpus = capped_product(least_gpus(demand), per_socket ? count_or(request.sockets_per_node, 1) : 1);
  demand.tasks = capped_product(gpus, demand.tasks_per_gpu);
}

/// Two counts of one resource settle a third number: --gpus=8 --gpus-per-node=4 means two nodes.
void combine_counts(GresDemand& resource, Demand& demand) {
  if (resource.per_job > 0 && resource.per_node > 0) {
    demand.min_nodes = demand.max_nodes = divide_up(resource.per_job, resource.per_node);
  }
  if (resource.per_task > 0) {
    if (demand.tasks > 0) {
      resource.per_job = capped_product(demand.tasks, resource.per_task);
    } else if (resource.per_job > 0) {
      demand.tasks = divide_up(resource.per_job, resource.per_task);
    }
    if (resource.per_node > 0 && demand.tasks_per_node == 0) {
      demand.tasks_per_node = divide_up(resource.per_node, resource.per_task);
    }
    if (resource.per_socket > 0 && demand.tasks_per_socket == 0) {
      demand.tasks_per_socket = divide_up(resource.per_socket, resource.per_task);
    }
  }
  if (resource.per_job > 0 && demand.max_nodes < kCountless) {
    demand.max_nodes = std::min(demand.max_nodes, resource.per_job);
  }
}

void apply_cpus_per_gpu(const Resources& request, const Cluster& cluster, const Partition& partition, Demand& demand) {
  if (!demand.asks_for_gpus()) {
    return;
  }
  const std::int64_t by_default = request.cpus_per_task ? 0
                                                        : count_or(partition.defaults.def_cpus_per_gpu,
                                                                   count_or(cluster.defaults.def_cpus_per_gpu));
  demand.cpus_per_gpu = count_or(request.cpus_per_gpu);
  if (demand.cpus_per_gpu > 0) {
    demand.min_cpus = std::max(demand.min_cpus, capped_product(least_gpus(demand), demand.cpus_per_gpu));
  } else if (demand.tasks_per_gpu == 0 || demand.lays_out_cpus) {
    demand.cpus_per_gpu = by_default;
  }
  for (const GresDemand& resource : demand.gres) {
    if (resource.is_gpu()) {
      demand.cpus_per_task =
          std::max(demand.cpus_per_task, capped_product(resource.per_task, std::max(demand.cpus_per_gpu, by_default)));
    }
  }
}

MemoryRequest default_memory(const Cluster& cluster, const Partition& partition) {
  for (const JobDefaults* defaults : {&partition.defaults, &cluster.defaults}) {
    if (defaults->def_mem_per_cpu || defaults->def_mem_per_node) {
      return {count_or(defaults->def_mem_per_cpu, count_or(defaults->def_mem_per_node)),
              defaults->def_mem_per_cpu.has_value()};
    }
  }
  return {};
}

/// Gives a node's memory enough CPUs to stay within MaxMemPerCPU. Slurm works the CPUs of a task out afresh, even
/// where that makes them fewer.
void raise_cpus_per_node(std::int64_t cpus, Demand& demand) {
  if (cpus <= demand.min_cpus_per_node) {
    return;
  }
  demand.min_cpus_per_node = cpus;
  demand.min_cpus = std::max(demand.min_cpus, cpus);
  if (demand.tasks_per_node > 0) {
    demand.cpus_per_task = divide_up(cpus, demand.tasks_per_node);
    demand.min_cpus_per_node = capped_product(demand.cpus_per_task, demand.tasks_per_node);
  } else if (demand.lays_out_cpus) {
    return;
  } else if (demand.tasks > 0) {
    demand.cpus_per_task = divide_up(capped_product(cpus, demand.min_nodes), demand.tasks);
    demand.min_cpus = demand.min_cpus_per_node = capped_product(demand.cpus_per_task, demand.tasks) / demand.min_nodes;
  } else {
    demand.cpus_per_task = cpus;
  }
}

/// Slurm meets MaxMemPerCPU by adding CPUs.
void apply_max_memory_per_cpu(Mebibytes limit, const Partition& partition, MemoryRequest& memory, Demand& demand) {
  if (!memory.per_cpu) {
    Mebibytes amount = memory.amount;
    if (amount == 0 && !partition.node_groups.empty()) {
      const NodeShape& shape = partition.node_groups[0].shape;
      amount = shape.memory - shape.mem_spec_limit;
    }
    raise_cpus_per_node(divide_up(amount, limit), demand);
  } else if (memory.amount > limit) {
    const std::int64_t factor = divide_up(memory.amount, limit);
    memory.amount = divide_up(memory.amount, factor);
    demand.cpus_per_task = capped_product(demand.cpus_per_task, factor);
    if (demand.tasks > 0 || demand.tasks_per_node > 0) {
      demand.min_cpus = capped_product(demand.tasks_on(demand.min_nodes), demand.cpus_per_task);
      demand.cpus_withheld = std::max<std::int64_t>(demand.cpus_per_task - demand.min_cpus_per_node, 0);
    } else {
      demand.min_cpus_per_node = demand.cpus_per_task;
    }
  }
}

void apply_memory(const Resources& request, const Cluster& cluster, const Partition& partition, Demand& demand) {
  MemoryRequest memory = request.memory ? *request.memory : default_memory(cluster, partition);
  memory.amount = count_or(memory.amount);
  memory.per_cpu = memory.per_cpu && memory.amount > 0;

  const bool own_limit = partition.defaults.max_mem_per_cpu || partition.defaults.max_mem_per_node;
  if (const Mebibytes limit = count_or((own_limit ? partition.defaults : cluster.defaults).max_mem_per_cpu)) {
    apply_max_memory_per_cpu(limit, partition, memory, demand);
  }

  const Mebibytes per_gpu = count_or(
      request.memory_per_gpu, count_or(partition.defaults.def_mem_per_gpu, count_or(cluster.defaults.def_mem_per_gpu)));
  if (!request.memory && per_gpu > 0 && demand.asks_for_gpus()) {
    demand.memory_basis = MemoryBasis::per_gpu;
    demand.memory = per_gpu;
  } else if (memory.amount > 0) {
    demand.memory_basis = memory.per_cpu ? MemoryBasis::per_cpu : MemoryBasis::per_node;
    demand.memory = memory.amount;
  }
}

void apply_cpu_floors(const Resources& request, Demand& demand) {
  const std::int64_t tasks = demand.tasks_on(demand.min_nodes);
  demand.min_cpus = count_or(request.min_cpus);
  demand.min_cpus_per_node = std::max(count_or(request.min_cpus_per_node), demand.cpus_per_task);
  if (demand.overcommit) {
    demand.min_cpus = std::max(demand.min_cpus, demand.min_nodes);
    if (demand.min_cpus == demand.min_nodes) {
      for (const auto& factor : {request.sockets_per_node, request.cores_per_socket, request.threads_per_core}) {
        demand.min_cpus = capped_product(demand.min_cpus, count_or(factor, 1));
      }
    }
    return;
  }
  if (tasks > demand.min_cpus) {
    demand.min_cpus = capped_product(tasks, demand.cpus_per_task);
  }
  if (tasks > 1) {
    demand.min_cpus_per_node =
        std::max(demand.min_cpus_per_node, capped_product(demand.tasks_per_node, demand.cpus_per_task));
  }
}

void apply_feature_counts(const Resources& request, Demand& demand) {
  std::int64_t least = kCountless;
  for (const Request::Text* text : {&request.constraints, &request.preferred_features}) {
    std::string_view rest = *text ? std::string_view(**text) : "";
    std::int64_t largest = 0;
    for (std::size_t star = 0; (star = rest.find('*')) != std::string_view::npos;) {
      rest.remove_prefix(star + 1);
      const std::int64_t count = count_or(parse_integer(trim(rest.substr(0, rest.find_first_of("&,|)]*")))));
      ++demand.feature_counts;
      demand.counted_nodes = capped_sum(demand.counted_nodes, count);
      largest = std::max(largest, count);
    }
    if (*text || text == &request.constraints) {
      least = std::min(least, largest);
    }
  }
  demand.min_nodes = std::max(demand.min_nodes, std::min(least, count_or(demand.tasks, kCountless)));
}

/// The most tasks that Slurm counts on one node while it picks the nodes.
std::int64_t most_bound_tasks(const Demand& demand) {
  if (demand.tasks_per_node > 0) {
    return demand.tasks_per_node;
  }
  if (demand.tasks == 0 || demand.tasks_per_socket > 0 || demand.tasks_per_core > 0) {
    return kCountless;
  }
  const bool is_fixed = demand.min_nodes == demand.max_nodes;
  if (demand.tasks_per_gpu > 0) {
    return is_fixed ? divide_up(demand.tasks, demand.min_nodes) : demand.tasks;
  }
  if (demand.max_nodes == 1) {
    return demand.tasks;
  }
  return demand.tasks == 1 || (is_fixed && demand.tasks == demand.min_nodes) ? 1 : kCountless;
}

/// Slurm overlooks --overcommit for a job with resources for each task, as --cpus-per-task is from 23.11. It does so
/// for one with CPUs for each GPU too, unless --gpus and --cpus-per-gpu cut a node's CPUs down first.
std::int64_t most_overcommitted_slots(const Resources& request, const Demand& demand) {
  if (!demand.overcommit) {
    return 0;
  }
  const bool is_cut_down = request.cpus_per_gpu > 1 && demand.min_cpus_per_node == 1 &&
                           std::ranges::all_of(demand.gres, [](const GresDemand& one) { return one.per_job > 0; });
  const bool overlooked = request.tres_per_task || (demand.cpus_per_gpu > 0 && !is_cut_down);
  if (!overlooked) {
    // Under --ntasks-per-core it may also give a core for each socket and core that the job asked a node to have.
    return demand.tasks_per_core > 0 && demand.min_cpus > demand.min_nodes ? demand.min_cpus : 0;
  }
  const std::int64_t floor = std::max(demand.min_cpus, demand.min_cpus_per_node);
  return std::max(
      {demand.tasks, demand.tasks_per_node, demand.tasks_per_socket, divide_up(floor, demand.cpus_per_task)});
}

bool miscounts_tasks(const Demand& demand, AllocationUnit unit, const Partition& partition) {
  if (demand.tasks_per_node == 0 || demand.gres.empty()) {
    return false;
  }
  const auto has_threads = [](const NodeGroup& group) { return group.shape.threads_per_core > 1; };
  return demand.cpus_per_gpu > 0 || demand.bound_tasks > 0 || demand.tasks_per_core > 1 || demand.overcommit ||
         demand.cpus_withheld > 0 || demand.fills_tasks_per_node || unit == AllocationUnit::socket ||
         std::ranges::any_of(partition.node_groups, has_threads);
}

}  // namespace

bool Demand::asks_for_gpus() const { return std::ranges::any_of(gres, &GresDemand::is_gpu); }

std::int64_t Demand::tasks_on(std::int64_t nodes) const {
  return tasks > 0 ? tasks : capped_product(nodes, std::max<std::int64_t>(tasks_per_node, 1));
}

std::int64_t Demand::slots_on(std::int64_t nodes) const {
  // The CPUs that come with GPUs go where the GPUs go, so they are no part of this.
  const std::int64_t floor = cpus_per_gpu > 0 ? capped_product(tasks_on(nodes), cpus_per_task) : min_cpus;
  const std::int64_t reckoned = std::max(floor, capped_product(nodes, min_cpus_per_node)) / cpus_per_task;
  if (overcommit) {
    return nodes;
  }
  if (tasks_per_node > 0 && (fills_tasks_per_node || (lays_out_cpus && cpus_per_task > 1 && tasks != 1))) {
    return capped_product(nodes, tasks_per_node);
  }
  return std::max(nodes, lays_out_cpus || (tasks == 0 && tasks_per_node == 0) ? reckoned : tasks_on(nodes));
}

std::int64_t Demand::least_of(const GresDemand& resource, std::int64_t nodes) const {
  // Every node gives some, even where that makes more than the job asked for.
  return std::max(
      {resource.per_job, capped_product(nodes, resource.floor()), capped_product(tasks_on(nodes), resource.per_task)});
}

std::int64_t Demand::least_cpus_for(std::int64_t gpus, std::int64_t nodes) const {
  if (cpus_per_gpu == 0) {
    return 0;
  }
  // Of several types, Slurm looks only at the one that needs fewest CPUs.
  const bool by_one_type =
      (tasks > 0 || tasks_per_node > 0 || overcommit) && std::ranges::count_if(gres, &GresDemand::is_gpu) > 1;
  for (const GresDemand& resource : gres) {
    if (resource.is_gpu() && places_tasks && resource.per_node == 0) {
      return 0;
    }
    if (resource.is_gpu() && by_one_type) {
      gpus = std::min(gpus, capped_product(nodes, resource.floor()));
    }
  }
  return capped_product(gpus, cpus_per_gpu);
}

Demand resolve_demand(const Resources& request, std::int64_t listed_nodes, const Cluster& cluster,
                      const Partition& partition) {
  Demand demand;
  demand.lays_out_cpus = cluster.release < kLaysOutTasksSince;
  demand.deals_in_planes = demand.lays_out_cpus && request.plane_size > 1;
  demand.fills_tasks_per_node = cluster.release >= kFillsTasksPerNodeSince;
  demand.min_nodes = count_or(request.min_nodes, std::max<std::int64_t>(listed_nodes, 1));
  demand.max_nodes = count_or(request.max_nodes, kCountless);
  demand.tasks = count_or(request.tasks);
  demand.tasks_per_node = count_or(request.tasks_per_node);
  demand.tasks_per_socket = count_or(request.tasks_per_socket);
  demand.tasks_per_core = count_or(request.tasks_per_core, cluster.one_task_per_core ? 1 : 0);
  demand.tasks_per_gpu = count_or(request.tasks_per_gpu);
  demand.threads_per_core = count_or(request.threads_per_core);
  demand.cpus_per_task = count_or(request.cpus_per_task, 1);
  demand.overcommit = request.overcommit;
  demand.places_tasks = request.arbitrary_layout;
  demand.whole_nodes = takes_whole_nodes(request, cluster, partition);
  if (request.spread && demand.max_nodes == kCountless && (demand.tasks > 0 || demand.tasks_per_node > 0)) {
    demand.max_nodes = demand.tasks_on(demand.min_nodes);
  }
  demand.aims_for_max_nodes = demand.max_nodes < kCountless && (!request.use_min_nodes || request.lists_node_counts);

  collect_gres(request.tres_per_job, &GresDemand::per_job, demand);
  collect_gres(request.tres_per_node, &GresDemand::per_node, demand);
  collect_gres(request.tres_per_socket, &GresDemand::per_socket, demand);
  collect_gres(request.tres_per_task, &GresDemand::per_task, demand);
  apply_cpu_floors(request, demand);
  apply_tasks_per_gpu(request, demand);
  for (GresDemand& resource : demand.gres) {
    combine_counts(resource, demand);
  }
  demand.bound_tasks = request.binds_gres && !demand.gres.empty() ? most_bound_tasks(demand) : 0;
  // A node that gets no task may be given back, whatever the partition's MinNodes, to which Slurm has raised a stored
  // job's count.
  demand.partition_min_nodes = std::max(partition.min_nodes, demand.min_nodes);
  demand.min_nodes = std::min(demand.partition_min_nodes, count_or(demand.tasks, kCountless));
  apply_feature_counts(request, demand);
  apply_memory(request, cluster, partition, demand);
  apply_cpus_per_gpu(request, cluster, partition, demand);
  demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, demand.cpus_per_task);
  // Where the CPUs come with GPUs, Slurm runs the tasks on too few nodes rather than not at all.
  if (cluster.release >= kCrowdsTasksSince && demand.cpus_per_gpu > 0 &&
      demand.tasks > capped_product(demand.max_nodes, demand.tasks_per_node)) {
    demand.tasks_per_node = 0;
  }
  if (demand.tasks > 0 && demand.tasks_per_node > 0) {
    demand.min_nodes = std::max(demand.min_nodes, divide_up(demand.tasks, demand.tasks_per_node));
  }
  demand.overcommitted_slots = most_overcommitted_slots(request, demand);
  const AllocationUnit unit = cluster.select_type_in(partition).unit;
  demand.miscounts_tasks = miscounts_tasks(demand, unit, partition);
  // Elsewhere Slurm takes the cores of such a node away, and then finds none for its GPUs.
  demand.keeps_idle_nodes = unit == AllocationUnit::cpu || request.plane_size || demand.whole_nodes;
  return demand;
}

}  // namespace tollgate
