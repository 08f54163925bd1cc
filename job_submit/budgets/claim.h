#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/allocation.h"
#include "model/request.h"
#include "model/run.h"
#include "policy/policy.h"
#include "pricing/quote/quote.h"
#include "slurm/plugin.h"

namespace tollgate {

/// What a job asks of its account, or holds of it.
struct Claim {
  std::uint32_t uid = 0;
  std::string user;
  std::string account;
  /// Absent for a job that waits. One that runs has a single cost.
  std::optional<Instant> start;
  std::vector<TaskCost> costs;
  /// A run that goes on past this has to be priced again.
  Instant covers_until = Instant::max();
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
};

/// What it takes to price one of Slurm's jobs, copied so that this needs no lock.
struct JobCopy {
  std::uint32_t uid = 0;
  bool is_running = false;
  /// Its owner is empty without accounting. For a job that runs, it is the run since its start or last resize.
  Run run;
  /// For a job that waits, unless it cannot be read.
  std::optional<Request> request;
  /// For a job that runs: its time limit, how long it has run, and how much of that was before its last resize.
  std::chrono::minutes time_limit{0};
  std::chrono::seconds used{0};
  std::chrono::seconds before_resize{0};
};

/// Under the job lock.
[[nodiscard]] JobCopy copy_job(tg_record& job);

/// The claim of a job that waits is its quote, or that of its `allocation` once it has one. That of one that runs is
/// the most that it can pay by its end, under the `policy` of its start, and never less than it has used. A job that
/// cannot be priced has no bound.
[[nodiscard]] Claim claim_of(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now,
                             const Allocation* allocation = nullptr);

}  // namespace tollgate
