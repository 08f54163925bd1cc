#pragma once

#include <algorithm>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/instant.h"
#include "core/text.h"
#include "core/units.h"
#include "model/time_limit.h"
#include "model/tres.h"

namespace tollgate {

/// What one node has.
struct NodeShape {
  std::int64_t sockets = 1;
  std::int64_t cores_per_socket = 1;
  std::int64_t threads_per_core = 1;
  /// Slurm's CPUs=, specialised cores included: threads as a rule, cores on some clusters.
  std::int64_t cpus = 1;
  Mebibytes memory = 0;
  std::int64_t core_spec_count = 0;
  Mebibytes mem_spec_limit = 0;
  TresList gres;
  Names features;

  bool operator==(const NodeShape&) const = default;
};

/// A partition's nodes of one shape, so that judging costs the same however many there are.
struct NodeGroup {
  NodeShape shape;
  /// Sorted, for binary search.
  Names names;

  bool operator==(const NodeGroup&) const = default;
};

/// A partition's nodes. Copies share them, so that copying a partition takes the same however many there are.
class NodeGroups {
 public:
  NodeGroups(std::vector<NodeGroup> groups = {});

  [[nodiscard]] auto begin() const { return shared_->groups.begin(); }
  [[nodiscard]] auto end() const { return shared_->groups.end(); }
  [[nodiscard]] std::size_t size() const { return shared_->groups.size(); }
  [[nodiscard]] bool empty() const { return shared_->groups.empty(); }
  const NodeGroup& operator[](std::size_t index) const { return shared_->groups[index]; }
  bool operator==(const NodeGroups& other) const { return shared_->groups == other.shared_->groups; }

  /// Each type of GPU once, in the order of the nodes. A GPU with no type is "".
  [[nodiscard]] const Names& gpu_types() const { return shared_->gpu_types; }

 private:
  struct Shared {
    std::vector<NodeGroup> groups;
    Names gpu_types;
  };
  std::shared_ptr<const Shared> shared_;
};

/// DefMemPerCPU and its kin. Absent where Slurm has none, or "unlimited".
struct JobDefaults {
  std::optional<Mebibytes> def_mem_per_cpu;
  std::optional<Mebibytes> def_mem_per_node;
  std::optional<Mebibytes> def_mem_per_gpu;
  std::optional<std::int64_t> def_cpus_per_gpu;
  std::optional<Mebibytes> max_mem_per_cpu;
  std::optional<Mebibytes> max_mem_per_node;

  bool operator==(const JobDefaults&) const = default;
};

/// The unit in which nodes are handed out: CR_CPU, CR_Core, CR_Socket, or whole (select/linear).
enum class AllocationUnit : std::uint8_t { cpu, core, socket, node };

/// What SelectTypeParameters says of handing out nodes.
struct SelectType {
  AllocationUnit unit;
  bool allocates_memory;

  bool operator==(const SelectType&) const = default;
};

struct Partition {
  std::string name;
  NodeGroups node_groups = {};
  std::chrono::minutes max_time = kUnlimitedTime;
  std::optional<std::chrono::minutes> default_time;
  std::int64_t min_nodes = 0;
  std::optional<std::int64_t> max_nodes;
  std::optional<std::int64_t> max_cpus_per_node;
  /// OverSubscribe=EXCLUSIVE.
  bool exclusive = false;
  /// The partition's own; the cluster's apply where these are absent.
  JobDefaults defaults;
  /// An empty allow list allows all.
  Names allow_accounts;
  Names deny_accounts;
  Names allow_qos;
  /// Its own SelectTypeParameters.
  std::optional<SelectType> select_type;
  /// Its own QOS; empty for none.
  std::string qos = {};
  /// Its own OverTimeLimit, or else the cluster's. 0 if that is unlimited.
  std::chrono::minutes over_time{0};

  bool operator==(const Partition&) const = default;
};

/// What a QOS says of the time limit of a job that gives none.
struct QosLimits {
  WallLimits walls;
  /// Its flags PartitionTimeLimit and OverPartQOS.
  bool lifts_max_time = false;
  bool overrides_partition = false;

  bool operator==(const QosLimits&) const = default;
};

struct Reservation {
  std::string name;
  Instant start;
  Instant end;
  /// Empty where it names none.
  std::string partition;
  std::int64_t node_count = 0;
  bool maintenance = false;
  /// Those that have any of its nodes.
  Names partitions = {};

  bool operator==(const Reservation&) const = default;
};

/// Such as 24.11.
struct SlurmRelease {
  int year = 24;
  int month = 11;
  auto operator<=>(const SlurmRelease&) const = default;
};

/// How PriorityFlags has Slurm combine billing weights.
enum class BillingMode : std::uint8_t { sum, max_tres, max_tres_gres };

/// The facts that verdicts and weights depend on. It says what the nodes have, never what is free or up.
struct Cluster {
  std::string name;
  SlurmRelease release;
  AllocationUnit allocation_unit = AllocationUnit::core;
  /// The _Memory suffix of SelectTypeParameters.
  bool allocates_memory = true;
  /// CR_ONE_TASK_PER_CORE.
  bool one_task_per_core = false;
  bool allow_spec_resources_usage = false;
  JobDefaults defaults;
  BillingMode billing_mode = BillingMode::sum;
  /// Every TRES that Slurm tracks, as it names them: "cpu", "mem", "gres/gpu:h100".
  Names tracked_tres;

  /// AccountingStorageType is slurmdbd, so Slurm knows who is in which account.
  bool has_database = true;
  /// AccountingStorageEnforce has `associations`.
  bool enforces_associations = true;
  /// AccountingStorageEnforce has `limits` too.
  bool enforces_limits = true;
  /// A QOS with no such limits is left out.
  std::map<std::string, QosLimits, std::less<>> qos_limits;
  /// BurstBufferType is tollgate's.
  bool has_gate = false;
  /// PreemptMode is not OFF. Only the controller knows.
  bool preempts = false;
  /// Settings that change what a job gets and that no forecast takes in. The controller does not collect them.
  Names not_modelled;

  std::int64_t node_count = 0;
  std::vector<Partition> partitions;
  /// Empty where there is none.
  std::string default_partition;
  std::vector<Reservation> reservations;
  /// Where Slurm sends the jobs of each partition that takes none and has an Alternate. Only the controller knows.
  std::map<std::string, std::string, std::less<>> alternates;

  [[nodiscard]] const Partition* find_partition(std::string_view wanted) const {
    const auto found = std::ranges::find(partitions, wanted, &Partition::name);
    return found == partitions.end() ? nullptr : &*found;
  }
  /// Slurm ignores a partition's own parameters unless the cluster hands out cores or sockets.
  [[nodiscard]] SelectType select_type_in(const Partition& partition) const {
    const bool may_differ = allocation_unit == AllocationUnit::core || allocation_unit == AllocationUnit::socket;
    return may_differ && partition.select_type ? *partition.select_type : SelectType{allocation_unit, allocates_memory};
  }
  bool operator==(const Cluster&) const = default;
};

/// The types of those partitions' GPUs, each once. A GPU with no type is left out.
[[nodiscard]] Names named_gpu_types(std::span<const Partition> partitions);

}  // namespace tollgate
