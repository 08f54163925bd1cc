#pragma once

#include <cstdint>

#include "job_submit/service.h"
#include "job_submit/thread_state.h"

// These run under Slurm's locks, and may run in many threads at once. `reply` is null where Slurm can tell the user
// nothing.
namespace tollgate {

/// False to refuse.
bool on_submit(Service& service, ThreadState& thread, tg_request& message, std::uint32_t caller, char** reply);
bool on_update(Service& service, ThreadState& thread, tg_request& message, tg_record& job, std::uint32_t caller,
               char** reply);

/// tollgate_before's. They note what the policy alone would do. Only a question or a trial is refused.
bool on_before_submit(Service& service, ThreadState& thread, const tg_request& message, std::uint32_t caller,
                      char** reply);
void on_before_update(Service& service, ThreadState& thread, tg_request& message, tg_record& job, std::uint32_t caller);

/// A user's question comes as a marked submission, and its answer goes back in the refusal. False for a real job.
bool answer_question(Service& service, const tg_request& message, std::uint32_t caller, char** reply);

}  // namespace tollgate
