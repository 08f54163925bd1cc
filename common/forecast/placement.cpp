#include "forecast/placement.h"

#include <algorithm>
#include <functional>

namespace tollgate {
namespace {

/// The most of a resource that one such node gives the job.
std::int64_t gres_room(const Demand& demand, const GresDemand& resource, const NodeOffer& offer) {
  std::int64_t room = gres_on(*offer.shape, resource.name, resource.type);
  if (resource.per_node > 0) {
    return resource.per_node;
  }
  if (resource.is_gpu() && demand.cpus_per_gpu > 0) {
    room = std::min(room, std::max(offer.most_working / demand.cpus_per_gpu, resource.floor()));
  }
  if (resource.per_socket > 0) {
    room = std::min(room, capped_product(resource.per_socket, offer.shape->sockets));
  }
  if (resource.per_task > 0 && demand.tasks_per_node > 0) {
    room = std::min(room, capped_product(resource.per_task, demand.tasks_per_node));
  }
  return room;
}

std::int64_t slot_room(const Demand& demand, const NodeOffer& offer) {
  const bool capped = demand.tasks_per_node > 0 && !(demand.lays_out_cpus && demand.cpus_per_task == 1);
  return std::min(offer.most_slots, capped ? demand.tasks_per_node : kCountless);
}

/// The fewest CPUs that a node, however busy, counts towards the job's `min_cpus`.
std::int64_t cpu_floor(const Demand& demand, const NodeOffer& offer) {
  // Slurm cuts a node's CPUs down to the tasks that its GPUs allow, whatever --mincpus says.
  const bool is_cut_down = !demand.gres.empty() && (demand.tasks_per_gpu > 0 || demand.tasks_per_socket > 0);
  std::int64_t floor = is_cut_down ? demand.cpus_per_task : demand.min_cpus_per_node;
  if (demand.whole_nodes && demand.gres.empty() && demand.tasks_per_node == 0) {
    floor = std::max(floor, offer.most_working / offer.cpus_per_slot.most * demand.cpus_per_task);
    floor = std::min(floor, offer.most_slots * demand.cpus_per_task);
  }
  for (const GresDemand& resource : demand.gres) {
    floor = std::max(floor, resource.is_gpu() ? capped_product(resource.floor(), demand.cpus_per_gpu) : 0);
  }
  return floor;
}

/// Nothing but a node's own count limits the resources that it gives.
bool gives_all_its_gres(const Demand& demand) {
  return demand.whole_nodes && demand.tasks == 0 && demand.cpus_per_gpu == 0 && demand.tasks_per_gpu == 0 &&
         demand.memory_basis != MemoryBasis::per_gpu && std::ranges::none_of(demand.gres, [](const GresDemand& one) {
           return one.per_socket > 0 || one.per_task > 0;
         });
}

/// Slurm may count a job's tasks back from its CPUs, and give each of those its GPUs.
bool may_exceed_total(const Demand& demand, const GresDemand& resource, std::int64_t nodes) {
  if (resource.per_task == 0) {
    return false;
  }
  if (demand.lays_out_cpus) {
    return demand.cpus_per_gpu > 0 || demand.slots_on(nodes) > demand.tasks_on(nodes);
  }
  return demand.miscounts_tasks && capped_product(nodes, demand.tasks_per_node) > demand.tasks_on(nodes);
}

/// How many tasks on such a node may get their CPUs in spite of --overcommit. Slurm fills a core's other thread.
std::int64_t overcommitted_slots(const Demand& demand, const NodeOffer& offer) {
  const bool fills_core = demand.overcommit && demand.tasks != 1 && demand.cpus_per_task < offer.cpus_per_core;
  return std::max<std::int64_t>(demand.overcommitted_slots, fills_core ? 2 : 0);
}

/// The GPUs that the job asked for on one of its nodes.
Bounds gpus_on_node(const Demand& demand, const NodeOffer& offer, Bounds nodes) {
  Bounds gpus;
  for (const GresDemand& resource : demand.gres) {
    if (!resource.is_gpu()) {
      continue;
    }
    const std::int64_t floor = resource.floor();
    std::int64_t most = gres_room(demand, resource, offer);
    if (resource.per_job > 0 && !may_exceed_total(demand, resource, nodes.most)) {
      most = std::min(most, resource.per_job - capped_product(nodes.least - 1, floor));
    }
    const std::int64_t least = nodes.most == 1 ? demand.least_of(resource, 1) : floor;
    gpus = gpus + Bounds{least, std::max(least, most)};
  }
  return gpus;
}

/// With CPUs for each GPU, Slurm settles a node's CPUs before it knows which GPUs and tasks the node will get.
std::int64_t most_cpus_for_gpus(const Demand& demand, const NodeOffer& offer, std::int64_t gpus) {
  for (const GresDemand& resource : demand.gres) {
    if (resource.per_socket > 0) {
      gpus = std::max(gpus, gres_on(*offer.shape, "gpu", ""));
    } else if (demand.lays_out_cpus && demand.tasks > resource.per_job) {
      gpus = std::max(gpus, resource.per_job);
    } else if (resource.per_task > 0 && resource.per_job > 0) {
      // It keeps back one GPU for each other node, not one task's worth.
      const std::int64_t spare = std::min(gres_room(demand, resource, offer), resource.per_job - demand.min_nodes + 1);
      gpus = std::max(gpus, spare / resource.per_task * resource.per_task);
    }
  }
  const std::int64_t cpus = capped_product(gpus, demand.cpus_per_gpu);
  const std::int64_t slots =
      std::max({cpus / demand.cpus_per_task, demand.tasks_per_node, demand.tasks_per_socket, demand.tasks_per_core});
  return std::max(cpus, capped_product(slots, offer.cpus_per_slot.most));
}

std::int64_t most_cpus_when_bound(const Demand& demand, const NodeOffer& offer) {
  // CPUs that come with GPUs already bound the tasks.
  const std::int64_t tasks = demand.cpus_per_gpu > 0 && !demand.lays_out_cpus ? 0 : demand.bound_tasks;
  return std::max(capped_product(std::min(tasks, offer.most_slots), offer.cpus_per_slot.most),
                  offer.shape->sockets * offer.working_per_core);
}

Bounds memory_for(const Demand& demand, const NodeOffer& offer, std::int64_t slots, Bounds cpus, Bounds gpus) {
  switch (demand.memory_basis) {
    case MemoryBasis::whole_node:
      return {offer.memory, offer.memory};
    case MemoryBasis::per_node:
      return {demand.memory, demand.memory};
    case MemoryBasis::per_gpu:
      return gpus * demand.memory;
    case MemoryBasis::per_cpu:
      break;
  }
  const auto counted = [&](std::int64_t held) {
    return capped_product(held, offer.memory_cpus_per_core) / offer.cpus_per_core;
  };
  const std::int64_t asked = offer.may_skimp_on_memory() ? capped_product(slots, demand.cpus_per_task) : kCountless;
  return Bounds{std::min(asked, counted(cpus.least)), counted(cpus.most)} * demand.memory;
}

void narrow(Bounds& bounds, Bounds other) {
  bounds.least = std::max(bounds.least, other.least);
  bounds.most = std::max(bounds.least, std::min(bounds.most, other.most));
}

}  // namespace

std::optional<Placement> Placement::of(const Demand& demand, const NodePool& pool, std::vector<Candidate> candidates) {
  Placement placement(demand, std::move(candidates));
  if (!placement.count_nodes(pool)) {
    return std::nullopt;
  }
  placement.fill_nodes(pool);
  return placement;
}

/// The required nodes count first, then the roomiest of the others. kCountless if all together fall short.
template <typename Measure>
std::int64_t Placement::fewest_nodes_for(std::int64_t need, Measure room) {
  std::ranges::sort(candidates_, std::greater(), room);
  std::int64_t nodes = 0;
  for (const Candidate& candidate : candidates_) {
    nodes += candidate.nodes.required;
    need = std::max<std::int64_t>(need - capped_product(candidate.nodes.required, room(candidate)), 0);
  }
  for (const Candidate& candidate : candidates_) {
    if (const std::int64_t each = room(candidate); need > 0 && each > 0) {
      const std::int64_t taken = std::min(candidate.nodes.allowed - candidate.nodes.required, divide_up(need, each));
      nodes += taken;
      need -= capped_product(taken, each);
    }
  }
  return need > 0 ? kCountless : nodes;
}

/// The sum over the required nodes and as many of the others, those that measure most, as make up `nodes`.
template <typename Measure>
std::int64_t Placement::best_sum(std::int64_t nodes, Measure measure) {
  std::ranges::sort(candidates_, std::greater(), measure);
  for (const Candidate& candidate : candidates_) {
    nodes -= candidate.nodes.required;
  }
  std::int64_t sum = 0;
  for (const Candidate& candidate : candidates_) {
    const std::int64_t taken = std::clamp<std::int64_t>(nodes, 0, candidate.nodes.allowed - candidate.nodes.required);
    nodes -= taken;
    const std::int64_t each = measure(candidate);
    const std::int64_t part = capped_product(taken + candidate.nodes.required, std::abs(each));
    sum = std::clamp(each < 0 ? sum - part : sum + part, -kCountless, kCountless);
  }
  return sum;
}

Bounds Placement::sum_on(std::int64_t nodes, Bounds AllocationBounds::* part) {
  return {-best_sum(nodes, [&](const Candidate& one) { return -(one.each.*part).least; }),
          best_sum(nodes, [&](const Candidate& one) { return (one.each.*part).most; })};
}

bool Placement::count_nodes(const NodePool& pool) {
  const Demand& demand = *demand_;
  std::int64_t allowed = 0;
  std::int64_t required = 0;
  std::int64_t least_cpus = kCountless;
  for (const Candidate& candidate : candidates_) {
    allowed = capped_sum(allowed, candidate.nodes.allowed);
    required += candidate.nodes.required;
    least_cpus = std::min(least_cpus, cpu_floor(demand, candidate.offer));
  }

  // Slurm adds nodes until it has the CPUs and each resource, so the busier they are the more it takes.
  std::int64_t fewest = std::max(demand.min_nodes, required);
  std::int64_t enough = divide_up(demand.min_cpus, least_cpus);
  std::int64_t enough_whole = 0;
  fewest = std::max(fewest, fewest_nodes_for(demand.slots_on(fewest),
                                             [&](const Candidate& one) { return slot_room(demand, one.offer); }));
  for (const GresDemand& resource : demand.gres) {
    if (resource.per_job == 0) {
      continue;
    }
    const auto room = [&](const Candidate& one) { return gres_room(demand, resource, one.offer); };
    fewest = std::max(fewest, fewest_nodes_for(resource.per_job, room));
    std::int64_t least_room = kCountless;
    for (const Candidate& candidate : candidates_) {
      least_room = std::min(least_room, room(candidate));
    }
    enough_whole = std::max(enough_whole, divide_up(resource.per_job, least_room));
    enough = std::max(enough, divide_up(resource.per_job, gives_all_its_gres(demand) ? least_room : resource.floor()));
  }
  std::int64_t most_kept = demand.tasks;
  if (demand.keeps_idle_nodes) {
    most_kept = std::max(most_kept, demand.whole_nodes ? enough_whole : enough);
  }
  if (demand.places_tasks) {
    enough = std::max(enough, demand.tasks);
  }
  const bool takes_any = demand.aims_for_max_nodes || pool.is_open_ended();
  if (takes_any) {
    enough = kCountless;
  }
  // A node that gets CPUs for its GPUs is kept without a task.
  if (demand.tasks > 0 && demand.cpus_per_gpu == 0) {
    enough = std::min(enough, most_kept);
  }
  // Each count of a constraint takes its nodes, and more where those do not hold the whole job.
  if (demand.feature_counts > 0) {
    const std::int64_t besides =
        std::max(enough, demand.tasks) > 1 ? capped_product(enough, demand.feature_counts + 1) : 0;
    enough = capped_sum(capped_sum(demand.counted_nodes, required), besides);
  }
  nodes_ = {fewest, std::min({std::max({fewest, enough, demand.partition_min_nodes}), demand.max_nodes, allowed})};
  forced_nodes_ = takes_any || demand.feature_counts > 0 ? nodes_.most : std::max(demand.partition_min_nodes, required);
  if (required < pool.required() || nodes_.least > nodes_.most) {
    return false;
  }
  if (required == nodes_.most) {
    std::erase_if(candidates_, [](const Candidate& one) { return one.nodes.required == 0; });
  }
  return true;
}

void Placement::fill_nodes(const NodePool& pool) {
  const Demand& demand = *demand_;
  const bool counts_tasks = demand.tasks > 0 || demand.tasks_per_node > 0;
  const bool fills_floor = (!counts_tasks || demand.lays_out_cpus) && !demand.overcommit && !demand.deals_in_planes;

  std::int64_t roomiest = 0;
  for (const Candidate& candidate : candidates_) {
    roomiest = std::max(roomiest, slot_room(demand, candidate.offer));
  }
  Bounds slots;
  const std::int64_t floor = fills_floor ? demand.min_cpus_per_node / demand.cpus_per_task : 1;
  slots.least = std::max(floor, demand.slots_on(nodes_.most) - capped_product(nodes_.most - 1, roomiest));
  slots.most = demand.slots_on(nodes_.least) - capped_product(nodes_.least - 1, floor);
  if (pool.most_placed_tasks() > 0) {
    slots.most = std::min(slots.most, std::max(pool.most_placed_tasks(), demand.min_cpus_per_node));
  }
  std::erase_if(candidates_, [&](const Candidate& one) {
    return one.nodes.required == 0 && slot_room(demand, one.offer) < std::min(slots.least, roomiest);
  });

  for (Candidate& candidate : candidates_) {
    const NodeOffer& offer = candidate.offer;
    AllocationBounds& each = candidate.each;
    each.gpus = gpus_on_node(demand, offer, nodes_);
    if (demand.whole_nodes) {
      each.cpus = offer.whole_cpus;
      const std::int64_t all = gres_on(*offer.shape, "gpu", "");
      const bool shares = std::ranges::any_of(
          demand.gres, [](const GresDemand& resource) { return resource.name == "shard" || resource.name == "mps"; });
      each.gpus = {shares ? 0 : all, all};
    } else {
      Bounds working = Bounds{slots.least, std::max(slots.least, std::min(slots.most, slot_room(demand, offer)))} *
                       offer.cpus_per_slot;
      if (short_nodes() > 0) {
        working.least -= demand.cpus_withheld;
      }
      if (demand.cpus_per_gpu > 0) {
        working.least = std::max(working.least, demand.least_cpus_for(each.gpus.least, 1));
        working.most = std::max(working.most, most_cpus_for_gpus(demand, offer, each.gpus.most));
      }
      if (demand.bound_tasks > 0) {
        working.most = std::max(working.most, most_cpus_when_bound(demand, offer));
      }
      working.most =
          std::max(working.most, capped_product(overcommitted_slots(demand, offer), offer.cpus_per_slot.most));
      working.most = std::min(working.most, offer.most_working);
      working.least = std::min(working.least, working.most);
      each.cpus = offer.held(working);
    }
    each.memory = memory_for(demand, offer, slots.least, each.cpus, each.gpus);
  }
}

Bounds Placement::total_gpus_on(std::int64_t nodes) const {
  Bounds gpus;
  for (const GresDemand& resource : demand_->gres) {
    if (resource.is_gpu()) {
      const std::int64_t least = demand_->least_of(resource, nodes);
      const bool open = resource.per_socket > 0 || may_exceed_total(*demand_, resource, nodes);
      gpus = gpus + Bounds{least, open ? kCountless : least};
    }
  }
  return gpus;
}

/// A node gets the CPUs for all the GPUs that it might have given. The nodes that the job must have, and the last one
/// that Slurm adds, may give fewer.
std::int64_t Placement::most_cpus_for_all_gpus() const {
  const Demand& demand = *demand_;
  if (demand.gres.size() != 1 || demand.gres[0].per_job == 0 || demand.gres[0].per_socket > 0 || demand.tasks > 0 ||
      std::max({demand.tasks_per_node, demand.tasks_per_socket, demand.tasks_per_core}) > 0 ||
      demand.min_cpus_per_node > 1) {
    return kCountless;
  }
  std::int64_t on_one = 0;
  for (const Candidate& candidate : candidates_) {
    on_one = std::max(on_one, candidate.each.gpus.most);
  }
  const std::int64_t gpus = capped_sum(demand.gres[0].per_job - 1, capped_product(forced_nodes_, on_one));
  return capped_product(gpus, demand.cpus_per_gpu);
}

/// How many nodes may lack `cpus_withheld`. A node takes what it can, but for one core for each further node that
/// Slurm aims for, and the last gets the rest.
std::int64_t Placement::short_nodes() const {
  const Demand& demand = *demand_;
  if (demand.cpus_withheld == 0 || (forced_nodes_ == 1 && demand.gres.empty() && !demand.aims_for_max_nodes)) {
    return 0;
  }
  const bool may_get_fewer = demand.aims_for_max_nodes && demand.max_nodes > nodes_.least;
  return may_get_fewer ? nodes_.most : nodes_.most - 1;
}

bool Placement::has_idle_node(std::int64_t nodes) const {
  const Demand& demand = *demand_;
  return demand.tasks > 0 && nodes > demand.tasks && demand.cpus_per_gpu == 0 && !demand.whole_nodes;
}

Bounds Placement::total_cpus_on(std::int64_t nodes, Bounds gpus) const {
  const Demand& demand = *demand_;
  const std::int64_t slots = demand.slots_on(nodes);
  Bounds cpus{kCountless, 0};
  for (const Candidate& candidate : candidates_) {
    const NodeOffer& offer = candidate.offer;
    Bounds working = Bounds{slots, slots} * offer.cpus_per_slot;
    working.least -= capped_product(std::min(short_nodes(), slots), demand.cpus_withheld);
    if (demand.cpus_per_gpu > 0) {
      working = {std::max(working.least, demand.least_cpus_for(gpus.least, nodes)), most_cpus_for_all_gpus()};
    }
    if (demand.cpus_per_gpu > 0 ||
        (offer.cpus_per_slot.most % offer.working_per_core != 0 && offer.unit == AllocationUnit::core)) {
      working.most = capped_sum(working.most, capped_product(nodes - 1, offer.working_per_core - 1));
    }
    const Bounds held = offer.held(working);
    cpus.least = std::min(cpus.least, held.least);
    const bool is_open =
        offer.unit == AllocationUnit::socket || demand.bound_tasks > 0 || overcommitted_slots(demand, offer) > 0;
    cpus.most = std::max(cpus.most, is_open ? kCountless : held.most);
  }
  return cpus;
}

AllocationBounds Placement::total_on(std::int64_t nodes) {
  const Demand& demand = *demand_;
  AllocationBounds total{sum_on(nodes, &AllocationBounds::cpus), sum_on(nodes, &AllocationBounds::gpus),
                         sum_on(nodes, &AllocationBounds::memory)};
  const Bounds asked_gpus = total_gpus_on(nodes);
  if (demand.whole_nodes) {
    narrow(total.gpus, {asked_gpus.least, kCountless});
    narrow(total.cpus, {capped_product(demand.slots_on(nodes), demand.cpus_per_task), kCountless});
  } else {
    narrow(total.gpus, asked_gpus);
    narrow(total.cpus, total_cpus_on(nodes, total.gpus));
  }
  if (has_idle_node(nodes)) {
    total.cpus.least =
        std::min(total.cpus.least, capped_product(demand.tasks, demand.cpus_per_task - demand.cpus_withheld));
    if (demand.memory_basis == MemoryBasis::per_cpu) {
      total.memory.least = 0;  // it follows from the CPUs below
    }
  }
  if (demand.memory_basis == MemoryBasis::per_cpu || demand.memory_basis == MemoryBasis::per_gpu) {
    Bounds memory{kCountless, 0};
    for (const Candidate& candidate : candidates_) {
      const Bounds here = memory_for(demand, candidate.offer, demand.slots_on(nodes), total.cpus, total.gpus);
      memory = {std::min(memory.least, here.least), std::max(memory.most, here.most)};
    }
    narrow(total.memory, memory);
  }
  return total;
}

AllocationBounds Placement::largest() const {
  const Demand& demand = *demand_;
  // Some node has at least an even share.
  const std::int64_t slots = divide_up(demand.slots_on(nodes_.most), nodes_.most);
  const std::int64_t gpus = divide_up(total_gpus_on(nodes_.most).least, nodes_.most);
  AllocationBounds largest{{kCountless, 0}, {kCountless, 0}, {kCountless, 0}};
  AllocationBounds on_required;
  for (const Candidate& candidate : candidates_) {
    AllocationBounds here = candidate.each;
    const std::int64_t withheld = short_nodes() > 0 ? demand.cpus_withheld : 0;
    const std::int64_t working =
        std::max(capped_product(slots, candidate.offer.cpus_per_slot.least) - withheld, demand.least_cpus_for(gpus, 1));
    const auto raise = [](Bounds& bounds, std::int64_t least) {
      bounds.least = std::clamp(least, bounds.least, bounds.most);
    };
    raise(here.cpus, candidate.offer.held({working, working}).least);
    raise(here.gpus, gpus);
    raise(here.memory, memory_for(demand, candidate.offer, slots, here.cpus, here.gpus).least);
    for (const auto part : {&AllocationBounds::cpus, &AllocationBounds::gpus, &AllocationBounds::memory}) {
      (largest.*part).least = std::min((largest.*part).least, (here.*part).least);
      (largest.*part).most = std::max((largest.*part).most, (here.*part).most);
      if (candidate.nodes.required > 0) {
        (on_required.*part).least = std::max((on_required.*part).least, (candidate.each.*part).least);
      }
    }
  }
  for (const auto part : {&AllocationBounds::cpus, &AllocationBounds::gpus, &AllocationBounds::memory}) {
    narrow(largest.*part, {(on_required.*part).least, kCountless});
  }
  return largest;
}

}  // namespace tollgate
