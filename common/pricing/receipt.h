#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "policy/policy.h"
#include "pricing/run_rate.h"

// What a job is told of its real allocation.
namespace tollgate {

inline constexpr std::array<const char*, 5> kJobVariables{"TOLLGATE_RATE", "TOLLGATE_UNIT", "TOLLGATE_GPU_MEMORY",
                                                          "TOLLGATE_GPU_SHARE", "TOLLGATE_RATE_IS_ESTIMATE"};

/// Those of kJobVariables that have a value. `gpu_types` are the job's on this node; the smallest is described.
[[nodiscard]] std::map<std::string, std::string> job_variables(const RunRate& rate, const Names& gpu_types);

/// Whether the charge differs between the states that a job can have after a signal ended it. A node sees only the
/// signal, and cannot tell a time limit from a preemption.
[[nodiscard]] bool price_depends_on_stop(const Policy& policy, Run run);

struct Receipt {
  /// As users write it: "12" or "12_3".
  std::string job;
  /// One for each component of a heterogeneous job.
  std::vector<Run> runs;
  /// Why the runs or their prices may not be what the job is charged for; empty if they are.
  std::string doubt;
};

[[nodiscard]] std::string write_receipt(const Policy& policy, const Receipt& receipt);
/// Writes a receipt with no policy, from a rate for each run.
[[nodiscard]] std::string write_receipt(const std::vector<RunRate>& rates, const Receipt& receipt);

}  // namespace tollgate
