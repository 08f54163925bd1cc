#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/instant.h"
#include "core/result.h"
#include "core/text.h"
#include "state/folder.h"

namespace tollgate {

/// The controller in charge rewrites its status at every change, and at least this often.
inline constexpr std::chrono::seconds kHeartbeatInterval{10};

/// The policy that is being enforced.
struct LoadedPolicy {
  /// PolicyFiles::hash.
  std::string hash;
  Instant at;
  /// The file could not be used at start-up, so this is the last good policy from the state folder.
  bool from_saved_copy = false;
  /// Rendered diagnostics; empty if there are none.
  std::string warnings;

  bool operator==(const LoadedPolicy&) const = default;
};

/// An attempt to load the policy file that changed nothing.
struct LoadFailure {
  /// PolicyFiles::hash; empty if the policy could not be read.
  std::string hash;
  Instant at;
  /// Rendered.
  std::string diagnostics;
  /// No later attempt has succeeded: the file is still at fault.
  bool current = true;

  bool operator==(const LoadFailure&) const = default;
};

/// What has been counted since the plugin was loaded.
struct StatusCounters {
  using Table = std::map<std::string, std::map<std::string, std::uint64_t>>;

  /// By hook and verdict.
  Table decisions;
  /// By rule and kind of finding.
  Table rules;
  std::optional<std::int64_t> mean_hook_microseconds;
  std::uint64_t reload_failures = 0;
  std::uint64_t weight_repairs = 0;
  std::uint64_t dropped_log_lines = 0;
  /// The histogram of the hooks' time, for the process that follows a reconfigure. Earlier releases wrote none.
  std::uint64_t hook_nanoseconds = 0;
  std::vector<std::uint64_t> hook_buckets;

  bool operator==(const StatusCounters&) const = default;
};

/// What the controller says of itself in status.json.
struct Status {
  std::string plugin_version;
  /// Such as "24.11.5".
  std::string slurm_version;
  std::string host;
  std::int64_t pid = 0;
  Instant started;
  Instant heartbeat;

  std::string policy_path;
  /// Absent while every submission is refused for want of a policy.
  std::optional<LoadedPolicy> loaded;
  std::optional<LoadFailure> last_failure;
  /// What else is wrong just now, a line each, such as weights that Slurm would not take.
  Names problems;
  /// How many jobs wait for funds. Each task of an array counts.
  std::uint64_t waiting_for_funds = 0;
  /// At most a second old. Absent in the status of release 0.1.0.
  std::optional<StatusCounters> counters;

  /// The controller has stopped, hangs, or no longer loads the plugin.
  [[nodiscard]] bool is_stale(Instant now) const { return now - heartbeat > 3 * kHeartbeatInterval; }
  /// Leaves out the counters, which change with every job.
  bool operator==(const Status& other) const {
    const auto facts = [](const Status& it) {
      return std::tie(it.plugin_version, it.slurm_version, it.host, it.pid, it.started, it.heartbeat, it.policy_path,
                      it.loaded, it.last_failure, it.problems, it.waiting_for_funds);
    };
    return facts(*this) == facts(other);
  }
};

[[nodiscard]] std::string status_to_json(const Status& status);
Result<Status> status_from_json(std::string_view text);

Result<Status> read_status(const StateFolder& folder);
Result<> write_status(const StateFolder& folder, const Status& status);

}  // namespace tollgate
