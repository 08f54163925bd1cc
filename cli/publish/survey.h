// publish/ makes the page that a centre shows its users. Start with survey() below, which finds the figures by trying
// jobs: plain_job.h one that passes, limit_search.h how far it may grow. page.h words them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/publish/limit_search.h"

namespace tollgate::cli::publish {

/// A job and its quote.
struct Example {
  /// With a placeholder for any account.
  Names command;
  std::chrono::minutes time;
  Costs most;
};

/// What holds for one kind of job in one partition.
struct JobKind {
  /// Absent for a job with no GPU, and empty for a GPU with no type.
  std::optional<std::string> gpu;
  PlainJob plain;
  /// The options that it must give.
  Names required;
  /// By field, what it gets unasked: `time` in minutes, `cpus_per_node` and `memory_per_node`.
  std::map<std::string_view, Range> defaults;
  Limits limits;
  std::optional<Example> example;
};

struct PartitionSurvey {
  const Partition* partition;
  /// Those that it takes; none if it is closed to the submitter.
  std::vector<JobKind> kinds;
  /// Why it is closed, or withheld.
  std::string refusal;
  /// A job that names no partition comes here.
  bool is_default = false;
  /// Where it has several types of GPU, the one that the policy picks; else empty.
  std::string default_gpu;
};

/// It borrows the policy and the submitter.
struct Survey {
  const Policy* policy;
  const Submitter* submitter;
  std::vector<PartitionSurvey> partitions;
  /// Those that Slurm hides, or lets no job of the submitter's into.
  std::vector<PartitionSurvey> withheld;
  /// Without those that are only audited, or are for another cluster or its partitions.
  std::vector<const Rule*> rules;
};

[[nodiscard]] Survey survey(const Policy& policy, const Submitter& submitter);

/// In the order of its nodes. An empty name is a GPU with no type.
[[nodiscard]] Names spelt_gpu_types(const Partition& partition);

/// Whether the rule, or a group around it, has a `description`.
[[nodiscard]] bool is_described(const Rule& rule);

}  // namespace tollgate::cli::publish
