#include "forecast/list_defaults.h"

#include <algorithm>

#include "model/defaults.h"

namespace tollgate {
namespace {

JobDefaults defaults_in_effect(const Cluster& cluster, const Partition& partition) {
  const JobDefaults& own = partition.defaults;
  const JobDefaults& memory = own.def_mem_per_cpu || own.def_mem_per_node ? own : cluster.defaults;
  const JobDefaults& maximum = own.max_mem_per_cpu || own.max_mem_per_node ? own : cluster.defaults;
  return {.def_mem_per_cpu = memory.def_mem_per_cpu,
          .def_mem_per_node = memory.def_mem_per_node,
          .def_mem_per_gpu = own.def_mem_per_gpu ? own.def_mem_per_gpu : cluster.defaults.def_mem_per_gpu,
          .def_cpus_per_gpu = own.def_cpus_per_gpu ? own.def_cpus_per_gpu : cluster.defaults.def_cpus_per_gpu,
          .max_mem_per_cpu = maximum.max_mem_per_cpu,
          .max_mem_per_node = maximum.max_mem_per_node};
}

void add_distinct(std::vector<JobDefaults>& all, const JobDefaults& one) {
  if (std::ranges::find(all, one) == all.end()) {
    all.push_back(one);
  }
}

bool names_gpus(const Resources& request) {
  bool has_gpus = request.tasks_per_gpu.has_value();
  for_each_tres_item(request, [&](const TresItem& item) { has_gpus = has_gpus || item.is_gpu(); });
  return has_gpus;
}

}  // namespace

std::vector<JobDefaults> listed_defaults(const Resources& request, const Cluster& cluster) {
  std::vector<JobDefaults> listed;
  if (!request.partition && !request.reservation) {
    return listed;
  }
  for (const std::string& name : effective_partitions(request, cluster)) {
    if (const Partition* partition = cluster.find_partition(name)) {
      add_distinct(listed, defaults_in_effect(cluster, *partition));
    }
  }
  return listed;
}

bool may_lose_memory(const Resources& request, const std::vector<JobDefaults>& listed, const Cluster& cluster,
                     const Partition& partition) {
  const auto is_per_gpu = [](const JobDefaults& defaults) { return defaults.def_mem_per_gpu.has_value(); };
  return !request.memory && !request.memory_per_gpu && std::ranges::any_of(listed, is_per_gpu) &&
         !is_per_gpu(defaults_in_effect(cluster, partition)) && names_gpus(request);
}

std::vector<JobDefaults> leftover_defaults(const Resources& request, const std::vector<JobDefaults>& listed,
                                           const Cluster& cluster, const Partition& partition) {
  if (listed.size() < 2) {
    return {};
  }
  const bool has_gpus = names_gpus(request);
  const JobDefaults own = defaults_in_effect(cluster, partition);
  std::vector<JobDefaults> all{own};
  for (const JobDefaults& other : listed) {
    JobDefaults mixed = own;
    mixed.max_mem_per_cpu = other.max_mem_per_cpu;
    mixed.max_mem_per_node = other.max_mem_per_node;
    if (!request.memory) {
      mixed.def_mem_per_cpu = other.def_mem_per_cpu;
      mixed.def_mem_per_node = other.def_mem_per_node;
    }
    add_distinct(all, mixed);
    if (has_gpus && other.def_cpus_per_gpu > own.def_cpus_per_gpu) {
      mixed.def_cpus_per_gpu = other.def_cpus_per_gpu;
      add_distinct(all, mixed);
    }
  }
  all.erase(all.begin());
  return all;
}

}  // namespace tollgate
