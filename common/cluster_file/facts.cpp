// How Slurm's settings become facts, whether they come from a cluster file or from scontrol.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "cluster_file/cluster_file.h"
#include "model/hostlist.h"

namespace tollgate {

void ClusterFile::add_nodes(const NodeShape& shape, const Names& names) {
  const auto found = std::ranges::find(nodes, shape, &NodeGroup::shape);
  Names& held = (found == nodes.end() ? nodes.emplace_back(NodeGroup{.shape = shape}) : *found).names;
  const auto added = held.insert(held.end(), names.begin(), names.end());
  std::sort(added, held.end());
  std::inplace_merge(held.begin(), added, held.end());
  cluster.node_count += std::ssize(names);
}

Names ClusterFile::partitions_with(const std::vector<NodeGroup>& groups) const {
  const auto has_any = [&](const NodeGroup& own) {
    const auto is_own = [&](const std::string& name) { return std::ranges::binary_search(own.names, name); };
    return std::ranges::any_of(groups, [&](const NodeGroup& group) {
      return group.shape == own.shape && std::ranges::any_of(group.names, is_own);
    });
  };
  Names names;
  for (const Partition& partition : cluster.partitions) {
    if (std::ranges::any_of(partition.node_groups, has_any)) {
      names.push_back(partition.name);
    }
  }
  return names;
}

Result<std::vector<NodeGroup>> ClusterFile::select_nodes(std::string_view hostlist) const {
  if (to_lower(trim(hostlist)) == "all") {
    return nodes;
  }
  std::vector<NodeGroup> selected;
  if (trim(hostlist).empty()) {
    return selected;
  }
  auto names = expand_hostlist(hostlist);
  if (!names) {
    return names.error();
  }
  std::ranges::sort(*names);
  names->erase(std::unique(names->begin(), names->end()), names->end());
  for (const NodeGroup& group : nodes) {
    const auto in_group = std::ranges::stable_partition(
        *names, [&](const std::string& name) { return !std::ranges::binary_search(group.names, name); });
    if (!in_group.empty()) {
      selected.push_back({group.shape, Names(in_group.begin(), in_group.end())});
      names->erase(in_group.begin(), in_group.end());
    }
  }
  if (!names->empty()) {
    return Error{fmt::format("there is no node `{}`", printable(names->front())), "define it under `nodes`"};
  }
  return selected;
}

Result<SlurmRelease> parse_slurm_release(std::string_view text) {
  const Names parts = split(text, '.');
  const auto year = parts.size() >= 2 ? parse_integer(parts[0]) : std::nullopt;
  const auto month = parts.size() >= 2 ? parse_integer(parts[1]) : std::nullopt;
  if (!year || !month || *year < 0 || *year > 99 || *month < 1 || *month > 12) {
    return Error{fmt::format("`{}` is not a Slurm release", printable(text)), "write it like `24.11`"};
  }
  return SlurmRelease{static_cast<int>(*year), static_cast<int>(*month)};
}

TresList parse_node_gres(std::string_view text) {
  std::string plain;
  bool in_brackets = false;
  for (const char letter : text) {
    if (letter == '(' || letter == ')') {
      in_brackets = letter == '(';
    } else if (!in_brackets) {
      plain += letter;
    }
  }
  TresList gres;
  for (const std::string& entry : split(plain, ',')) {
    Names words = split(entry, ':');
    std::erase(words, "no_consume");
    const auto items = parse_tres_list(join(words, ":"));
    if (!items || items->empty()) {
      continue;
    }
    const TresItem& item = items->front();
    const auto same = std::ranges::find_if(
        gres, [&](const TresItem& other) { return other.name == item.name && other.type == item.type; });
    if (same == gres.end()) {
      gres.push_back(item);
    } else {
      same->count += item.count;
    }
  }
  return gres;
}

void apply_select_parameter(Cluster& cluster, std::string_view word) {
  const std::string lower = to_lower(word);
  if (lower == "cr_one_task_per_core") {
    cluster.one_task_per_core = true;
  } else if (lower == "enforce_binding_gres") {
    add_once(cluster.not_modelled, "SelectTypeParameters=ENFORCE_BINDING_GRES");
  }
  for (const auto& [name, unit] : {std::pair<std::string, AllocationUnit>{"cr_cpu", AllocationUnit::cpu},
                                   {"cr_core", AllocationUnit::core},
                                   {"cr_socket", AllocationUnit::socket}}) {
    if (lower == name || lower == name + "_memory") {
      cluster.allocation_unit = unit;
      cluster.allocates_memory = lower != name;
    }
  }
  // Only select/linear takes CR_Memory alone; "linear" stands for that plugin with no parameter.
  if (lower == "cr_memory" || lower == "linear") {
    cluster.allocation_unit = AllocationUnit::node;
    cluster.allocates_memory = lower == "cr_memory";
  }
}

std::optional<SelectType> parse_partition_select_type(std::string_view word) {
  Cluster alone{.allocation_unit = AllocationUnit::node};
  apply_select_parameter(alone, word);
  const bool is_known =
      alone.allocation_unit == AllocationUnit::core || alone.allocation_unit == AllocationUnit::socket;
  return is_known ? std::optional(SelectType{alone.allocation_unit, alone.allocates_memory}) : std::nullopt;
}

BillingMode billing_mode_of(const Names& priority_flags) {
  const Names flags = split(to_lower(join(priority_flags, ",")), ',');
  if (contains(flags, "max_tres_gres")) {
    return BillingMode::max_tres_gres;
  }
  return contains(flags, "max_tres") ? BillingMode::max_tres : BillingMode::sum;
}

bool ClusterFile::add_qos_flag(const std::string& name, std::string_view flag) {
  const std::string lower = to_lower(flag);
  const auto* const known =
      std::ranges::find_if(kQosFlags, [&](const QosFlag& it) { return to_lower(it.name) == lower; });
  if (lower == "partitiontimelimit") {
    cluster.qos_limits[name].lifts_max_time = true;
  } else if (lower == "overpartqos") {
    cluster.qos_limits[name].overrides_partition = true;
  } else if (known != kQosFlags.end()) {
    restrictions.qos[name].*known->member = true;
  } else {
    return false;
  }
  return true;
}

std::string qos_by_default(const std::string& named_default, const Names& allowed) {
  if (!named_default.empty()) {
    return named_default;
  }
  return allowed.size() == 1 ? allowed.front() : "normal";
}

}  // namespace tollgate
