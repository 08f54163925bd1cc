#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "job_submit/budgets/job_holds.h"
#include "model/request.h"
#include "model/run.h"
#include "policy/policy.h"
#include "slurm/queue.h"

namespace tollgate {

/// What it takes to price one of Slurm's jobs, copied so that this needs no lock.
struct JobCopy {
  slurm::QueuedJob queued;
  std::uint32_t uid = 0;
  /// Its owner is empty without accounting. For a job that runs, it is the run since its start or last resize.
  Run run;
  /// For a job that waits, unless it cannot be read.
  std::optional<Request> request;
  std::optional<std::chrono::minutes> time_limit;
  /// How long it had run before its last resize.
  std::chrono::seconds before_resize{0};
};

/// Under the job lock.
[[nodiscard]] JobCopy copy_job(tg_record& job);

/// The price of a job that waits is its quote. That of one that runs is what it would pay at its time limit, under the
/// `policy` of its start. A job that takes too much work to price has no bound.
[[nodiscard]] Claim claim_of(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now);

}  // namespace tollgate
