#include "cli/live/live_cluster.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/support/command.h"
#include "core/process.h"
#include "model/hostlist.h"

namespace tollgate::cli {
namespace {

void add_assignment(SlurmRecord& record, std::string_view assignment) {
  if (const auto equals = assignment.find('='); equals != std::string_view::npos) {
    const std::string_view value = trim(assignment.substr(equals + 1));
    // The first wins: free text, such as a node's Reason, comes last and can look like anything.
    record.values.emplace(trim(assignment.substr(0, equals)), value == "(null)" ? "" : value);
  }
}

SlurmRecord record_of(std::string_view text, char separator) {
  SlurmRecord record;
  for (const std::string& assignment : split(text, separator)) {
    add_assignment(record, assignment);
  }
  return record;
}

/// `scontrol show KIND`, whose lines start with `first_key`.
std::vector<SlurmRecord> show_records(const std::string& kind, const std::string& first_key) {
  std::vector<SlurmRecord> records;
  for (const std::string& line : split(or_throw(output_of({"scontrol", "--all", "--oneliner", "show", kind})), '\n')) {
    if (line.starts_with(first_key + "=")) {
      records.push_back(record_of(line, ' '));
    }
  }
  return records;
}

JobDefaults live_job_defaults(const SlurmRecord& record) {
  const auto positive = [](std::optional<std::int64_t> number) { return number > 0 ? number : std::nullopt; };
  const SlurmRecord per_gpu = record_of(record.text("JobDefaults"), ',');
  return {.def_mem_per_cpu = positive(record.number("DefMemPerCPU")),
          .def_mem_per_node = positive(record.number("DefMemPerNode")),
          .def_mem_per_gpu = positive(per_gpu.number("DefMemPerGPU")),
          .def_cpus_per_gpu = positive(per_gpu.number("DefCpuPerGPU")),
          .max_mem_per_cpu = positive(record.number("MaxMemPerCPU")),
          .max_mem_per_node = positive(record.number("MaxMemPerNode"))};
}

Cluster live_settings(const SlurmRecord& config) {
  Cluster cluster{
      .name = config.text("ClusterName"),
      .release = or_throw(parse_slurm_release(config.text("SLURM_VERSION")), "scontrol show config"),
      .allow_spec_resources_usage = contains({"yes", "1"}, to_lower(config.text("AllowSpecResourcesUsage"))),
      .defaults = live_job_defaults(config),
      .billing_mode = billing_mode_of(split(config.text("PriorityFlags"), ',')),
      .tracked_tres = split(config.text("AccountingStorageTRES"), ','),
      .has_database = config.text("AccountingStorageType").ends_with("slurmdbd"),
      .enforces_associations = contains(split(config.text("AccountingStorageEnforce"), ','), "associations"),
      .enforces_limits = contains(split(config.text("AccountingStorageEnforce"), ','), "limits"),
      .has_gate = config.text("BurstBufferType").ends_with("tollgate")};
  if (config.text("TopologyPlugin").ends_with("block")) {
    cluster.not_modelled.emplace_back("TopologyPlugin=topology/block");
  }
  if (config.text("SelectType") == "select/linear") {
    apply_select_parameter(cluster, "linear");
  }
  for (const std::string& word : split(config.text("SelectTypeParameters"), ',')) {
    apply_select_parameter(cluster, word);
  }
  return cluster;
}

/// Adds the nodes, and gives their names.
std::set<std::string> add_live_nodes(ClusterFile& facts) {
  std::set<std::string> names;
  for (const SlurmRecord& node : show_records("node", "NodeName")) {
    const auto at_least_one = [&](std::string_view key) {
      return std::max<std::int64_t>(1, node.number(key).value_or(1));
    };
    facts.add_nodes({.sockets = at_least_one("Sockets"),
                     .cores_per_socket = at_least_one("CoresPerSocket"),
                     .threads_per_core = at_least_one("ThreadsPerCore"),
                     .cpus = at_least_one("CPUTot"),
                     .memory = node.number("RealMemory").value_or(0),
                     .core_spec_count = node.number("CoreSpecCount").value_or(0),
                     .mem_spec_limit = node.number("MemSpecLimit").value_or(0),
                     .gres = parse_node_gres(node.text("Gres")),
                     .features = split(node.text("AvailableFeatures"), ',')},
                    {node.text("NodeName")});
    names.insert(node.text("NodeName"));
    if (!node.text("RestrictedCoresPerGPU").empty()) {
      add_once(facts.cluster.not_modelled, "RestrictedCoresPerGPU");
    }
  }
  return names;
}

/// A record's nodes without those that scontrol does not show, such as FUTURE ones.
std::string shown_nodes(const SlurmRecord& record, const std::set<std::string>& shown) {
  std::string listed = record.text("Nodes");
  if (listed.empty() || listed == "ALL") {
    return listed;
  }
  Names names = or_throw(expand_hostlist(listed), "scontrol");
  std::erase_if(names, [&](const std::string& name) { return !shown.contains(name); });
  return compress_hostlist(names);
}

Partition live_partition(const SlurmRecord& record, std::vector<NodeGroup> nodes) {
  const auto minutes = [&](std::string_view key) {
    const auto duration = parse_duration(record.text(key));
    return duration ? std::optional(std::chrono::ceil<std::chrono::minutes>(*duration)) : std::nullopt;
  };
  const auto listed = [&](std::string_view key) {
    return record.text(key) == "ALL" ? Names{} : split(to_lower(record.text(key)), ',');
  };
  return {
      .name = record.text("PartitionName"),
      .node_groups = std::move(nodes),
      .max_time = minutes("MaxTime").value_or(kUnlimitedTime),
      .default_time = minutes("DefaultTime"),
      .min_nodes = record.number("MinNodes").value_or(0),
      .max_nodes = record.number("MaxNodes"),
      .max_cpus_per_node = record.number("MaxCPUsPerNode"),
      .exclusive = record.text("OverSubscribe") == "EXCLUSIVE" || contains({"NODE", "TOPO"}, record.text("Exclusive")),
      .defaults = live_job_defaults(record),
      .allow_accounts = listed("AllowAccounts"),
      .deny_accounts = listed("DenyAccounts"),
      .allow_qos = listed("AllowQos"),
      .select_type = parse_partition_select_type(record.text("SelectTypeParameters")),
      .qos = record.text("QoS") == "N/A" ? "" : to_lower(record.text("QoS"))};
}

/// A word that is not among `words` stands for the first.
template <typename Enum>
Enum choice_in(const std::string& word, const Names& words) {
  const auto found = std::ranges::find(words, to_lower(word));
  return static_cast<Enum>(found != words.end() ? found - words.begin() : 0);
}

Restrictions live_restrictions(const SlurmRecord& config) {
  const Names enforced = split(config.text("AccountingStorageEnforce"), ',');
  return {.enforces_qos = contains(enforced, "qos"),
          .enforces_safe = contains(enforced, "safe"),
          .enforce_part_limits = choice_in<EnforcePartLimits>(config.text("EnforcePartLimits"), kEnforcePartLimits),
          .max_array_size = config.number("MaxArraySize")};
}

PartitionRestrictions live_partition_restrictions(const SlurmRecord& record) {
  return {.state = choice_in<PartitionState>(record.text("State"), kPartitionStates),
          .hidden = record.text("Hidden") == "YES",
          .root_only = record.text("RootOnly") == "YES",
          .needs_reservation = record.text("ReqResv") == "YES",
          .allow_groups = record.text("AllowGroups") == "ALL" ? Names{} : split(record.text("AllowGroups"), ','),
          .deny_qos = split(to_lower(record.text("DenyQos")), ','),
          .alternate = record.text("Alternate")};
}

Reservation live_reservation(const SlurmRecord& record) {
  const auto instant = [&](std::string_view key) { return instant_of(record.number(key).value_or(0)); };
  return {.name = record.text("ReservationName"),
          .start = instant("StartTime"),
          .end = instant("EndTime"),
          .partition = record.text("PartitionName"),
          .node_count = record.number("NodeCnt").value_or(0),
          .maintenance = contains(split(record.text("Flags"), ','), "MAINT")};
}

}  // namespace

std::string SlurmRecord::text(std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

std::optional<std::int64_t> SlurmRecord::number(std::string_view key) const { return parse_integer(text(key)); }

std::optional<std::filesystem::path> find_slurm_conf() {
  if (const char* named = std::getenv("SLURM_CONF"); named != nullptr && *named != '\0') {
    return named;
  }
  for (const char* path : {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/usr/local/etc/slurm.conf",
                           "/run/slurm/conf/slurm.conf"}) {
    if (std::error_code unreadable; std::filesystem::exists(path, unreadable)) {
      return path;
    }
  }
  const auto config = output_of({"scontrol", "show", "config"}, std::chrono::seconds(5));
  const std::string path = config ? record_of(*config, '\n').text("SLURM_CONF") : "";
  return path.empty() ? std::nullopt : std::optional<std::filesystem::path>(path);
}

LiveCluster read_live_cluster() {
  ::setenv("SLURM_TIME_FORMAT", "%s", 1);
  LiveCluster live;  // not in braces: GCC 14 destroys `facts` twice if the next member's initialiser throws
  live.config = record_of(or_throw(output_of({"scontrol", "show", "config"})), '\n');
  ClusterFile& facts = live.facts;
  facts.cluster = live_settings(live.config);
  facts.restrictions = live_restrictions(live.config);
  const auto nodes = add_live_nodes(facts);
  for (const SlurmRecord& record : show_records("partition", "PartitionName")) {
    const std::string name = record.text("PartitionName");
    facts.cluster.partitions.push_back(
        live_partition(record, or_throw(facts.select_nodes(shown_nodes(record, nodes)))));
    facts.restrictions.partitions[name] = live_partition_restrictions(record);
    const SlurmRecord& setter = contains({"NONE", ""}, record.text("OverTimeLimit")) ? live.config : record;
    const std::string over_time = setter.text("OverTimeLimit");  // the cluster's is like "60 min"
    facts.cluster.partitions.back().over_time =
        std::chrono::minutes(parse_integer(over_time.substr(0, over_time.find(' '))).value_or(0));
    if (over_time == "UNLIMITED") {
      live.never_stopping.push_back(name);
    }
    if (record.number("MaxCPUsPerSocket")) {
      add_once(facts.cluster.not_modelled, "MaxCPUsPerSocket");
    }
    live.weights[name] = record.text("TRESBillingWeights");
    if (record.text("Default") == "YES") {
      facts.cluster.default_partition = name;
    }
  }
  for (auto& [name, partition] : facts.restrictions.partitions) {
    // Slurm takes any name for an Alternate.
    if (facts.cluster.find_partition(partition.alternate) == nullptr) {
      partition.alternate.clear();
    }
  }
  facts.cluster.alternates = facts.restrictions.alternates();
  for (const SlurmRecord& record : show_records("reservation", "ReservationName")) {
    facts.cluster.reservations.push_back(live_reservation(record));
    const std::string& reserved = facts.reserved_nodes[record.text("ReservationName")] = shown_nodes(record, nodes);
    facts.cluster.reservations.back().partitions = facts.partitions_with(or_throw(facts.select_nodes(reserved)));
  }
  for (const SlurmRecord& record : show_records("licenses", "LicenseName")) {
    facts.licenses[record.text("LicenseName")] = record.number("Total").value_or(0);
  }
  return live;
}

}  // namespace tollgate::cli
