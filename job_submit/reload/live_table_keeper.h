#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "job_submit/output/log.h"
#include "job_submit/reload/file_trust.h"
#include "job_submit/reload/file_watcher.h"
#include "policy/load/live_tables.h"
#include "state/policy_files.h"

namespace tollgate {

/// Keeps a policy's live tables equal to the last good content of their files. It is for one thread.
class LiveTableKeeper {
 public:
  /// `saved` is the state folder's copy of the last good ones.
  LiveTableKeeper(std::filesystem::path policy_folder, std::filesystem::path saved, Log log,
                  std::chrono::milliseconds quiet);

  /// Takes a new policy, which was loaded from `files`, and fills it.
  void follow(std::shared_ptr<const Policy> bare, std::shared_ptr<const PolicyFiles> files);
  /// Fills the policy again if a file has changed or become too old.
  void poll();
  /// Where a file is at fault, the other controller may have saved a later table than this one has seen.
  void prefer_saved_copies_to_bad_files();

  /// Null before `follow`, as is `last_good`.
  [[nodiscard]] const std::shared_ptr<const Policy>& policy() const { return policy_; }
  [[nodiscard]] const std::shared_ptr<const LiveTexts>& last_good() const { return last_good_; }
  [[nodiscard]] const Names& problems() const { return problems_; }

 private:
  /// Each has its own watcher, so that a slow writer holds up neither another table nor the policy.
  struct File {
    explicit File(std::chrono::milliseconds quiet) : watcher(quiet) {}

    FileWatcher watcher;
    /// The watcher's count of changes when it was last read.
    std::optional<unsigned> read_at;
    FileWatcher::Clock::time_point settled_at = FileWatcher::Clock::now();
    /// Absent until it has been read.
    std::optional<Result<LiveFile>> content;
  };

  /// Whether it now has other text, or another fault.
  bool refresh(const std::string& name, File& file);
  /// The cause for each table, or empty where its file was read and is young enough.
  [[nodiscard]] Names read_faults() const;
  [[nodiscard]] Result<> check_usable(const LiveTable& table) const;
  [[nodiscard]] LiveTexts read_saved() const;
  void fill(const LiveTexts& fallbacks);

  std::filesystem::path folder_;
  std::filesystem::path saved_;
  Log log_;
  std::chrono::milliseconds quiet_;
  std::shared_ptr<const Policy> bare_;
  std::shared_ptr<const PolicyFiles> policy_files_;
  std::map<std::string, File> files_;
  /// As they were at the last fill.
  Names read_faults_;
  std::shared_ptr<const Policy> policy_;
  std::shared_ptr<const LiveTexts> last_good_;
  Names problems_;
};

}  // namespace tollgate
