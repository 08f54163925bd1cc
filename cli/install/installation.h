// install/ puts a policy and its files in place, for `apply` and `rollback`.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/live/live_cluster.h"
#include "cli/support/command.h"
#include "policy/policy.h"
#include "state/policy_files.h"

namespace tollgate::cli {

inline constexpr Option kInstalledPolicyOption{"--policy", "FILE",
                                               "The file to replace; by default tollgate.yaml beside slurm.conf"};

struct Confirmation {
  Exit status = Exit::yes;
  /// Why the policy is not known to be in force; empty if it is.
  std::string doubt;
};

class Installation {
 public:
  /// Gives the new content of a file that the policy names, or nothing to keep the installed one.
  using NewContent = std::function<std::optional<Result<std::string>>(const std::string& name)>;

  Installation(std::filesystem::path installed, std::string text, NewContent new_content);
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;

  /// To load the policy with. What it reads is what gets installed. A file outside the policy's folder is only read.
  [[nodiscard]] ReadNamedFile reader();
  /// The files that would be overwritten, and that were changed where they are since they were last installed.
  [[nodiscard]] Names edited_in_place() const;
  /// Those that differ from the installed ones. The policy comes last.
  [[nodiscard]] Names files_to_write() const;
  /// As the controller will give it, once the policy is loaded through reader().
  [[nodiscard]] std::string hash() const { return files_.hash(); }
  /// Writes them, and waits until the controller, if it is `live`, has loaded them all.
  Confirmation install(const std::optional<LiveCluster>& live) const;

 private:
  std::filesystem::path installed_;
  NewContent new_content_;
  PolicyFiles files_;
  /// The named files that come with the policy, and whether each differs from the installed one.
  std::map<std::string, bool> brought_;
};

/// Whether a file that a policy names lies outside the policy's folder.
[[nodiscard]] bool lies_outside(const std::string& name);

/// If it does not load, the controller's last good one. Null if there is neither.
[[nodiscard]] std::shared_ptr<const Policy> installed_policy(const std::filesystem::path& path);

/// With a note if it does not.
[[nodiscard]] std::optional<LiveCluster> cluster_if_it_answers();

/// Throws Failure if the policy was refused or the controller is silent, and notes any other doubt.
void report_doubt(const Confirmation& confirmation);

}  // namespace tollgate::cli
