#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job_submit/output/log.h"
#include "job_submit/published.h"
#include "job_submit/reload/file_watcher.h"
#include "job_submit/reload/live_table_keeper.h"
#include "model/cluster.h"
#include "policy/policy.h"
#include "state/folder.h"
#include "state/policy_files.h"
#include "state/status.h"

namespace tollgate {

/// A policy whose prices differ from those of the one before it.
struct PriceChange {
  Instant at;
  std::shared_ptr<const PolicyFiles> files;

  bool operator==(const PriceChange&) const = default;
};

/// The policy in force, and how the last attempts to load one went.
struct PolicyState {
  /// These five are absent together, while there has been no good policy.
  std::shared_ptr<const Policy> policy;
  /// The same without its live tables, for prices and weights. It stays the same object when one is rewritten.
  std::shared_ptr<const Policy> bare_policy;
  std::shared_ptr<const LiveTexts> last_good_tables;
  std::shared_ptr<const PolicyFiles> files;
  std::optional<LoadedPolicy> loaded;

  /// The latest changes of price, oldest first. They wait here in case the state folder is stalled.
  std::vector<PriceChange> price_changes;

  std::optional<LoadFailure> last_failure;
  std::uint64_t failures = 0;
  /// Says which file a writer has been holding open for a while; else empty.
  std::string waiting;
  /// A line for each live table whose file cannot be used.
  Names table_problems;
  /// FileWatcher::unfinished_edits.
  std::string unfinished_edits;

  bool operator==(const PolicyState&) const = default;
};

/// Keeps the policy in force equal to the last good content of its files. All but `state` is for one thread.
class PolicyLoader {
 public:
  static constexpr std::chrono::milliseconds kQuiet{600};

  /// Loads the file, or else the state folder's copy. It gives a file that has only just changed `quiet` to settle.
  PolicyLoader(std::filesystem::path path, StateFolder folder, Log log, std::chrono::milliseconds quiet = kQuiet);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::shared_ptr<const PolicyState> state() const { return published_.get(); }
  [[nodiscard]] const FileWatcher& watcher() const { return watcher_; }

  /// Loads the files if they have changed and are finished, and holds the policy against `cluster`, which may be null.
  void poll(std::shared_ptr<const Cluster> cluster);

  /// A standby calls this as it takes over. If its own file is at fault, the other controller may have saved a later
  /// policy.
  void prefer_saved_copy_to_a_bad_file();

 private:
  struct Attempt {
    std::shared_ptr<const Policy> policy;
    PolicyFiles files;
    /// Empty if the policy file could not be read.
    std::string hash;
    std::string diagnostics;
  };

  [[nodiscard]] FileWatcher::Paths paths_of(const PolicyFiles& files) const;
  Attempt read_files();
  [[nodiscard]] std::optional<Attempt> read_saved_copy() const;
  void try_files();
  void adopt(Attempt attempt, bool from_saved_copy);
  void note_prices();
  void review();
  void note_writers();
  void publish();

  std::filesystem::path path_;
  StateFolder folder_;
  Log log_;
  FileWatcher watcher_;
  LiveTableKeeper tables_;
  /// The watcher's count of changes when the files were last tried.
  std::optional<unsigned> tried_;
  FileWatcher::Clock::time_point no_writer_at_ = FileWatcher::Clock::now();
  std::shared_ptr<const Cluster> cluster_;
  std::string load_warnings_;
  /// The price_fingerprint of the policy in force, or at first of the saved copy.
  std::string prices_;
  PolicyState state_;
  Published<PolicyState> published_{std::make_shared<const PolicyState>()};
};

}  // namespace tollgate
