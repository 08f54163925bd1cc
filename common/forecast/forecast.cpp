#include "forecast/forecast.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "core/work.h"
#include "forecast/list_defaults.h"
#include "forecast/placement.h"
#include "model/run.h"

namespace tollgate {
namespace {

/// Compared unreduced, which costs far less than a Fraction. With nothing to divide by it is 0.
struct Quotient {
  std::int64_t dividend = 0;
  std::int64_t divisor = 1;

  Quotient(std::int64_t above, std::int64_t below)
      : dividend(below == 0 ? 0 : above), divisor(below == 0 ? 1 : below) {}
  bool operator<(const Quotient& other) const {
    return Fraction::Integer{dividend} * other.divisor < Fraction::Integer{other.dividend} * divisor;
  }
  [[nodiscard]] Fraction exact() const {
    return dividend % divisor == 0 ? Fraction(dividend / divisor) : Fraction(dividend, divisor);
  }
};

/// The bounds of one ratio over several holdings.
struct QuotientBounds {
  Quotient least{kCountless, 1};
  Quotient most{0, 1};

  void include(Bounds above, Bounds below) {
    least = std::min(least, Quotient(above.least, below.least == 0 ? 0 : below.most));
    most = std::max(most, Quotient(above.most, below.most == 0 ? 0 : std::max<std::int64_t>(below.least, 1)));
  }
};

Range range_of(Bounds bounds) { return {bounds.least, bounds.most}; }

/// A ratio of totals is extreme on the fewest or the most nodes, and lies between the ratios on single nodes.
Range ratio_range(const Placement& placement, const AllocationBounds& on_fewest, const AllocationBounds& on_most,
                  Bounds AllocationBounds::* above, Bounds AllocationBounds::* below) {
  QuotientBounds ratio;
  ratio.include(on_fewest.*above, on_fewest.*below);
  ratio.include(on_most.*above, on_most.*below);
  QuotientBounds on_one;
  bool each_has_some = !placement.has_idle_node(placement.nodes().most);
  for (const Candidate& candidate : placement.candidates()) {
    on_one.include(candidate.each.*above, candidate.each.*below);
    each_has_some = each_has_some && (candidate.each.*below).least > 0;
  }
  if (each_has_some) {
    ratio.least = std::max(ratio.least, on_one.least);
    ratio.most = std::max(ratio.least, std::min(ratio.most, on_one.most));
  }
  return {ratio.least.exact(), ratio.most.exact()};
}

Range memory_per_counted_cpu(const Demand& demand, const Placement& placement) {
  QuotientBounds ratio;
  for (const Candidate& candidate : placement.candidates()) {
    const NodeOffer& offer = candidate.offer;
    ratio.include(Bounds{demand.memory, demand.memory} * offer.memory_cpus_per_core,
                  {offer.cpus_per_core,
                   offer.may_skimp_on_memory() ? offer.whole_cpus.most * offer.cpus_per_core : offer.cpus_per_core});
  }
  return {ratio.least.exact(), ratio.most.exact()};
}

Names gpu_types_of(const Demand& demand, const Placement& placement) {
  Names types;
  bool any_type = demand.whole_nodes;
  for (const GresDemand& resource : demand.gres) {
    if (resource.is_gpu() && resource.type.empty()) {
      any_type = true;
    } else if (resource.is_gpu()) {
      add_once(types, resource.type);
    }
  }
  for (const Candidate& candidate : placement.candidates()) {
    for (const TresItem& item : candidate.offer.shape->gres) {
      if (any_type && item.is_gpu() && !item.type.empty()) {
        add_once(types, item.type);
      }
    }
  }
  std::ranges::sort(types);
  return types;
}

Forecast summarise(const Demand& demand, Placement& placement) {
  const Bounds nodes = placement.nodes();
  const AllocationBounds on_fewest = placement.total_on(nodes.least);
  const AllocationBounds on_most = nodes.most == nodes.least ? on_fewest : placement.total_on(nodes.most);
  const AllocationBounds largest = placement.largest();
  const auto total = [&](Bounds AllocationBounds::* part) {
    return range_of({(on_fewest.*part).least, (on_most.*part).most});
  };
  const auto ratio = [&](Bounds AllocationBounds::* above, Bounds AllocationBounds::* below) {
    return ratio_range(placement, on_fewest, on_most, above, below);
  };

  Forecast result{.whole_nodes = demand.whole_nodes, .gpu_types = gpu_types_of(demand, placement)};
  result[Quantity::nodes] = range_of(nodes);
  result[Quantity::tasks] = range_of({demand.tasks_on(nodes.least), demand.tasks_on(nodes.most)});
  result[Quantity::cpus] = total(&AllocationBounds::cpus);
  result[Quantity::gpus] = total(&AllocationBounds::gpus);
  result[Quantity::memory] = total(&AllocationBounds::memory);
  result[Quantity::cpus_per_node] = range_of(largest.cpus);
  result[Quantity::gpus_per_node] = range_of(largest.gpus);
  result[Quantity::memory_per_node] = range_of(largest.memory);
  result[Quantity::memory_per_cpu] = demand.memory_basis == MemoryBasis::per_cpu
                                         ? memory_per_counted_cpu(demand, placement)
                                         : ratio(&AllocationBounds::memory, &AllocationBounds::cpus);
  if (on_most.gpus.most > 0) {
    result[Quantity::cpus_per_gpu] = ratio(&AllocationBounds::cpus, &AllocationBounds::gpus);
    result[Quantity::memory_per_gpu] = demand.memory_basis == MemoryBasis::per_gpu
                                           ? range_of({demand.memory, demand.memory})
                                           : ratio(&AllocationBounds::memory, &AllocationBounds::gpus);
  }
  return result;
}

/// The request's own figures, spread evenly over as few of the partition's largest nodes as its totals need.
Forecast as_asked(const Demand& demand, const Partition& partition) {
  std::int64_t node_cpus = 0;
  std::int64_t node_gpus = 0;
  Mebibytes node_memory = 0;
  for (const NodeGroup& group : partition.node_groups) {
    node_cpus = std::max(node_cpus, group.shape.cpus);
    node_gpus = std::max(node_gpus, gres_on(group.shape, "gpu", ""));
    node_memory = std::max(node_memory, group.shape.memory - group.shape.mem_spec_limit);
  }
  std::int64_t needed = 1;
  if (node_cpus >= demand.cpus_per_task) {
    needed = divide_up(demand.slots_on(1), node_cpus / demand.cpus_per_task);
  }
  for (const GresDemand& resource : demand.gres) {
    if (resource.is_gpu() && node_gpus > 0) {
      needed = std::max(needed, divide_up(resource.per_job, node_gpus));
    }
  }
  const bool spreads = demand.tasks > 0 || !demand.gres.empty();
  const std::int64_t nodes = std::max(demand.min_nodes, spreads ? std::min(needed, demand.max_nodes) : 1);

  Forecast result{.fits = false, .whole_nodes = demand.whole_nodes};
  std::int64_t gpus = 0;
  for (const GresDemand& resource : demand.gres) {
    if (resource.is_gpu()) {
      gpus = capped_sum(gpus, demand.least_of(resource, nodes));
      if (!resource.type.empty()) {
        add_once(result.gpu_types, resource.type);
      }
    }
  }
  const auto cpus_for = [&](std::int64_t slots, std::int64_t gpu_count) {
    return std::max(capped_product(slots, demand.cpus_per_task), capped_product(gpu_count, demand.cpus_per_gpu));
  };
  const auto memory_of = [&](std::int64_t node_count, std::int64_t cpu_count, std::int64_t gpu_count) {
    const MemoryBasis basis = demand.memory_basis;
    return capped_product(basis == MemoryBasis::whole_node ? node_memory : demand.memory,
                          basis == MemoryBasis::per_cpu   ? cpu_count
                          : basis == MemoryBasis::per_gpu ? gpu_count
                                                          : node_count);
  };
  const std::int64_t cpus = cpus_for(demand.slots_on(nodes), gpus);
  const std::int64_t gpus_per_node = divide_up(gpus, nodes);
  const std::int64_t cpus_per_node =
      cpus_for(std::max(divide_up(demand.slots_on(nodes), nodes), demand.tasks_per_node), gpus_per_node);
  const Mebibytes memory = memory_of(nodes, cpus, gpus);
  const auto set = [&](Quantity quantity, const Fraction& value) { result[quantity] = {value, value}; };
  set(Quantity::nodes, nodes);
  set(Quantity::tasks, demand.tasks_on(nodes));
  set(Quantity::cpus, cpus);
  set(Quantity::cpus_per_node, cpus_per_node);
  set(Quantity::cpus_per_gpu, Quotient(cpus, gpus).exact());
  set(Quantity::gpus, gpus);
  set(Quantity::gpus_per_node, gpus_per_node);
  set(Quantity::memory, memory);
  set(Quantity::memory_per_node, memory_of(1, cpus_per_node, gpus_per_node));
  set(Quantity::memory_per_cpu, Quotient(memory, cpus).exact());
  set(Quantity::memory_per_gpu, Quotient(memory, gpus).exact());
  return result;
}

bool awaits_nodes(const Cluster& cluster, const Partition& partition) {
  return partition.node_groups.empty() && cluster.find_partition(partition.name) != nullptr;
}

/// The nodes that will join may be so small that each holds one task or GPU.
std::int64_t most_unknown_nodes(const Demand& demand) {
  std::int64_t nodes = std::max(demand.tasks, divide_up(demand.min_cpus, demand.min_cpus_per_node));
  for (const GresDemand& resource : demand.gres) {
    nodes = std::max(nodes, divide_up(resource.per_job, resource.floor()));
  }
  nodes = demand.aims_for_max_nodes ? demand.max_nodes : std::min(nodes, demand.max_nodes);
  return std::max(nodes, demand.partition_min_nodes);
}

/// They may also be of any size, and have any type of GPU that Slurm tracks.
Forecast on_unknown_nodes(const Demand& demand, const Cluster& cluster, const Partition& partition) {
  using enum Quantity;
  Forecast result = as_asked(demand, partition);
  Demand spread = demand;
  spread.min_nodes = most_unknown_nodes(demand);
  result.take_in(as_asked(spread, partition));

  const auto lacks_type = [](const GresDemand& one) { return one.is_gpu() && one.type.empty(); };
  if (demand.whole_nodes || std::ranges::any_of(demand.gres, lacks_type)) {
    for (const std::string& tres : cluster.tracked_tres) {
      if (tres.starts_with(kTypedGpuTres)) {
        add_once(result.gpu_types, tres.substr(kTypedGpuTres.size()));
      }
    }
  }

  const auto follows_sockets = [](const GresDemand& one) { return one.is_gpu() && one.per_socket > 0; };
  const bool takes_all_memory = demand.memory_basis == MemoryBasis::whole_node;
  const bool open_gpus = demand.whole_nodes || std::ranges::any_of(demand.gres, follows_sockets);
  const bool open_cpus = demand.whole_nodes || demand.bound_tasks == kCountless ||
                         cluster.select_type_in(partition).unit == AllocationUnit::socket ||
                         (open_gpus && demand.cpus_per_gpu > 0) ||
                         (takes_all_memory && (partition.defaults.max_mem_per_cpu || cluster.defaults.max_mem_per_cpu));
  const bool open_memory = takes_all_memory || (open_cpus && demand.memory_basis == MemoryBasis::per_cpu) ||
                           (open_gpus && demand.memory_basis == MemoryBasis::per_gpu);
  const bool has_gpus = open_gpus || demand.asks_for_gpus();
  const auto open_up = [&](bool is_open, Quantity total, Quantity on_node) {
    if (is_open) {
      result[total].most = result[on_node].most = kCountless;
    }
  };
  open_up(open_cpus, cpus, cpus_per_node);
  open_up(open_gpus, gpus, gpus_per_node);
  open_up(open_memory, memory, memory_per_node);
  const auto open_ratio = [&](Quantity ratio, Quantity above, bool is_below_open) {
    result[ratio] = {is_below_open ? Fraction() : result[ratio].least,
                     is_below_open || result[above].most == kCountless ? result[above].most : result[ratio].most};
  };
  if (demand.memory_basis != MemoryBasis::per_cpu) {
    open_ratio(memory_per_cpu, memory, open_cpus);
  }
  if (has_gpus) {
    open_ratio(cpus_per_gpu, cpus, open_gpus);
    open_ratio(memory_per_gpu, memory, open_gpus);
  }
  return result;
}

enum class Memory : std::uint8_t { kept, lost };

Forecast forecast_alone(const Resources& request, const NodePool& pool, const Cluster& cluster,
                        const Partition& partition, Memory memory = Memory::kept) {
  const std::size_t shapes = partition.node_groups.size();
  const std::size_t items = count_tres_items(request);
  spend(Work::forecast, shapes);
  spend(Work::pairs, items * (items + shapes));
  spend(Work::constraint, size_of_constraints(request) * std::max<std::size_t>(shapes, 1));
  Demand demand = resolve_demand(request, pool.listed(), cluster, partition);
  if (memory == Memory::lost) {
    demand.memory_basis = MemoryBasis::whole_node;
    demand.memory = 0;
  }
  if (partition.max_nodes) {
    demand.max_nodes = std::min(demand.max_nodes, *partition.max_nodes);
  }

  if (awaits_nodes(cluster, partition)) {
    return on_unknown_nodes(demand, cluster, partition);
  }
  std::vector<Candidate> candidates;
  candidates.reserve(partition.node_groups.size());
  for (const NodeGroup& group : partition.node_groups) {
    const NodePool::Share nodes = pool.share_of(group);
    if (const auto offer =
            nodes.allowed > 0 ? offer_of(group.shape, request, demand, cluster, partition) : std::nullopt) {
      candidates.push_back({*offer, nodes});
    }
  }
  // The candidates are sorted by a few measures, and by each resource.
  constexpr std::size_t kMeasures = 4;
  spend(Work::placement,
        (kMeasures + demand.gres.size()) * candidates.size() * (1 + std::bit_width(candidates.size())));
  auto placement = Placement::of(demand, pool, std::move(candidates));
  return placement ? summarise(demand, *placement) : as_asked(demand, partition);
}

/// Slurm does not always hold a job to these, so one that they seem to rule out may yet run.
Resources without_layout(Resources request) {
  request.tasks_per_socket = request.tasks_per_core = request.threads_per_core = std::nullopt;
  request.tasks_per_node = request.sockets_per_node = request.cores_per_socket = std::nullopt;
  if (request.cpus_per_gpu) {
    request.tasks = request.min_cpus = request.cpus_per_task = request.min_cpus_per_node = std::nullopt;
  }
  return request;
}

}  // namespace

void Forecast::take_in(const Forecast& other) {
  for (std::size_t index = 0; index < kQuantityCount; ++index) {
    Range& range = ranges.at(index);
    range = {std::min(range.least, other.ranges.at(index).least), std::max(range.most, other.ranges.at(index).most)};
  }
  std::ranges::for_each(other.gpu_types, [&](const std::string& type) { add_once(gpu_types, type); });
}

Forecast forecast(const Resources& request, const NodePool& pool, const Cluster& cluster, const Partition& partition) {
  Forecast result = forecast_alone(request, pool, cluster, partition);
  const auto consider = [&](const Forecast& other) {
    if ((other.fits && result.fits) || awaits_nodes(cluster, partition)) {
      result.take_in(other);
    } else if (other.fits) {
      result = other;
    }
  };
  const bool loses_memory = may_lose_memory(request, pool.defaults_of_list(), cluster, partition);
  if (loses_memory) {
    consider(forecast_alone(request, pool, cluster, partition, Memory::lost));
  }
  for (const JobDefaults& defaults : leftover_defaults(request, pool.defaults_of_list(), cluster, partition)) {
    Partition mixed = partition;
    mixed.defaults = defaults;
    consider(forecast_alone(request, pool, cluster, mixed));
    if (loses_memory) {
      consider(forecast_alone(request, pool, cluster, mixed, Memory::lost));
    }
  }
  const bool has_layout = request.tasks_per_socket || request.tasks_per_core || request.threads_per_core ||
                          request.tasks_per_node || request.sockets_per_node || request.cores_per_socket ||
                          request.cpus_per_gpu;
  if (!result.fits && has_layout) {
    if (const Forecast loose = forecast_alone(without_layout(request), pool, cluster, partition); loose.fits) {
      const Forecast asked = result;
      result.take_in(loose);
      for (std::size_t index = 0; index < kQuantityCount; ++index) {
        result.ranges.at(index).least = asked.ranges.at(index).least;
      }
    }
  }
  return result;
}

std::optional<bool> plainly_has_gpus(const Request& request, const Cluster& cluster, const Partition& partition) {
  for (const auto* list : tres_lists(request)) {
    if (*list && std::ranges::any_of(**list, [](const TresItem& item) { return item.is_gpu() && item.count > 0; })) {
      return true;
    }
  }
  return request.tasks_per_gpu || takes_whole_nodes(request, cluster, partition) ? std::nullopt : std::optional(false);
}

}  // namespace tollgate
