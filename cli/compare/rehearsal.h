#pragma once

#include <optional>
#include <set>
#include <string>

#include "cli/compare/differences.h"
#include "cluster_file/cluster_file.h"
#include "policy/policy.h"

namespace tollgate::cli::compare {

/// What the policy alone makes of a submission, worked out here. That is a thousand times quicker than a trial, but
/// knows nothing of the queue or of funds.
struct Rehearsed {
  /// Empty if it is accepted.
  Names refusing_rules;
  /// One entry for each rule that is reached, refuses or rewrites. Requests that are treated alike have the same.
  std::set<std::string> signature;
  /// Slurm's own checks would stop the job as it was typed.
  bool has_obstacle = false;
};

/// Nothing if Slurm's own command turns it down, or it is an update.
[[nodiscard]] std::optional<Rehearsed> rehearse(const Policy& policy, const ClusterFile& facts,
                                                const Compared& request);

}  // namespace tollgate::cli::compare
