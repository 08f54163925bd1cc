#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "job_submit/output/metrics.h"
#include "state/decision_files.h"
#include "state/disk_room.h"

namespace tollgate {

/// Keeps the decision log within its age and size, since it shares a file system with Slurm's own state. Where the size
/// does not suffice, the users who take up most of it give up their oldest lines, down to an equal share.
class DecisionArchive {
 public:
  struct Limits {
    std::chrono::days age;
    std::uint64_t bytes;

    bool operator==(const Limits&) const = default;
  };
  using ByUser = std::map<std::uint32_t, std::uint64_t>;

  DecisionArchive(std::filesystem::path log, Metrics& metrics) : log_(std::move(log)), metrics_(&metrics) {}

  /// Counts decisions that never reached the log.
  void add_losses(const ByUser& counts, Instant now);

  /// Removes the oldest segments, as far as the disk is short of room.
  Result<> give_way(const DiskRoom& room, Instant now);

  /// To be called about once a second. What fails is tried again.
  Result<> tidy(const Limits& limits, Instant now);

 private:
  Result<> close_newest_if_due(const Limits& limits, Instant now);
  Result<> prune(const Limits& limits, Instant now);
  /// The bytes that each user must give up for the segments to fit in `room`.
  Result<ByUser> excess_over(std::uint64_t room, const std::vector<LogSegment>& segments);
  Result<> thin(const LogSegment& segment, ByUser& excess);
  Result<> save_losses(Instant oldest_kept);
  Result<> make_folder() const;

  /// By uid and day.
  using Losses = std::map<std::pair<std::uint32_t, std::chrono::sys_days>, LostDecisions>;
  static void add(Losses& losses, const LostDecisions& more);
  static void add_line(Losses& losses, std::string_view line, Instant closed);
  void count_as_lost(const Losses& removed);

  std::filesystem::path log_;
  Metrics* metrics_;
  /// Each user's bytes in a segment, by its time and size.
  std::map<std::pair<Instant, std::uint64_t>, ByUser> usage_;
  Losses unsaved_;
  std::optional<Limits> pruned_to_;
  Instant pruned_at_;
};

}  // namespace tollgate
