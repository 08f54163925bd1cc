#include "cluster_file/cluster_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "core/yaml_reader.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

/// Slurm holds a node's sockets, cores, threads and CPUs in 16 bits each.
constexpr std::int64_t kMaxHardwareCount = 65533;

Names with_job_default_keys(Names keys) {
  keys.insert(keys.end(), {"def_mem_per_cpu", "def_mem_per_node", "def_mem_per_gpu", "def_cpus_per_gpu",
                           "max_mem_per_cpu", "max_mem_per_node"});
  return keys;
}

Names with_limit_keys(Names keys, LimitKind::Of holder) {
  for (const LimitKind& kind : kLimitKinds) {
    if (kind.is_for(holder)) {
      keys.emplace_back(kind.key);
    }
  }
  return keys;
}

class ClusterFileReader {
 public:
  explicit ClusterFileReader(Diagnostics& diagnostics) : yaml_(diagnostics) {}

  ClusterFile read(const YamlNode& top) {
    if (!yaml_.map(&top, "a cluster file",
                   {"version", "name", "slurm_version", "settings", "nodes", "partitions", "qos", "qos_max_wall",
                    "qos_grp_wall", "qos_flags", "qos_limits", "root_account", "users", "licenses", "reservations"},
                   {"version", "name", "nodes", "partitions"})) {
      return {};
    }
    yaml_.version(top, 1);
    file_.cluster.name = to_lower(yaml_.text(top.find("name")).value_or(""));
    file_.cluster.release =
        yaml_.parsed(top.find("slurm_version"), "a Slurm release", parse_slurm_release).value_or(SlurmRelease{});
    if (top.find("qos") != nullptr) {
      file_.qos = database_names(top.find("qos"));
    }
    read_qos_limits(top);
    for (const YamlEntry& license : yaml_.entries(top.find("licenses"))) {
      file_.licenses[license.key.text] = yaml_.count(&license.value).value_or(0);
    }
    for (const YamlNode& group : yaml_.items(top.find("nodes"))) {
      read_node_group(group);
    }
    read_settings(top.find("settings"));
    for (const YamlNode& partition : yaml_.items(top.find("partitions"))) {
      read_partition(partition);
    }
    for (const YamlNode& partition : yaml_.items(top.find("partitions"))) {
      defined_partition(partition.find("alternate"));
    }
    file_.cluster.alternates = file_.restrictions.alternates();
    if (const YamlNode* root = top.find("root_account")) {
      file_.root_account = read_association(*root, "", file_.qos, "");
    }
    for (const YamlNode& user : yaml_.items(top.find("users"))) {
      read_user(user);
    }
    file_.cluster.has_database =
        file_.cluster.enforces_associations ||
        std::ranges::any_of(file_.users, [](const User& user) { return !user.associations.empty(); });
    for (const YamlNode& reservation : yaml_.items(top.find("reservations"))) {
      read_reservation(reservation);
    }
    return std::move(file_);
  }

 private:
  /// Slurm's database keeps the names of accounts and QOS in lower case.
  Names database_names(const YamlNode* node) { return split(to_lower(join(yaml_.names(node), ",")), ','); }

  std::string unique_name(const YamlNode& owner, std::string_view kind) {
    const auto name = yaml_.text(owner.find("name"));
    if (name && !defined_.emplace(kind, *name).second) {
      yaml_.error(owner.find("name")->span, fmt::format("the {} `{}` is defined twice", kind, *name));
    }
    return name.value_or("");
  }

  std::optional<Mebibytes> memory(const YamlNode* node) {
    const auto size = yaml_.size(node);
    return size && *size > 0 ? std::optional(size->ceil().to_integer()) : std::nullopt;
  }

  std::optional<std::chrono::minutes> minutes(const YamlNode* node) {
    const auto duration = yaml_.duration(node);
    return duration ? std::optional(std::chrono::ceil<std::chrono::minutes>(*duration)) : std::nullopt;
  }

  std::int64_t hardware_count(const YamlNode* node, std::int64_t otherwise) {
    const auto count = yaml_.count(node);
    if (count && (*count < 1 || *count > kMaxHardwareCount)) {
      yaml_.error(node->span, fmt::format("expected a number from 1 to {}, found {}", kMaxHardwareCount, *count));
      return otherwise;
    }
    return count.value_or(otherwise);
  }

  JobDefaults read_job_defaults(const YamlNode& owner) {
    for (const std::string prefix : {"def", "max"}) {
      const YamlNode* per_node = owner.find(prefix + "_mem_per_node");
      if (per_node != nullptr && owner.find(prefix + "_mem_per_cpu") != nullptr) {
        yaml_.error(per_node->span, fmt::format("Slurm takes `{0}_mem_per_cpu` or `{0}_mem_per_node`", prefix),
                    "remove one of them");
      }
    }
    return {.def_mem_per_cpu = memory(owner.find("def_mem_per_cpu")),
            .def_mem_per_node = memory(owner.find("def_mem_per_node")),
            .def_mem_per_gpu = memory(owner.find("def_mem_per_gpu")),
            .def_cpus_per_gpu = yaml_.count(owner.find("def_cpus_per_gpu")),
            .max_mem_per_cpu = memory(owner.find("max_mem_per_cpu")),
            .max_mem_per_node = memory(owner.find("max_mem_per_node"))};
  }

  void read_select_parameters(const YamlNode* node) {
    const Names known = split(
        "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory CR_ONE_TASK_PER_CORE "
        "CR_CORE_DEFAULT_DIST_BLOCK CR_LLN CR_Pack_Nodes CR_NO_DIST_TOPO_BLOCK ENFORCE_BINDING_GRES "
        "ONE_TASK_PER_SHARING_GRES LL_SHARED_GRES MULTIPLE_SHARING_GRES_PJ linear",
        ' ');
    const Names lower = split(to_lower(join(known, ",")), ',');
    for (const std::string& word : split(join(yaml_.names(node), ","), ',')) {
      if (!contains(lower, to_lower(word))) {
        yaml_.error(node->span, fmt::format("`{}` is not one of SelectTypeParameters", word), suggest(word, known));
      }
      apply_select_parameter(file_.cluster, word);
    }
  }

  Names all_gres_and_licenses() const {
    std::set<std::string> names;
    for (const NodeGroup& group : file_.nodes) {
      for (const TresItem& gres : group.shape.gres) {
        names.insert("gres/" + gres.name);
        if (!gres.type.empty()) {
          names.insert(fmt::format("gres/{}:{}", gres.name, gres.type));
        }
      }
    }
    for (const auto& [name, count] : file_.licenses) {
      names.insert("license/" + name);
    }
    return {names.begin(), names.end()};
  }

  std::optional<std::chrono::minutes> finite_minutes(const YamlNode* node) {
    const auto time = minutes(node);
    return time < kUnlimitedTime ? time : std::nullopt;
  }

  std::chrono::minutes over_time(const YamlNode& owner) {
    const YamlNode* node = owner.find("over_time_limit");
    return node != nullptr ? finite_minutes(node).value_or(std::chrono::minutes(0)) : over_time_;
  }

  void read_qos_limits(const YamlNode& top) {
    const auto name_of = [this](const YamlEntry& qos) { return join(defined_qos(&qos.key, {}), ","); };
    const auto limits_of = [&](const YamlEntry& qos) -> QosLimits& { return file_.cluster.qos_limits[name_of(qos)]; };
    for (const YamlEntry& qos : yaml_.entries(top.find("qos_max_wall"))) {
      limits_of(qos).walls.max_wall = finite_minutes(&qos.value);
    }
    for (const YamlEntry& qos : yaml_.entries(top.find("qos_grp_wall"))) {
      limits_of(qos).walls.grp_wall = finite_minutes(&qos.value);
    }
    for (const YamlEntry& qos : yaml_.entries(top.find("qos_flags"))) {
      for (const std::string& flag : yaml_.names(&qos.value)) {
        if (!file_.add_qos_flag(name_of(qos), flag)) {
          Names known{"PartitionTimeLimit", "OverPartQOS"};
          std::ranges::for_each(kQosFlags, [&](const QosFlag& it) { known.emplace_back(it.name); });
          yaml_.error(qos.value.span, fmt::format("a QOS cannot have `{}` here", printable(flag)),
                      suggest(flag, known));
        }
      }
    }
    for (const YamlEntry& qos : yaml_.entries(top.find("qos_limits"))) {
      if (yaml_.map(&qos.value, "a QOS's limits",
                    with_limit_keys({"limit_factor", "usage_factor"}, LimitKind::Of::qos))) {
        QosRestrictions& restrictions = file_.restrictions.qos[name_of(qos)];
        restrictions.limits = read_limits(qos.value);
        restrictions.limit_factor = factor(qos.value.find("limit_factor"));
        restrictions.usage_factor = factor(qos.value.find("usage_factor")).value_or(1);
      }
    }
  }

  std::optional<Fraction> factor(const YamlNode* node) {
    const auto number = yaml_.number(node);
    if (number && *number < 0) {
      yaml_.error(node->span, "a factor cannot be negative");
    }
    return number;
  }

  LimitTable read_limits(const YamlNode& owner) {
    LimitTable limits;
    for (const LimitKind& kind : kLimitKinds) {
      const auto parse = [&](const std::string& text) { return parse_limit(kind, text); };
      if (auto limit = yaml_.parsed(owner.find(std::string(kind.key)), "a limit", parse); limit && !limit->empty()) {
        limits[kind.key] = std::move(*limit);
      }
    }
    return limits;
  }

  void read_settings(const YamlNode* settings) {
    Cluster& cluster = file_.cluster;
    Names tracked = all_gres_and_licenses();
    if (yaml_.map(settings, "the settings",
                  with_job_default_keys({"select_type_parameters", "priority_flags", "allow_spec_resources_usage",
                                         "accounting_storage_tres", "enforce_associations", "enforce_limits",
                                         "enforce_qos", "enforce_safe", "enforce_part_limits", "max_array_size",
                                         "over_time_limit", "gate", "not_modelled"}))) {
      cluster.enforces_associations = yaml_.boolean(settings->find("enforce_associations")).value_or(true);
      cluster.enforces_limits = yaml_.boolean(settings->find("enforce_limits")).value_or(cluster.enforces_associations);
      Restrictions& restrictions = file_.restrictions;
      restrictions.enforces_qos = yaml_.boolean(settings->find("enforce_qos")).value_or(cluster.enforces_associations);
      restrictions.enforces_safe = yaml_.boolean(settings->find("enforce_safe")).value_or(false);
      restrictions.enforce_part_limits =
          yaml_.choice<EnforcePartLimits>(settings->find("enforce_part_limits"), kEnforcePartLimits)
              .value_or(EnforcePartLimits::no);
      restrictions.max_array_size = yaml_.count(settings->find("max_array_size"));
      over_time_ = over_time(*settings);
      cluster.has_gate = yaml_.boolean(settings->find("gate")).value_or(false);
      cluster.not_modelled = yaml_.names(settings->find("not_modelled"));
      read_select_parameters(settings->find("select_type_parameters"));
      cluster.billing_mode = billing_mode_of(split(join(yaml_.names(settings->find("priority_flags")), ","), ','));
      cluster.allow_spec_resources_usage = yaml_.boolean(settings->find("allow_spec_resources_usage")).value_or(false);
      cluster.defaults = read_job_defaults(*settings);
      if (const YamlNode* listed = settings->find("accounting_storage_tres")) {
        tracked = split(join(yaml_.names(listed), ","), ',');
      }
    }
    cluster.tracked_tres = {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"};
    for (const std::string& name : tracked) {
      add_once(cluster.tracked_tres, name);
    }
  }

  void read_gres(const YamlNode& entry, TresList& all) {
    for (const TresItem& item : yaml_.parsed(&entry, "a GRES", parse_tres_list).value_or(TresList{})) {
      const auto same = std::ranges::find_if(
          all, [&](const TresItem& other) { return other.name == item.name && other.type == item.type; });
      if (same == all.end()) {
        all.push_back(item);
      } else {
        yaml_.error(entry.span, fmt::format("the GRES `{}` is listed twice", item.name), "add the counts up");
      }
    }
  }

  void read_node_group(const YamlNode& node) {
    if (!yaml_.map(&node, "a node group",
                   {"names", "sockets", "cores_per_socket", "threads_per_core", "cpus", "memory", "gres", "features",
                    "core_spec_count", "mem_spec_limit"},
                   {"names", "sockets", "cores_per_socket", "memory"})) {
      return;
    }
    NodeShape shape;
    shape.sockets = hardware_count(node.find("sockets"), 1);
    shape.cores_per_socket = hardware_count(node.find("cores_per_socket"), 1);
    shape.threads_per_core = hardware_count(node.find("threads_per_core"), 1);
    const std::int64_t cores = shape.sockets * shape.cores_per_socket;
    shape.cpus = hardware_count(node.find("cpus"), cores * shape.threads_per_core);
    if (shape.cpus > kMaxHardwareCount) {
      yaml_.error(node.span,
                  fmt::format("a node has at most {} CPUs, and these have {}", kMaxHardwareCount, shape.cpus));
    }
    shape.memory = memory(node.find("memory")).value_or(0);
    shape.mem_spec_limit = memory(node.find("mem_spec_limit")).value_or(0);
    shape.core_spec_count = yaml_.count(node.find("core_spec_count")).value_or(0);
    if (shape.core_spec_count >= cores) {
      yaml_.error(node.find("core_spec_count")->span, fmt::format("this leaves none of the {} cores for jobs", cores));
    }
    for (const YamlNode& entry : YamlReader::one_or_more(node.find("gres"))) {
      read_gres(entry, shape.gres);
    }
    shape.features = yaml_.names(node.find("features"));

    const Names names = yaml_.parsed(node.find("names"), "a host list", expand_hostlist).value_or(Names{});
    if (static_cast<std::size_t>(file_.cluster.node_count) + names.size() > kMaxHosts) {
      yaml_.error(node.span, fmt::format("a cluster has at most {} nodes", kMaxHosts));
      return;
    }
    for (const std::string& name : names) {
      if (!defined_.emplace("node", name).second) {
        yaml_.error(node.find("names")->span, fmt::format("the node `{}` is defined twice", name));
        return;
      }
    }
    file_.add_nodes(shape, names);
  }

  std::vector<NodeGroup> listed_nodes(const YamlNode* node) {
    return yaml_.parsed(node, "a host list", [this](const std::string& text) { return file_.select_nodes(text); })
        .value_or(std::vector<NodeGroup>{});
  }

  /// Partitions with the same nodes share them, as in the controller, so that a job's work is counted alike in both.
  NodeGroups shared(const NodeGroups& groups) const {
    const auto same = std::ranges::find(file_.cluster.partitions, groups, &Partition::node_groups);
    return same != file_.cluster.partitions.end() ? same->node_groups : groups;
  }

  void read_partition(const YamlNode& node) {
    if (!yaml_.map(&node, "a partition",
                   with_job_default_keys({"name",
                                          "nodes",
                                          "default",
                                          "max_time",
                                          "default_time",
                                          "min_nodes",
                                          "max_nodes",
                                          "max_cpus_per_node",
                                          "exclusive",
                                          "allow_accounts",
                                          "deny_accounts",
                                          "allow_qos",
                                          "select_type_parameters",
                                          "qos",
                                          "over_time_limit",
                                          "state",
                                          "hidden",
                                          "root_only",
                                          "req_resv",
                                          "allow_groups",
                                          "deny_qos",
                                          "alternate"}),
                   {"name", "nodes"})) {
      return;
    }
    Cluster& cluster = file_.cluster;
    cluster.partitions.push_back({.name = unique_name(node, "partition"),
                                  .node_groups = shared(listed_nodes(node.find("nodes"))),
                                  .max_time = minutes(node.find("max_time")).value_or(kUnlimitedTime),
                                  .default_time = minutes(node.find("default_time")),
                                  .min_nodes = yaml_.count(node.find("min_nodes")).value_or(0),
                                  .max_nodes = yaml_.count(node.find("max_nodes")),
                                  .max_cpus_per_node = yaml_.count(node.find("max_cpus_per_node")),
                                  .exclusive = yaml_.boolean(node.find("exclusive")).value_or(false),
                                  .defaults = read_job_defaults(node),
                                  .allow_accounts = database_names(node.find("allow_accounts")),
                                  .deny_accounts = database_names(node.find("deny_accounts")),
                                  .allow_qos = database_names(node.find("allow_qos")),
                                  .qos = named_qos(node, "qos"),
                                  .over_time = over_time(node)});
    file_.restrictions.partitions[cluster.partitions.back().name] = {
        .state = yaml_.choice<PartitionState>(node.find("state"), kPartitionStates).value_or(PartitionState::up),
        .hidden = yaml_.boolean(node.find("hidden")).value_or(false),
        .root_only = yaml_.boolean(node.find("root_only")).value_or(false),
        .needs_reservation = yaml_.boolean(node.find("req_resv")).value_or(false),
        .allow_groups = yaml_.names(node.find("allow_groups")),
        .deny_qos = database_names(node.find("deny_qos")),
        .alternate = yaml_.text(node.find("alternate")).value_or("")};
    if (const auto word = yaml_.text(node.find("select_type_parameters"))) {
      if (!(cluster.partitions.back().select_type = parse_partition_select_type(*word))) {
        yaml_.error(node.find("select_type_parameters")->span,
                    fmt::format("a partition cannot have `{}`", printable(*word)),
                    "it takes CR_Core, CR_Core_Memory, CR_Socket or CR_Socket_Memory");
      }
    }
    if (yaml_.boolean(node.find("default")).value_or(false)) {
      if (!cluster.default_partition.empty()) {
        yaml_.error(node.find("default")->span,
                    fmt::format("`{}` is the default partition already", cluster.default_partition));
      }
      cluster.default_partition = cluster.partitions.back().name;
    }
  }

  Names defined_qos(const YamlNode* node, const Names& otherwise) {
    const Names names = database_names(node);
    for (const std::string& name : names) {
      if (name != "normal" && !contains(file_.qos, name)) {
        yaml_.error(node->span, fmt::format("the QOS `{}` is not in the file's `qos` list", name),
                    suggest(name, file_.qos));
      }
    }
    return node != nullptr ? names : otherwise;
  }

  std::string defined_partition(const YamlNode* node) {
    const auto name = yaml_.text(node);
    if (name && file_.cluster.find_partition(*name) == nullptr) {
      Names names;
      std::ranges::transform(file_.cluster.partitions, std::back_inserter(names), &Partition::name);
      yaml_.error(node->span, fmt::format("there is no partition `{}`", *name), suggest(*name, names));
    }
    return name.value_or("");
  }

  std::string named_qos(const YamlNode& owner, const char* key) {
    const YamlNode* node = owner.find(key);
    return yaml_.is_scalar(node, "a QOS") ? join(defined_qos(node, {}), ",") : "";
  }

  /// `qos` and `default_qos` are the user's, for an association that has none of its own.
  Association read_association(const YamlNode& entry, const std::string& user, const Names& qos,
                               const std::string& default_qos) {
    const bool in_full = entry.kind == YamlNode::Kind::map;
    if (in_full) {
      yaml_.map(&entry, "an association",
                with_limit_keys({"name", "partition", "qos", "default_qos", "max_wall", "grp_wall", "parents"},
                                LimitKind::Of::association),
                {"name"});
    }
    Association association{.account = to_lower(yaml_.text(in_full ? entry.find("name") : &entry).value_or("")),
                            .partition = defined_partition(entry.find("partition")),
                            .default_qos = named_qos(entry, "default_qos"),
                            .qos = defined_qos(entry.find("qos"), qos),
                            .walls = {finite_minutes(entry.find("max_wall")), finite_minutes(entry.find("grp_wall"))}};
    if (association.default_qos.empty()) {
      const bool inherited = contains(association.qos, default_qos);
      association.default_qos = qos_by_default(inherited ? default_qos : "", association.qos);
    }
    if (in_full) {
      file_.restrictions.associations[{user, association.account, association.partition}] = {
          read_limits(entry), database_names(entry.find("parents"))};
    }
    return association;
  }

  void read_user(const YamlNode& node) {
    if (!yaml_.map(&node, "a user", {"name", "groups", "accounts", "qos", "default_qos", "admin"}, {"name"})) {
      return;
    }
    User user{.name = unique_name(node, "user"), .groups = yaml_.names(node.find("groups"))};
    user.is_operator = yaml_.choice<int>(node.find("admin"), {"operator", "admin"}) || user.name == "root";
    const Names users_qos = defined_qos(node.find("qos"), file_.qos);
    const std::string users_default = named_qos(node, "default_qos");
    for (const YamlNode& entry : YamlReader::one_or_more(node.find("accounts"))) {
      user.associations.push_back(read_association(entry, user.name, users_qos, users_default));
    }
    user.default_account = user.associations.empty() ? "" : user.associations.front().account;
    file_.users.push_back(std::move(user));
  }

  void read_reservation(const YamlNode& node) {
    if (!yaml_.map(&node, "a reservation", {"name", "start", "end", "nodes", "partition", "maintenance"},
                   {"name", "start", "end", "nodes"})) {
      return;
    }
    const auto start = yaml_.instant(node.find("start"), {});
    const auto end = yaml_.instant(node.find("end"), {});
    if (start && end && *end <= *start) {
      yaml_.error(node.find("end")->span, "the reservation ends before it starts");
    }
    Reservation reservation{.name = unique_name(node, "reservation"),
                            .start = start.value_or(Instant{}),
                            .end = end.value_or(Instant{}),
                            .partition = defined_partition(node.find("partition")),
                            .maintenance = yaml_.boolean(node.find("maintenance")).value_or(false)};
    const std::vector<NodeGroup> reserved = listed_nodes(node.find("nodes"));
    reservation.partitions = file_.partitions_with(reserved);
    for (const NodeGroup& group : reserved) {
      reservation.node_count += std::ssize(group.names);
    }
    if (const YamlNode* nodes = node.find("nodes")) {
      file_.reserved_nodes[reservation.name] = nodes->text;
    }
    file_.cluster.reservations.push_back(std::move(reservation));
  }

  YamlReader yaml_;
  ClusterFile file_;
  /// The cluster's.
  std::chrono::minutes over_time_{0};
  /// Kinds and names.
  std::set<std::pair<std::string_view, std::string>> defined_;
};

}  // namespace

std::optional<ClusterFile> load_cluster_file(Source source, Diagnostics& diagnostics) {
  Diagnostics found;
  std::optional<ClusterFile> file;
  if (const auto top = parse_yaml(std::move(source), found)) {
    file = ClusterFileReader(found).read(*top);
  }
  diagnostics.insert(diagnostics.end(), found.begin(), found.end());
  return has_errors(found) ? std::nullopt : std::move(file);
}

}  // namespace tollgate
