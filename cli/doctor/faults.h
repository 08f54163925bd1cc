#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/live/live_cluster.h"
#include "cli/live/slurm_conf.h"
#include "cli/support/command.h"
#include "policy/policy.h"

// What `tollgate doctor` looks for.
namespace tollgate::cli {

inline constexpr std::array<std::string_view, 29> kFaultIds{
    "plugin-missing",    "plugin-version",   "plugin-engine",   "plugin-not-listed", "plugin-order",
    "plugin-not-loaded", "node-policy",      "controller-down", "controller-silent", "controller-problem",
    "policy-invalid",    "policy-refused",   "unknown-name",    "failing-jobs",      "unpriced-gpu",
    "untracked-tres",    "combine-mode",     "live-weights",    "conf-weights",      "core-spec",
    "max-time",          "over-time",        "budget-plugins",  "stranded-jobs",     "price-record",
    "collector-stalled", "delivery-failing", "shared-ledger",   "slurm-held-back"};

inline constexpr Option kWatchedLedgerOption{"--ledger", "LEDGER", "The collector's ledger, if not the default one"};

/// A policy that does not load is a finding, and no reason to stop.
[[nodiscard]] std::filesystem::path watched_ledger(const Arguments& arguments);

struct Fault {
  /// One of kFaultIds.
  std::string_view id;
  /// What is wrong, and what comes of it.
  std::string problem;
  /// What to do with `fix`, such as "in /etc/slurm/slurm.conf:12, write".
  std::string action;
  /// A command, or a line of a configuration file.
  std::string fix;
};

struct DoctorReport {
  std::vector<Fault> faults;
  /// What could not be checked, and remarks that need no action.
  Names notes;
};

/// What every check starts from.
struct DoctorInput {
  SlurmConf conf;
  /// Absent while slurmctld does not answer.
  std::optional<LiveCluster> live;
  std::filesystem::path policy_path;
  std::filesystem::path ledger;
  /// Null if it does not load.
  std::shared_ptr<const Policy> policy;
  Instant now;
};

/// Whether slurmctld answers is itself a finding. Throws Failure if there is no slurm.conf.
[[nodiscard]] DoctorReport diagnose(const std::filesystem::path& policy_path, const std::filesystem::path& ledger);

/// `plugins` is the value of JobSubmitPlugins, JobCompType or BurstBufferType.
[[nodiscard]] bool lists_tollgate(const std::string& plugins);

/// The action for a fix that is the line of slurm.conf with that key.
[[nodiscard]] std::string slurm_conf_action(const SlurmConf& conf, std::string_view key);

void find_plugin_faults(const DoctorInput& input, DoctorReport& report);
/// After find_plugin_faults.
void find_stranded_jobs(const DoctorInput& input, DoctorReport& report);
void find_held_back_update(DoctorReport& report);
void find_controller_faults(const DoctorInput& input, DoctorReport& report);
void find_collector_faults(const DoctorInput& input, DoctorReport& report);

// These need both the live cluster and a policy.
void find_gate_faults(const DoctorInput& input, DoctorReport& report);
void find_limit_faults(const DoctorInput& input, DoctorReport& report);
void find_sharing_faults(const DoctorInput& input, DoctorReport& report);
void find_price_faults(const DoctorInput& input, DoctorReport& report);

}  // namespace tollgate::cli
