#pragma once

#include <functional>
#include <vector>

#include "admission/decision.h"

namespace tollgate {

/// A refusal that says what makes the job costly to judge. It counts no work.
[[nodiscard]] Finding too_much_work(const Request& job);

/// The refusal of an update for the records that come after its work has run out.
[[nodiscard]] Finding too_many_records();

/// Tracing tries every rule and puts each outcome in words. So it is a second run, with a larger budget of its own, and
/// never changes a verdict. Empty if even that runs out.
[[nodiscard]] std::vector<TraceStep> trace_of(const std::function<Decision()>& judge_with_trace);

}  // namespace tollgate
