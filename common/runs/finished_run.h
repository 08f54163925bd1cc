// runs/ is what the accounting plugin, the collector and the controller share about finished runs. Start with
// FinishedRun below. line.h and segments.h are the journal, and price_book.h says which policy prices a run.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "core/instant.h"

namespace tollgate {

/// Slurm's times are 32 bits wide. Readers refuse more, so that no sum of them can overflow.
inline constexpr std::int64_t kMaxSeconds = std::int64_t{1} << 33U;

/// A run that has ended, as the journal and sacct both tell it. Text that the source lacks is empty.
struct FinishedRun {
  std::string cluster;
  /// sacct's JobID: "15", "12_3" or "12+1". Either this or `raw_id` is known.
  std::string job;
  /// sacct's JobIDRaw, or 0.
  std::int64_t raw_id = 0;
  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
  /// One of kFinalStates.
  std::string state;
  /// In the form of AllocTRES.
  std::string tres;
  /// False for a job that ended while it waited, whose `start` is then its `end`, or while its nodes were booting.
  bool started = true;
  std::optional<Instant> submit;
  Instant start;
  /// The other reading of a local time in the hour that the end of summer time repeats.
  std::optional<Instant> other_start;
  Instant end;
  /// Its times came with no offset, so they are off by whole hours if the zone was mistaken.
  bool local_times = false;
  /// Without suspensions.
  std::chrono::seconds elapsed{0};
  std::optional<std::chrono::minutes> time_limit;
  /// The part of `elapsed` that is not paid for; see forgiven_time.
  std::chrono::seconds forgiven{0};
  /// How long the job had run before the resize with which this run began.
  std::chrono::seconds before_resize{0};
  std::string reservation = {};

  [[nodiscard]] std::string label() const { return job.empty() && raw_id != 0 ? std::to_string(raw_id) : job; }
  /// A resize within a run's first second leaves a run of no length, which must not take the next one's place.
  [[nodiscard]] bool is_empty_resize() const { return state == "RESIZING" && end <= start; }
  [[nodiscard]] std::chrono::seconds paid_time() const { return elapsed - forgiven; }
  bool operator==(const FinishedRun&) const = default;
};

}  // namespace tollgate
