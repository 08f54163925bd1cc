#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/compare/differences.h"

namespace tollgate::cli::compare {

/// Sends trials to the controller with Slurm's own clients, one at a time and as real users. See kTrialMark.
class Sender {
 public:
  /// Throws Failure for a user who does not exist, or whom this process cannot become. `rate` is the most a second.
  Sender(const Names& users, std::int64_t rate);

  /// Where the user's requests are typed.
  [[nodiscard]] const std::string& work_dir_of(const std::string& user) const { return users_.at(user).work_dir; }

  struct Answer {
    /// Absent if the request never reached the plugin that was to answer.
    std::optional<DecisionRecord> record;
    /// The first line that the client printed.
    std::string said;
  };
  /// With `only_alone`, tollgate_before answers, and no script runs. Throws Failure if the controller is out of reach.
  Answer send(const Compared& request, bool only_alone);

 private:
  struct Identity {
    uid_t uid;
    gid_t gid;
    std::vector<gid_t> groups;
    std::string work_dir;
  };
  [[nodiscard]] static Identity identity_of(const std::string& name);
  [[nodiscard]] std::string output_of_client(const std::string& user, const std::string& program, Names words) const;
  void keep_key_good();
  void rest_after(std::chrono::steady_clock::duration took);

  std::map<std::string, Identity> users_;
  std::string own_name_;
  std::string key_;
  std::chrono::steady_clock::time_point key_due_;
  std::chrono::steady_clock::duration least_interval_;
  std::chrono::steady_clock::duration quickest_ = std::chrono::steady_clock::duration::max();
};

}  // namespace tollgate::cli::compare
