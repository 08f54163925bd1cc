#include "slurm/read_cluster.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "cluster_file/cluster_file.h"
#include "model/alternates.h"
#include "slurm/run_time.h"
#include "slurm/visit.h"

namespace tollgate::slurm {
namespace {

/// Each distinct shape is parsed and kept once.
class ShapeReader {
 public:
  explicit ShapeReader(std::vector<NodeShape>& shapes) : shapes_(shapes) {}

  std::size_t shape_of(const tg_node& node) {
    const Spelling spelling{{node.sockets, node.cores_per_socket, node.threads_per_core, node.cpus, node.memory,
                             node.core_spec_count, node.mem_spec_limit},
                            text_of(node.gres),
                            text_of(node.features)};
    const auto [entry, is_new] = shape_of_spelling_.try_emplace(spelling, shapes_.size());
    if (is_new) {
      NodeShape shape{.sockets = std::max(node.sockets, 1U),
                      .cores_per_socket = std::max(node.cores_per_socket, 1U),
                      .threads_per_core = std::max(node.threads_per_core, 1U),
                      .cpus = std::max(node.cpus, 1U),
                      .memory = static_cast<Mebibytes>(node.memory),
                      .core_spec_count = node.core_spec_count,
                      .mem_spec_limit = static_cast<Mebibytes>(node.mem_spec_limit),
                      .gres = parse_node_gres(text_of(node.gres)),
                      .features = split(text_of(node.features), ',')};
      entry->second = static_cast<std::size_t>(std::ranges::find(shapes_, shape) - shapes_.begin());
      if (entry->second == shapes_.size()) {
        shapes_.push_back(std::move(shape));
      }
    }
    return entry->second;
  }

 private:
  using Spelling = std::tuple<std::array<std::uint64_t, 7>, std::string, std::string>;

  std::vector<NodeShape>& shapes_;
  std::map<Spelling, std::size_t> shape_of_spelling_;
};

JobDefaults read_defaults(const tg_job_defaults& slurm) {
  const auto amount = [](std::uint64_t value) {
    return value == 0 || value >= TG_UNSET64 ? std::nullopt
                                             : std::optional(static_cast<std::int64_t>(value & ~TG_PER_CPU));
  };
  const auto memory = [&](std::uint64_t value, bool per_cpu) {
    return ((value & TG_PER_CPU) != 0) == per_cpu && value != TG_PER_CPU ? amount(value) : std::nullopt;
  };
  return {.def_mem_per_cpu = memory(slurm.default_memory, true),
          .def_mem_per_node = memory(slurm.default_memory, false),
          .def_mem_per_gpu = amount(slurm.memory_per_gpu),
          .def_cpus_per_gpu = amount(slurm.cpus_per_gpu),
          .max_mem_per_cpu = memory(slurm.max_memory, true),
          .max_mem_per_node = memory(slurm.max_memory, false)};
}

Partition read_partition(const tg_partition& slurm, NodeTable& nodes) {
  const auto limit = [](std::uint32_t value) {
    return value >= TG_UNSET32 ? std::nullopt : std::optional<std::int64_t>(value);
  };
  const auto allowed = [](const char* list) {
    const std::string names = to_lower(text_of(list));
    return names == "all" ? Names{} : split(names, ',');
  };
  const SelectType own{slurm.by_socket ? AllocationUnit::socket : AllocationUnit::core, slurm.allocates_memory};
  return {.name = text_of(slurm.name),
          .node_groups = nodes.groups_of(slurm),
          .max_time = slurm.max_time >= TG_UNSET32 ? kUnlimitedTime : std::chrono::minutes(slurm.max_time),
          .default_time =
              slurm.default_time == TG_UNSET32 ? std::nullopt : std::optional(std::chrono::minutes(slurm.default_time)),
          .min_nodes = limit(slurm.min_nodes).value_or(0),
          .max_nodes = limit(slurm.max_nodes),
          .max_cpus_per_node = limit(slurm.max_cpus_per_node),
          .exclusive = slurm.exclusive,
          .defaults = read_defaults(slurm.defaults),
          .allow_accounts = allowed(slurm.allow_accounts),
          .deny_accounts = split(to_lower(text_of(slurm.deny_accounts)), ','),
          .allow_qos = allowed(slurm.allow_qos),
          .select_type = slurm.by_socket || slurm.by_core ? std::optional(own) : std::nullopt,
          .qos = to_lower(text_of(slurm.qos)),
          .over_time = over_time_of(slurm.over_time)};
}

Cluster read_settings() {
  const tg_settings slurm = plugin.read_settings();
  return {.name = text_of(slurm.name),
          .release = release(),
          .allocation_unit = slurm.by_node     ? AllocationUnit::node
                             : slurm.by_socket ? AllocationUnit::socket
                             : slurm.by_core   ? AllocationUnit::core
                                               : AllocationUnit::cpu,
          .allocates_memory = slurm.allocates_memory,
          .one_task_per_core = slurm.one_task_per_core,
          .allow_spec_resources_usage = slurm.allow_spec_resources_usage,
          .defaults = read_defaults(slurm.defaults),
          .billing_mode = slurm.max_tres_gres ? BillingMode::max_tres_gres
                          : slurm.max_tres    ? BillingMode::max_tres
                                              : BillingMode::sum,
          .has_database = slurm.has_database,
          .enforces_associations = slurm.enforces_associations,
          .enforces_limits = slurm.enforces_limits,
          .has_gate = slurm.has_gate,
          .preempts = slurm.preempts,
          .default_partition = text_of(slurm.default_partition)};
}

}  // namespace

NodeTable::NodeTable() {
  ShapeReader reader(shapes_);
  visit(plugin.each_node,
        [&](const tg_node* node) { nodes_.push_back({node->name, node->index, reader.shape_of(*node)}); });
  std::ranges::sort(nodes_, {}, &NodeRecord::name);
}

const NodeGroups& NodeTable::groups_of(const tg_partition& partition) {
  const std::string list = text_of(partition.node_list);
  if (const auto known = groups_by_list_.find(list); known != groups_by_list_.end()) {
    return known->second;
  }
  std::vector<NodeGroup> groups;
  std::map<std::size_t, std::size_t> group_of_shape;
  for (const NodeRecord& node : nodes_) {
    if (plugin.partition_has_node(&partition, node.index)) {
      const auto [entry, is_new] = group_of_shape.try_emplace(node.shape, groups.size());
      if (is_new) {
        groups.push_back({shapes_[node.shape], {}});
      }
      groups[entry->second].names.push_back(node.name);
    }
  }
  return groups_by_list_.emplace(list, std::move(groups)).first->second;
}

Cluster read_cluster(NodeTable& nodes) {
  Cluster cluster = read_settings();
  cluster.node_count = nodes.size();
  std::map<std::string, std::string> closed;
  std::vector<tg_partition> partitions;
  visit(plugin.each_partition, [&](const tg_partition* partition) {
    partitions.push_back(*partition);
    cluster.partitions.push_back(read_partition(*partition, nodes));
    if (!partition->takes_submissions) {
      closed[text_of(partition->name)] = text_of(partition->alternate);
    }
  });
  visit(plugin.each_reservation, [&](const tg_reservation* reservation) {
    cluster.reservations.push_back({.name = text_of(reservation->name),
                                    .start = instant_of(reservation->start),
                                    .end = instant_of(reservation->end),
                                    .partition = text_of(reservation->partition),
                                    .node_count = reservation->node_count,
                                    .maintenance = reservation->maintenance});
    for (const tg_partition& partition : partitions) {
      if (plugin.reservation_covers(reservation, &partition)) {
        cluster.reservations.back().partitions.push_back(text_of(partition.name));
      }
    }
  });
  visit(plugin.each_tres, [&](const char* name) { cluster.tracked_tres.push_back(text_of(name)); });
  visit(plugin.each_qos, [&](const tg_qos* qos) {
    const QosLimits limits{walls_of(qos->max_wall, qos->grp_wall), qos->partition_time_limit, qos->over_part_qos};
    if (limits != QosLimits()) {
      cluster.qos_limits[text_of(qos->name)] = limits;
    }
  });
  cluster.alternates = follow_alternates(closed);
  return cluster;
}

}  // namespace tollgate::slurm
