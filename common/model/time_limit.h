#pragma once

#include <chrono>
#include <optional>
#include <string_view>

// How Slurm sets and enforces a job's time limit.
namespace tollgate {

/// Slurm ends a job with a limit of 0 only at its next check, so that counts as this much.
inline constexpr std::chrono::minutes kShortestLimit{1};
inline constexpr std::chrono::seconds kDefaultKillWait{30};

/// MaxWall and GrpWall, of a QOS or an association.
struct WallLimits {
  std::optional<std::chrono::minutes> max_wall;
  std::optional<std::chrono::minutes> grp_wall;

  bool operator==(const WallLimits&) const = default;
};

/// How a job ended, against its time limit.
struct Ending {
  /// As sacct names it.
  std::string_view state;
  /// Since the job's start, through any resize, and without suspensions.
  std::chrono::seconds run_time;
  std::optional<std::chrono::minutes> limit;
  /// The partition's OverTimeLimit; 0 if that is unlimited.
  std::chrono::minutes over_time{0};
  std::chrono::seconds kill_wait = kDefaultKillWait;
  /// How long it had run when its limit was last lowered.
  std::chrono::seconds used_when_lowered{0};
};

/// The time that Slurm took to stop the job, which no quote includes and no run pays for.
[[nodiscard]] std::chrono::seconds forgiven_time(const Ending& ending);

}  // namespace tollgate
