#pragma once

#include <ctime>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"
#include "slurm/plugin.h"

// The slurmctld that has loaded the plugin.
namespace tollgate::slurm {

/// Such as "24.11.5".
[[nodiscard]] std::string version();
[[nodiscard]] std::filesystem::path state_save_location();
/// The file of that name beside slurm.conf.
[[nodiscard]] std::filesystem::path config_path(const char* name);

/// False on a standby, and while the controller starts or stops: its partitions and users are then not to be read.
[[nodiscard]] bool in_charge();

/// The second in which the partitions last changed, which a reconfigure counts as. Needs no lock.
[[nodiscard]] std::time_t last_partition_change();

/// Each line goes to slurmctld's log behind "tollgate: ".
void log_info(std::string_view lines);
void log_error(std::string_view lines);

/// Holds the configuration, nodes and partitions still. Never to be made in a hook, which holds these locks already.
class ClusterLock {
 public:
  ClusterLock();
  ClusterLock(const ClusterLock&) = delete;
  ClusterLock& operator=(const ClusterLock&) = delete;
  ~ClusterLock();

  /// False if the controller is not in charge. Nothing is held then, and nothing may be read.
  explicit operator bool() const { return is_held_; }

 private:
  bool is_held_;
};

/// Each partition's TRESBillingWeights.
[[nodiscard]] std::map<std::string, std::string> billing_weights(const ClusterLock& lock);

/// Waits for Slurm's write locks, so the caller must hold none.
Result<> set_billing_weights(const std::string& partition, const std::string& weights);

}  // namespace tollgate::slurm
