#pragma once

#include <vector>

#include "pricing/run_rate.h"
#include "spank/host.h"

namespace tollgate::spank {

/// What the gate told the job, for each of its components. A job that this one submitted inherits them, so none count
/// unless one is its own.
[[nodiscard]] std::vector<RunRate> rates_from_gate(const Host& host, std::uint32_t job_id);

}  // namespace tollgate::spank
