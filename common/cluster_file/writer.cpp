#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "cluster_file/cluster_file.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

template <typename Value>
void emit_key(YAML::Emitter& out, const char* key, const Value& value) {
  out << YAML::Key << key << YAML::Value << value;
}

void emit_key(YAML::Emitter& out, const char* key, const Names& names) {
  out << YAML::Key << key << YAML::Value << YAML::Flow << names;
}

/// Leaves out a key that has the value which the reader assumes.
template <typename Value>
void emit_unless(YAML::Emitter& out, const char* key, const Value& value, const std::type_identity_t<Value>& usual) {
  if (value != usual) {
    emit_key(out, key, value);
  }
}

void emit_size(YAML::Emitter& out, const char* key, std::optional<Mebibytes> size) {
  emit_unless(out, key, format_slurm_size(size.value_or(0)), "0");
}

void emit_count(YAML::Emitter& out, const char* key, std::optional<std::int64_t> count) {
  if (count) {
    emit_key(out, key, *count);
  }
}

void emit_time(YAML::Emitter& out, const char* key, std::optional<std::chrono::minutes> time) {
  if (time) {
    emit_key(out, key, format_duration(*time));
  }
}

template <typename Item, typename Emit>
void emit_maps(YAML::Emitter& out, const char* key, const std::vector<Item>& items, Emit emit) {
  out << YAML::Key << key << YAML::Value << (items.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
  for (const Item& item : items) {
    out << YAML::BeginMap;
    emit(item);
    out << YAML::EndMap;
  }
  out << YAML::EndSeq;
}

void emit_job_defaults(YAML::Emitter& out, const JobDefaults& defaults) {
  emit_size(out, "def_mem_per_cpu", defaults.def_mem_per_cpu);
  emit_size(out, "def_mem_per_node", defaults.def_mem_per_node);
  emit_size(out, "def_mem_per_gpu", defaults.def_mem_per_gpu);
  emit_count(out, "def_cpus_per_gpu", defaults.def_cpus_per_gpu);
  emit_size(out, "max_mem_per_cpu", defaults.max_mem_per_cpu);
  emit_size(out, "max_mem_per_node", defaults.max_mem_per_node);
}

std::string select_parameter_of(const SelectType& select_type) {
  const Names with_memory = {"CR_CPU_Memory", "CR_Core_Memory", "CR_Socket_Memory", "CR_Memory"};
  const Names without = {"CR_CPU", "CR_Core", "CR_Socket", "linear"};
  return (select_type.allocates_memory ? with_memory : without).at(static_cast<std::size_t>(select_type.unit));
}

void emit_settings(YAML::Emitter& out, const Cluster& cluster, const Restrictions& restrictions) {
  emit_key(out, "settings", YAML::BeginMap);
  emit_key(out, "select_type_parameters",
           select_parameter_of({cluster.allocation_unit, cluster.allocates_memory}) +
               (cluster.one_task_per_core ? ",CR_ONE_TASK_PER_CORE" : ""));
  if (cluster.billing_mode != BillingMode::sum) {
    emit_key(out, "priority_flags",
             Names{cluster.billing_mode == BillingMode::max_tres ? "MAX_TRES" : "MAX_TRES_GRES"});
  }
  emit_unless(out, "allow_spec_resources_usage", cluster.allow_spec_resources_usage, false);
  emit_key(out, "accounting_storage_tres", cluster.tracked_tres);
  emit_unless(out, "enforce_associations", cluster.enforces_associations, true);
  emit_unless(out, "enforce_limits", cluster.enforces_limits, cluster.enforces_associations);
  emit_unless(out, "enforce_qos", restrictions.enforces_qos, cluster.enforces_associations);
  emit_unless(out, "enforce_safe", restrictions.enforces_safe, false);
  emit_unless(out, "enforce_part_limits",
              kEnforcePartLimits.at(static_cast<std::size_t>(restrictions.enforce_part_limits)), "no");
  emit_count(out, "max_array_size", restrictions.max_array_size);
  emit_unless(out, "gate", cluster.has_gate, false);
  emit_unless(out, "not_modelled", cluster.not_modelled, {});
  emit_job_defaults(out, cluster.defaults);
  out << YAML::EndMap;
}

void emit_node_group(YAML::Emitter& out, const NodeGroup& group) {
  const NodeShape& shape = group.shape;
  emit_key(out, "names", compress_hostlist(group.names));
  emit_key(out, "sockets", shape.sockets);
  emit_key(out, "cores_per_socket", shape.cores_per_socket);
  emit_key(out, "threads_per_core", shape.threads_per_core);
  emit_unless(out, "cpus", shape.cpus, shape.sockets * shape.cores_per_socket * shape.threads_per_core);
  emit_key(out, "memory", format_slurm_size(shape.memory));
  emit_unless(out, "gres", split(format_tres_list(shape.gres), ','), {});
  emit_unless(out, "features", shape.features, {});
  emit_unless(out, "core_spec_count", shape.core_spec_count, 0);
  emit_size(out, "mem_spec_limit", shape.mem_spec_limit);
}

void emit_partition(YAML::Emitter& out, const Partition& partition, bool is_default) {
  Names nodes;
  for (const NodeGroup& group : partition.node_groups) {
    nodes.insert(nodes.end(), group.names.begin(), group.names.end());
  }
  emit_key(out, "name", partition.name);
  emit_key(out, "nodes", compress_hostlist(nodes));
  emit_unless(out, "default", is_default, false);
  emit_unless(out, "max_time", format_duration(partition.max_time), "unlimited");
  emit_time(out, "default_time", partition.default_time);
  if (partition.over_time.count() > 0) {
    emit_time(out, "over_time_limit", partition.over_time);
  }
  emit_unless(out, "qos", partition.qos, "");
  emit_unless(out, "min_nodes", partition.min_nodes, 0);
  emit_count(out, "max_nodes", partition.max_nodes);
  emit_count(out, "max_cpus_per_node", partition.max_cpus_per_node);
  emit_unless(out, "exclusive", partition.exclusive, false);
  emit_unless(out, "allow_accounts", partition.allow_accounts, {});
  emit_unless(out, "deny_accounts", partition.deny_accounts, {});
  emit_unless(out, "allow_qos", partition.allow_qos, {});
  if (partition.select_type) {
    emit_key(out, "select_type_parameters", select_parameter_of(*partition.select_type));
  }
  emit_job_defaults(out, partition.defaults);
}

void emit_partition_restrictions(YAML::Emitter& out, const PartitionRestrictions& restrictions) {
  emit_unless(out, "state", kPartitionStates.at(static_cast<std::size_t>(restrictions.state)), "up");
  emit_unless(out, "alternate", restrictions.alternate, "");
  emit_unless(out, "hidden", restrictions.hidden, false);
  emit_unless(out, "root_only", restrictions.root_only, false);
  emit_unless(out, "req_resv", restrictions.needs_reservation, false);
  emit_unless(out, "allow_groups", restrictions.allow_groups, {});
  emit_unless(out, "deny_qos", restrictions.deny_qos, {});
}

std::map<std::string, std::string> spelt_limits(const LimitTable& limits) {
  std::map<std::string, std::string> spelt;
  for (const LimitKind& kind : kLimitKinds) {
    if (const auto found = limits.find(kind.key); found != limits.end()) {
      spelt.emplace(kind.key, format_limit(kind, found->second));
    }
  }
  return spelt;
}

void emit_association(YAML::Emitter& out, const std::string& user, const Association& association,
                      const ClusterFile& file) {
  const Names& all_qos = file.qos;
  const AssociationRestrictions& restrictions =
      file.restrictions.of_association({user, association.account, association.partition});
  const std::string implied_qos = qos_by_default("", association.qos);
  if (association.partition.empty() && association.qos == all_qos && association.default_qos == implied_qos &&
      association.walls == WallLimits() && restrictions == AssociationRestrictions()) {
    out << association.account;
    return;
  }
  out << YAML::BeginMap;
  emit_key(out, "name", association.account);
  emit_unless(out, "partition", association.partition, "");
  emit_unless(out, "qos", association.qos, all_qos);
  emit_unless(out, "default_qos", association.default_qos, implied_qos);
  emit_time(out, "max_wall", association.walls.max_wall);
  emit_time(out, "grp_wall", association.walls.grp_wall);
  for (const auto& [key, limit] : spelt_limits(restrictions.limits)) {
    emit_key(out, key.c_str(), limit);
  }
  emit_unless(out, "parents", restrictions.parents, {});
  out << YAML::EndMap;
}

void emit_user(YAML::Emitter& out, User user, const ClusterFile& file) {
  emit_key(out, "name", user.name);
  emit_unless(out, "groups", user.groups, {});
  if (user.is_operator) {
    emit_key(out, "admin", "operator");
  }
  std::ranges::stable_partition(user.associations,
                                [&](const Association& entry) { return entry.account == user.default_account; });
  emit_key(out, "accounts", YAML::Flow);
  out << YAML::BeginSeq;
  for (const Association& association : user.associations) {
    emit_association(out, user.name, association, file);
  }
  out << YAML::EndSeq;
}

void emit_qos_limits(YAML::Emitter& out, const Cluster& cluster, const Restrictions& restrictions) {
  std::map<std::string, std::string> max_walls;
  std::map<std::string, std::string> grp_walls;
  std::map<std::string, Names> flags;
  for (const auto& [qos, limits] : cluster.qos_limits) {
    if (limits.walls.max_wall) {
      max_walls[qos] = format_duration(*limits.walls.max_wall);
    }
    if (limits.walls.grp_wall) {
      grp_walls[qos] = format_duration(*limits.walls.grp_wall);
    }
    if (limits.lifts_max_time) {
      flags[qos].emplace_back("PartitionTimeLimit");
    }
    if (limits.overrides_partition) {
      flags[qos].emplace_back("OverPartQOS");
    }
  }
  std::map<std::string, std::map<std::string, std::string>> others;
  for (const auto& [name, qos] : restrictions.qos) {
    for (const QosFlag& flag : kQosFlags) {
      if (qos.*flag.member) {
        flags[name].emplace_back(flag.name);
      }
    }
    auto spelt = spelt_limits(qos.limits);
    if (qos.limit_factor) {
      spelt["limit_factor"] = qos.limit_factor->readable();
    }
    if (qos.counts_usage) {
      spelt["usage_factor"] = qos.usage_factor.readable();
    }
    if (!spelt.empty()) {
      others[name] = std::move(spelt);
    }
  }
  emit_unless(out, "qos_max_wall", max_walls, {});
  emit_unless(out, "qos_grp_wall", grp_walls, {});
  emit_unless(out, "qos_flags", flags, {});
  emit_unless(out, "qos_limits", others, {});
}

void emit_reservation(YAML::Emitter& out, const Reservation& reservation, const std::string& nodes) {
  emit_key(out, "name", reservation.name);
  emit_key(out, "start", format_instant(reservation.start));
  emit_key(out, "end", format_instant(reservation.end));
  emit_key(out, "nodes", nodes);
  emit_unless(out, "partition", reservation.partition, "");
  emit_unless(out, "maintenance", reservation.maintenance, false);
}

}  // namespace

std::string format_cluster_file(const ClusterFile& file) {
  const Cluster& cluster = file.cluster;
  YAML::Emitter out;
  out << YAML::BeginMap;
  emit_key(out, "version", 1);
  emit_key(out, "name", cluster.name);
  emit_key(out, "slurm_version", YAML::DoubleQuoted);
  out << fmt::format("{}.{:02}", cluster.release.year, cluster.release.month);
  emit_settings(out, cluster, file.restrictions);
  emit_maps(out, "nodes", file.nodes, [&](const NodeGroup& group) { emit_node_group(out, group); });
  emit_maps(out, "partitions", cluster.partitions, [&](const Partition& partition) {
    emit_partition(out, partition, partition.name == cluster.default_partition);
    emit_partition_restrictions(out, file.restrictions.of_partition(partition.name));
  });
  emit_key(out, "qos", file.qos);
  emit_qos_limits(out, cluster, file.restrictions);
  if (file.root_account) {
    emit_key(out, "root_account", YAML::Flow);
    emit_association(out, "", *file.root_account, file);
  }
  emit_unless(out, "licenses", file.licenses, {});
  emit_maps(out, "users", file.users, [&](const User& user) { emit_user(out, user, file); });
  emit_maps(out, "reservations", cluster.reservations, [&](const Reservation& reservation) {
    emit_reservation(out, reservation, file.reserved_nodes.at(reservation.name));
  });
  out << YAML::EndMap << YAML::Newline;
  return out.c_str();
}

}  // namespace tollgate
