#pragma once

#include "job_submit/service.h"
#include "job_submit/thread_state.h"

// What the gate does at each of its moments. All run under the job write lock.
namespace tollgate {

/// A submission has become a job. False if a parallel one has taken its funds meanwhile.
bool on_create(Service& service, ThreadState& thread, tg_record& job, char** reply);

/// Slurm is about to pick the job's nodes, and to preempt others for it. False to leave it pending.
bool before_placement(Service& service, tg_record& job);

/// Slurm has picked the job's nodes. False to stop it.
bool on_start(Service& service, ThreadState& thread, tg_record& job);

/// Sets the billing of the job that on_start has just let pass, and tells its nodes the rate. Slurm holds its
/// accounting cache's lock on TRES, so this must not ask that cache for anything.
void on_count_allocation(Service& service, ThreadState& thread, tg_record& job);

/// After an update has passed, this has a job that the gate stopped tried again. If the update is a hold or an
/// operator's release, that takes the place of any parking.
void unpark_for_update(Service& service, tg_record& job, const tg_request& update, bool by_operator);

}  // namespace tollgate
