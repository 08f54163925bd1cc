#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/result.h"
#include "job_submit/output/decision_queue.h"
#include "state/decision_record.h"

namespace tollgate {

/// Puts the request into words. `user` is the owner's name, if it is known.
[[nodiscard]] DecisionRecord record_of(const LoggedDecision& decision, std::string user);

/// Appends all the lines, or none. The file is opened anew each time, so it may be renamed at any moment.
Result<> append_decisions(const std::filesystem::path& path, std::string lines);

}  // namespace tollgate
