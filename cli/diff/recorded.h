#pragma once

#include <filesystem>
#include <vector>

#include "cli/diff/diff.h"

namespace tollgate::cli {

/// The submissions in a decision log, each kind once. Throws Failure if the log cannot be read.
[[nodiscard]] std::vector<RecordedRequest> read_recorded_requests(const std::filesystem::path& log, Instant since);

}  // namespace tollgate::cli
