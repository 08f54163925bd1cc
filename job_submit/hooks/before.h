#pragma once

#include <memory>

#include "job_submit/service.h"
#include "job_submit/thread_state.h"

namespace tollgate {

/// What tollgate_before has noted of the request that has now come through the other plugins; null if nothing.
[[nodiscard]] std::shared_ptr<LoggedDecision> take_watched(Service& service, ThreadState& thread,
                                                           const tg_request& message);

/// Notes the job that an outcome of the line's comparison leaves.
void note_job(const LoggedDecision& line, Comparison::Outcome& outcome, Request job, const Owner& owner);

/// Puts a trial's line into the refusal.
void answer_trial(const LoggedDecision& line, char** reply);

}  // namespace tollgate
