#pragma once

#include <cstdint>
#include <string>

#include "cli/compare/differences.h"
#include "cli/compare/script_text.h"
#include "cluster_file/cluster_file.h"
#include "policy/policy.h"

namespace tollgate::cli::compare {

struct TrialTerms {
  Names ignored_fields;
  /// Without it the search takes under a minute.
  std::optional<std::int64_t> requests;
  std::int64_t rate;
  bool stops_at_first = false;
};

/// Sends made-up requests as the users of `facts`, until the terms are met or SIGINT or SIGTERM comes. Shows progress
/// if standard error is a terminal.
[[nodiscard]] Report run_trials(const Policy& policy, const ClusterFile& facts, const ScriptText& script,
                                const TrialTerms& terms);

}  // namespace tollgate::cli::compare
