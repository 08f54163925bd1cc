#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>

#include "model/run.h"
#include "model/time_limit.h"
#include "runs/line.h"

namespace tollgate::acct {

/// What the controller knows of a job as one of its runs ends. The times are the whole job's.
struct JobEnd {
  /// With the job's `start` and `end` as Slurm has them, and no `elapsed` yet.
  JournalLine line;
  /// Exact, where the TRES may be rounded; 0 for none.
  std::int64_t mebibytes = 0;
  HeldGpus gpus = {};
  bool resizing = false;
  bool suspended = false;
  /// The latest resize. For a job that is resizing, that is now.
  Instant resized;
  /// The latest suspension or resumption, and how long the job had run by its latest suspension.
  Instant suspend_changed;
  std::chrono::seconds run_before_suspension{0};
  /// As in Ending.
  std::chrono::minutes over_time{0};
  std::chrono::seconds kill_wait = kDefaultKillWait;
  std::chrono::seconds used_when_lowered{0};
  /// It ended while it waited for its nodes to boot.
  bool is_booting = false;
};

/// Cuts jobs into runs. Slurm forgets where a resized job's run began just before it tells us of its end, so each
/// resize is remembered, in a file that outlasts the controller.
class RunSplitter {
 public:
  explicit RunSplitter(std::filesystem::path file) : file_(std::move(file)) {}

  [[nodiscard]] JournalLine run_of(JobEnd job_end);

 private:
  struct Resize {
    Instant job_start;
    Instant at;
    /// How long the job had run by then.
    std::chrono::seconds run_time;
  };

  void load();
  void save() const;

  std::filesystem::path file_;
  std::map<std::int64_t, Resize> resizes_;
};

}  // namespace tollgate::acct
