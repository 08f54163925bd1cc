#pragma once

#include <string>

#include "state/job_history.h"

namespace tollgate::cli {

/// For a job named as 12, 12_3 or 12+1, with what squeue or else sacct knows of it. Throws Failure for other text.
[[nodiscard]] JobQuestion question_about_job(const std::string& named);

}  // namespace tollgate::cli
