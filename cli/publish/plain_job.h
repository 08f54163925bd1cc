#pragma once

#include <optional>

#include "cli/publish/trial.h"

namespace tollgate::cli::publish {

/// A job that the policy accepts and Slurm can run, with as few options as that takes.
struct PlainJob {
  Names command;
  /// The names of the options that had to be added.
  Names required;
  /// After the policy's rewrites.
  Request job;
};

/// Why Slurm lets the submitter into the partition with none of their accounts and QOS, if that is so.
[[nodiscard]] std::optional<SlurmObstacle> bar_to_all_jobs(const Partition& partition, const Submitter& submitter);

/// Adds to `options` what sites commonly insist on, such as a time or an account, and what a refusal suggests. Nothing
/// if no such job runs in the partition.
[[nodiscard]] std::optional<PlainJob> find_plain_job(const Policy& policy, const Submitter& submitter,
                                                     const Partition& partition, const Names& options);

}  // namespace tollgate::cli::publish
