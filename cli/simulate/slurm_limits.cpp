// Follows Slurm's src/slurmctld/acct_policy.c.
#include "cli/simulate/slurm_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "forecast/bounds.h"
#include "model/defaults.h"

namespace tollgate::cli {
namespace {

/// A QOS or an association.
struct LimitHolder {
  std::string by;
  std::string words;
  WallLimits walls;
  LimitTable limits;
};

template <typename Groups>
Fraction total_in(const Groups& groups, std::string_view tres) {
  Fraction total;
  for (const NodeGroup& group : groups) {
    TresCounts each{{"node", 1}, {"cpu", group.shape.cpus}, {"mem", group.shape.memory}};
    for (const TresItem& item : group.shape.gres) {
      each["gres/" + item.name] += item.count;
      each[to_lower(fmt::format("gres/{}:{}", item.name, item.type))] += item.count;
    }
    total += count_of(each, tres) * std::ssize(group.names);
  }
  return total;
}

LimitHolder qos_as_holder(const std::string& name, const Partition& partition, const ClusterFile& facts) {
  const QosRestrictions& qos = facts.restrictions.of_qos(name);
  const auto walls = facts.cluster.qos_limits.find(name);
  LimitHolder holder{"qos " + name, fmt::format("the QOS `{}`", printable(name)),
                     walls != facts.cluster.qos_limits.end() ? walls->second.walls : WallLimits(), qos.limits};
  for (const LimitKind& kind : kLimitKinds) {
    if (!qos.is_relative || kind.counts_jobs() || kind.counted == Counted::minutes) {
      continue;
    }
    for (auto& [tres, amount] : holder.limits[kind.key]) {
      amount *= (name == partition.qos ? total_in(partition.node_groups, tres) : total_in(facts.nodes, tres)) / 100;
    }
  }
  return holder;
}

LimitHolder association_as_holder(const Association& association, const Names& qos_in_order, const ClusterFile& facts,
                                  const Owner& owner) {
  const AssociationKey key{owner.name().value_or(""), association.account, association.partition};
  LimitHolder holder{"association", fmt::format("the association with `{}`", printable(association.account)),
                     association.walls, facts.restrictions.of_association(key).limits};
  const auto factor_of = [&](const std::string& qos) { return facts.restrictions.of_qos(qos).limit_factor; };
  const auto scaling = std::ranges::find_if(qos_in_order, [&](const auto& qos) { return factor_of(qos).has_value(); });
  const Fraction factor = scaling != qos_in_order.end() ? factor_of(*scaling).value_or(0) : 0;
  if (factor > 0) {
    for (const std::string_view scaled : {"max_tres", "grp_tres"}) {
      for (auto& [tres, amount] : holder.limits[scaled]) {
        amount *= factor;
      }
    }
  }
  return holder;
}

Names qos_in_order(const std::string& of_job, const Partition& partition, const Cluster& cluster) {
  if (partition.qos.empty() || partition.qos == of_job) {
    return {of_job};
  }
  const auto own = cluster.qos_limits.find(of_job);
  const bool goes_first = own != cluster.qos_limits.end() && own->second.overrides_partition;
  return goes_first ? Names{of_job, partition.qos} : Names{partition.qos, of_job};
}

/// For each kind and TRES, the first holder that has a limit decides, even if a later one's is tighter.
void add_limits_of(const std::vector<LimitHolder>& holders, bool tests_ahead, std::vector<SlurmLimit>& limits) {
  std::set<std::pair<std::string_view, std::string>> decided;
  for (const LimitHolder& holder : holders) {
    const auto add = [&](const LimitKind& kind, const std::string& tres, std::int64_t amount) {
      const bool is_on_use = kind.key == "grp_wall" || kind.key == "grp_tres_mins";
      if (decided.emplace(kind.key, tres).second) {
        limits.push_back({holder.by, fmt::format("the {} of {}", kind.name, holder.words), kind.counted, tres, amount,
                          is_on_use && !tests_ahead && amount > 0});
      }
      decided.emplace(kind.sets_aside, tres);
    };
    if (holder.walls.max_wall) {
      add({"max_wall", "MaxWall", Counted::wall, LimitKind::Of::both}, "", holder.walls.max_wall->count());
    }
    if (holder.walls.grp_wall) {
      add({"grp_wall", "GrpWall", Counted::wall, LimitKind::Of::both}, "", holder.walls.grp_wall->count());
    }
    for (const LimitKind& kind : kLimitKinds) {
      if (const auto found = holder.limits.find(kind.key); found != holder.limits.end()) {
        for (const auto& [tres, amount] : found->second) {
          add(kind, tres, std::min<Fraction>(amount, kCountless).to_integer());
        }
      }
    }
  }
}

std::vector<SlurmLimit> limits_in_slurm_conf(const Partition& partition, const QosRestrictions& qos,
                                             const Cluster& cluster) {
  std::vector<SlurmLimit> limits;
  const auto add = [&](std::string_view name, Counted counted, const char* tres, std::optional<std::int64_t> amount) {
    if (amount) {
      limits.push_back(
          {"partition", fmt::format("the {} of `{}`", name, printable(partition.name)), counted, tres, *amount});
    }
  };
  if (!qos.lifts_max_nodes) {
    add("MaxNodes", Counted::held, "node", partition.max_nodes);
  }
  if (!qos.lifts_min_nodes && partition.min_nodes > 1) {
    add("MinNodes", Counted::least_held, "node", partition.min_nodes);
  }
  add("MaxCPUsPerNode", Counted::held_per_node, "cpu", partition.max_cpus_per_node);
  add("MaxMemPerNode", Counted::held_per_node, "mem", partition.defaults.max_mem_per_node);
  if (!partition.defaults.max_mem_per_node && !partition.defaults.max_mem_per_cpu &&
      cluster.defaults.max_mem_per_node) {
    limits.push_back(
        {"cluster", "the cluster's MaxMemPerNode", Counted::held_per_node, "mem", *cluster.defaults.max_mem_per_node});
  }
  return limits;
}

}  // namespace

std::optional<Association> association_of_job(const Request& job, const Cluster& cluster, const Owner& owner) {
  const Partition* first = first_partition(job, cluster);
  return owner.association(effective_account(job, cluster, owner), first != nullptr ? first->name : "");
}

SlurmLimits slurm_limits_on(const Request& job, const std::string& qos, const Partition& partition,
                            const ClusterFile& facts, const Owner& owner) {
  const Restrictions& restrictions = facts.restrictions;
  SlurmLimits limits{limits_in_slurm_conf(partition, restrictions.of_qos(qos), facts.cluster)};
  if (restrictions.max_array_size > 0) {
    limits.all.push_back({"cluster", "the cluster's MaxArraySize", Counted::submitted_jobs, "",
                          restrictions.max_array_size.value_or(0)});
  }
  if (!facts.cluster.enforces_limits) {
    return limits;
  }
  const Names order = qos_in_order(qos, partition, facts.cluster);
  std::vector<LimitHolder> holders;
  for (const std::string& name : order) {
    holders.push_back(qos_as_holder(name, partition, facts));
    limits.denies = limits.denies || restrictions.of_qos(name).denies;
  }
  if (const auto association = association_of_job(job, facts.cluster, owner)) {
    holders.push_back(association_as_holder(*association, order, facts, owner));
  }
  add_limits_of(holders, limits.denies || restrictions.enforces_safe, limits.all);
  return limits;
}

}  // namespace tollgate::cli
