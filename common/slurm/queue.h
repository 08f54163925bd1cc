#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "slurm/plugin.h"

// The controller's jobs, for budgets.
namespace tollgate::slurm {

/// Holds the jobs, and all that ClusterLock does. Never to be made in a hook.
class JobLock {
 public:
  enum class Kind : std::uint8_t { read, write };

  explicit JobLock(Kind kind) : to_write_(kind == Kind::write), is_held_(plugin.lock_jobs(to_write_)) {}
  JobLock(const JobLock&) = delete;
  JobLock& operator=(const JobLock&) = delete;
  ~JobLock() {
    if (is_held_) {
      plugin.unlock_jobs(to_write_);
    }
  }

  /// False if the controller is not in charge. Nothing is held then, and nothing may be read.
  explicit operator bool() const { return is_held_; }

 private:
  bool to_write_;
  bool is_held_;
};

/// The job itself, or all components of a heterogeneous one. Under the job lock.
[[nodiscard]] std::vector<tg_record*> components_of(tg_record& job);

/// The user's accounts, each with whether they coordinate it.
[[nodiscard]] std::map<std::string, bool> accounts_of(std::uint32_t uid);

/// In lower case, as the ledger has it.
[[nodiscard]] std::string cluster_name();
[[nodiscard]] std::filesystem::path journal_location();

}  // namespace tollgate::slurm
