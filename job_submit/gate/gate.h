#pragma once

#include "job_submit/service.h"
#include "job_submit/thread_state.h"

// What the gate does at each of its moments. All run under the job write lock.
namespace tollgate {

/// A submission has become a job. False if a parallel one has taken its funds meanwhile.
bool on_create(Service& service, ThreadState& thread, tg_record& job, char** reply);

/// Slurm has picked the job's nodes. False to stop it.
bool on_start(Service& service, ThreadState& thread, tg_record& job);

/// Sets the billing of the job that on_start has just let pass, and tells its nodes the rate. Slurm holds its
/// accounting cache's lock on TRES, so this must not ask that cache for anything.
void on_count_allocation(Service& service, ThreadState& thread, tg_record& job);

}  // namespace tollgate
