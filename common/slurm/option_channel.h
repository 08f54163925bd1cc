#pragma once

#include <array>
#include <string_view>

#include "model/user_options.h"

// How users' options travel from the client to the controller: as entries of the job's `spank_job_env`, which Slurm
// keeps with the job and no update can change. Slurm's own entries for SPANK options would not do, since they pass from
// one heterogeneous component to the next, and from a job to those that it submits.
namespace tollgate::slurm {

struct OptionChannel {
  std::string_view option;
  /// The number is the format's version.
  const char* variable;
};

inline constexpr std::array<OptionChannel, 3> kOptionChannels{{
    {kQuoteOption, "TOLLGATE1_QUOTE"},
    {kMaxCostOption, "TOLLGATE1_MAX_COST"},
    {kGpuMemOption, "TOLLGATE1_GPU_MEM"},
}};

/// Written by the controller for every array; see throttle.h.
inline constexpr const char* kThrottleVariable = "TOLLGATE1_ARRAY_THROTTLE";

/// Written by the controller for every job where there is a gate; see forecast/admitted.h.
inline constexpr const char* kAdmittedVariable = "TOLLGATE1_ADMITTED";

/// Written by the controller when a running job's limit is lowered; see run_time.h.
inline constexpr const char* kUsedVariable = "TOLLGATE1_USED";

/// The gate puts a run's rate in the job's environment under this name and the number of its component. Only a name
/// that starts with SLURM_ reaches a step under --export=NONE.
inline constexpr std::string_view kRateVariable = "SLURM_TOLLGATE1_RATE_";

}  // namespace tollgate::slurm
