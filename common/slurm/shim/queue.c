#include "slurm/shim/internal.h"

static const char kFundsMark[] = "tollgate: waits for funds: ";

static slurmctld_lock_t job_locks(bool to_write) {
  return (slurmctld_lock_t){.conf = READ_LOCK,
                            .job = to_write ? WRITE_LOCK : READ_LOCK,
                            .node = READ_LOCK,
                            .part = READ_LOCK,
                            .fed = READ_LOCK};
}

time_t tg_last_job_change(void) { return __atomic_load_n(&last_job_update, __ATOMIC_RELAXED); }

void tg_wake_scheduler(void) { queue_job_scheduler(); }

bool tg_lock_jobs(bool to_write) { return tg_lock(job_locks(to_write)); }

void tg_unlock_jobs(bool to_write) { tg_unlock(job_locks(to_write)); }

static enum tg_job_state queue_state_of(const job_record_t* job) {
  if (IS_JOB_REVOKED(job) || !job->details || !IS_JOB_PENDING(job)) {
    return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) ? TG_RUNNING : TG_ENDED;
  }
  if (job->priority == 0) {
    const bool is_ours =
        job->state_reason == WAIT_HELD && xstrncmp(job->state_desc, kFundsMark, sizeof kFundsMark - 1) == 0;
    return is_ours ? TG_WAITS_FOR_FUNDS : TG_NOT_ELIGIBLE;
  }
  const bool depends = job->state_reason == WAIT_DEPENDENCY || job->state_reason == WAIT_DEP_INVALID;
  return depends || IS_JOB_COMPLETING(job) ? TG_NOT_ELIGIBLE : TG_PENDING;
}

struct tg_queued_job tg_describe_queued(const struct job_record* job) {
  const enum tg_job_state state = queue_state_of(job);
  /* An update that changes anything else has the job priced again by itself. */
  const uint64_t run = state == TG_RUNNING ? (uint64_t)job->start_time + (uint64_t)job->resize_time + job->qos_id : 0;
  return (struct tg_queued_job){.id = job->job_id,
                                .het_id = job->het_job_id,
                                .tasks = job->array_recs && job->array_recs->task_cnt ? job->array_recs->task_cnt : 1,
                                .state = state,
                                .stamp = (run << 32U) + job->time_limit};
}

struct job_walk {
  void (*visit)(void*, const struct tg_queued_job*);
  void* context;
};

static int walk_job(void* item, void* argument) {
  const struct job_walk* walk = argument;
  const struct tg_queued_job job = tg_describe_queued(item);
  if (job.state != TG_ENDED) {
    walk->visit(walk->context, &job);
  }
  return 0;
}

void tg_each_job(void (*visit)(void*, const struct tg_queued_job*), void* context) {
  if (job_list) {
    list_for_each_ro(job_list, walk_job, &(struct job_walk){visit, context});
  }
}

struct job_record* tg_find_job(uint32_t id) { return find_job_record(id); }

uint32_t tg_wait_for_funds(struct job_record* job, const char* reason) {
  const uint32_t set_priority = job->direct_set_prio ? job->priority : 0;
  job->priority = 0;
  job->direct_set_prio = 1;
  job->state_reason = WAIT_HELD;
  job->start_time = 0;
  xfree(job->sched_nodes);
  xfree(job->state_desc);
  job->state_desc = xstrdup_printf("%s%s", kFundsMark, reason);
  last_job_update = time(NULL);
  return set_priority;
}

void tg_end_wait_for_funds(struct job_record* job, uint32_t set_priority) {
  tg_release_stopped(job);
  if (set_priority != 0) {
    job->priority = set_priority;
    job->direct_set_prio = 1;
  }
}
