#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace tollgate::cli {

/// A value in one of Slurm's configuration files.
struct ConfValue {
  std::string text;
  /// "FILE:LINE".
  std::string place;
};

/// slurm.conf as the next slurmctld will read it, which may not be what the running one has.
struct SlurmConf {
  std::filesystem::path path;
  /// By key in lower case.
  std::map<std::string, ConfValue, std::less<>> settings;
  /// Each partition's TRESBillingWeights, which may be empty, and where its line is.
  std::map<std::string, ConfValue, std::less<>> weights;
  /// Each partition's own OverTimeLimit, which may be empty.
  std::map<std::string, std::string> over_time_limits;

  /// Empty if it is not set.
  [[nodiscard]] std::string text(std::string_view key) const;
  /// The line that sets the key, else the file.
  [[nodiscard]] std::string place(std::string_view key) const;
};

/// Follows `Include`. Throws Failure if there is no slurm.conf, or a file cannot be read.
[[nodiscard]] SlurmConf read_slurm_conf();

[[nodiscard]] std::filesystem::path state_save_location(const SlurmConf& conf);

/// Whether the controller's state can be seen from here. On other machines its folder is absent or empty.
[[nodiscard]] bool state_is_in_reach(const SlurmConf& conf);

/// The files that a shell pattern names.
[[nodiscard]] Names paths_matching(const std::filesystem::path& pattern);

struct SpankEntry {
  /// As written.
  std::string file;
  std::string arguments;
  std::string place;
};

/// The plugins that plugstack.conf and its includes name.
[[nodiscard]] std::vector<SpankEntry> spank_plugins(const SlurmConf& conf);

}  // namespace tollgate::cli
