#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "core/fraction.h"
#include "core/text.h"
#include "model/cluster.h"
#include "model/run.h"

// What Slurm itself holds a job to, after the policy. Only the command needs it, so it is not in `Cluster`, which the
// controller fills.
namespace tollgate {

/// What a limit is compared with.
enum class Counted : std::uint8_t {
  held,
  held_per_node,
  /// It is a minimum.
  least_held,
  /// What the job holds, times its time limit.
  minutes,
  /// The time limit alone.
  wall,
  running_jobs,
  /// Each task of an array is one.
  submitted_jobs,
};

/// One of the limits that sacctmgr sets.
struct LimitKind {
  enum class Of : std::uint8_t { qos, association, both };

  /// In a cluster file.
  std::string_view key;
  /// In sacctmgr.
  std::string_view name;
  Counted counted;
  Of of;
  /// The association's limit that a QOS with this one sets aside, where that has another key.
  std::string_view sets_aside = {};
  SlurmRelease since = {0, 0};

  [[nodiscard]] bool counts_jobs() const {
    return counted == Counted::running_jobs || counted == Counted::submitted_jobs;
  }
  /// That of each account above an association holds too.
  [[nodiscard]] bool is_of_group() const { return key.starts_with("grp_"); }
  [[nodiscard]] bool is_for(Of holder) const { return of == holder || of == Of::both; }
};

/// All but MaxWall and GrpWall, which the controller needs too.
inline constexpr auto kLimitKinds = [] {
  using enum Counted;
  using enum LimitKind::Of;
  return std::to_array<LimitKind>({
      {"max_jobs", "MaxJobs", running_jobs, association},
      {"max_jobs_per_user", "MaxJobsPerUser", running_jobs, qos, "max_jobs"},
      {"max_jobs_per_account", "MaxJobsPerAccount", running_jobs, qos, "max_jobs"},
      {"grp_jobs", "GrpJobs", running_jobs, both},
      {"max_submit_jobs", "MaxSubmitJobs", submitted_jobs, association},
      {"max_submit_jobs_per_user", "MaxSubmitJobsPerUser", submitted_jobs, qos, "max_submit_jobs"},
      {"max_submit_jobs_per_account", "MaxSubmitJobsPerAccount", submitted_jobs, qos, "max_submit_jobs"},
      {"grp_submit_jobs", "GrpSubmitJobs", submitted_jobs, both},
      {"max_tres", "MaxTRES", held, both},
      {"max_tres_per_node", "MaxTRESPerNode", held_per_node, both},
      {"max_tres_per_user", "MaxTRESPerUser", held, qos},
      {"max_tres_per_account", "MaxTRESPerAccount", held, qos},
      {"grp_tres", "GrpTRES", held, both},
      {"min_tres", "MinTRES", least_held, qos},
      {"max_tres_mins", "MaxTRESMins", minutes, both},
      {"grp_tres_mins", "GrpTRESMins", minutes, both},
      {"grp_tres_run_mins", "GrpTRESRunMins", minutes, both},
      {"max_tres_run_mins_per_user", "MaxTRESRunMinsPerUser", minutes, qos, {}, {24, 5}},
      {"max_tres_run_mins_per_account", "MaxTRESRunMinsPerAccount", minutes, qos, {}, {24, 5}},
  });
}();

/// By the key of a LimitKind. A count of jobs is under the TRES "".
using LimitTable = std::map<std::string_view, TresCounts>;

/// Takes in a limit as sacctmgr shows it: "cpu=4,mem=8G", a count of jobs, or nothing.
Result<TresCounts> parse_limit(const LimitKind& kind, std::string_view text);
[[nodiscard]] std::string format_limit(const LimitKind& kind, const TresCounts& limit);

struct QosRestrictions {
  LimitTable limits;
  /// Scales an association's MaxTRES and GrpTRES.
  std::optional<Fraction> limit_factor;
  /// Scales a job's time, where that `counts_usage`.
  Fraction usage_factor = 1;
  bool denies = false;
  bool lifts_max_nodes = false;
  bool lifts_min_nodes = false;
  bool needs_reservation = false;
  /// Its limits on what a job holds are percentages of its partition, or else of the cluster.
  bool is_relative = false;
  bool counts_usage = false;

  bool operator==(const QosRestrictions&) const = default;
};

struct QosFlag {
  std::string_view name;
  bool QosRestrictions::* member;
};
inline constexpr auto kQosFlags = std::to_array<QosFlag>({
    {"DenyOnLimit", &QosRestrictions::denies},
    {"PartitionMaxNodes", &QosRestrictions::lifts_max_nodes},
    {"PartitionMinNodes", &QosRestrictions::lifts_min_nodes},
    {"RequiresReservation", &QosRestrictions::needs_reservation},
    {"Relative", &QosRestrictions::is_relative},
    {"UsageFactorSafe", &QosRestrictions::counts_usage},
});

struct AssociationRestrictions {
  /// With those that it inherits, and the tightest of each Grp limit above it.
  LimitTable limits;
  /// The accounts above its own, without the root.
  Names parents;

  bool operator==(const AssociationRestrictions&) const = default;
};

enum class PartitionState : std::uint8_t { up, down, drain, inactive };
/// In the order of PartitionState.
inline const Names kPartitionStates{"up", "down", "drain", "inactive"};

struct PartitionRestrictions {
  PartitionState state = PartitionState::up;
  bool hidden = false;
  bool root_only = false;
  bool needs_reservation = false;
  /// An empty list allows all.
  Names allow_groups;
  Names deny_qos;
  std::string alternate;

  bool operator==(const PartitionRestrictions&) const = default;
};

/// A user, an account and a partition. The user is empty for an account itself.
using AssociationKey = std::tuple<std::string, std::string, std::string>;

/// In how many of its partitions a job must be within the limits when it is submitted.
enum class EnforcePartLimits : std::uint8_t { no, any, all };
/// In the order of EnforcePartLimits.
inline const Names kEnforcePartLimits{"no", "any", "all"};

struct Restrictions {
  /// AccountingStorageEnforce has `qos`, and `safe`.
  bool enforces_qos = true;
  bool enforces_safe = false;
  EnforcePartLimits enforce_part_limits = EnforcePartLimits::no;
  /// For a made-up user: any account or QOS that the policy gives to a job is taken to be its owner's.
  bool grants_any_association = false;
  std::optional<std::int64_t> max_array_size;

  /// What has no restrictions may be left out.
  std::map<std::string, PartitionRestrictions> partitions;
  std::map<std::string, QosRestrictions> qos;
  std::map<AssociationKey, AssociationRestrictions> associations;

  [[nodiscard]] const PartitionRestrictions& of_partition(const std::string& name) const;
  [[nodiscard]] const QosRestrictions& of_qos(const std::string& name) const;
  [[nodiscard]] const AssociationRestrictions& of_association(const AssociationKey& key) const;
  /// For Cluster::alternates.
  [[nodiscard]] decltype(Cluster::alternates) alternates() const;
};

}  // namespace tollgate
