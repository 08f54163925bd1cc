#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "state/decision_record.h"

// What the decision log says of one job, for `tollgate why`.
namespace tollgate {

/// What Slurm knows of the job, by which its submission is found without the gate.
struct SubmittedJob {
  std::uint32_t uid = 0;
  Instant at;
  std::string name;
  std::string partition;
  std::string account;
};

struct JobQuestion {
  /// That of the whole array or heterogeneous job.
  std::uint32_t job_id = 0;
  /// The own id of the task or component that is meant; 0 for all.
  std::uint32_t part_id = 0;
  std::optional<SubmittedJob> submitted = std::nullopt;
};

struct JobHistory {
  enum class Match : std::uint8_t {
    /// The gate has linked the submission to the job.
    exact,
    /// One submission fits the job's owner, time and name.
    likely,
    /// Several submissions fit, and they do not differ.
    alike,
    /// Several submissions fit that differ, or the name fits none.
    uncertain,
    none,
  };

  Match match = Match::none;
  std::uint64_t candidates = 0;
  /// The submission with its components, or a few of those that it may be; then the job's updates and starts.
  std::vector<DecisionRecord> decisions;
  /// How many decisions there was no room for.
  std::uint64_t left_out = 0;
};

/// With `owner`, it holds only that user's decisions, and not the findings that are for admins alone.
Result<JobHistory> find_job_history(const std::filesystem::path& log, const JobQuestion& question,
                                    std::optional<std::uint32_t> owner);

/// One line of JSON.
[[nodiscard]] std::string format_job_history(const JobHistory& history);

}  // namespace tollgate
