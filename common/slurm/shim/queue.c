#include "slurm/shim/internal.h"

#include <src/slurmctld/acct_policy.h>
#if SLURM_SINCE(23, 2)
#include <src/interfaces/accounting_storage.h>
#else
#include <src/common/slurm_accounting_storage.h>
#endif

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
    return TG_HELD;
  }
  const bool depends = job->state_reason == WAIT_DEPENDENCY || job->state_reason == WAIT_DEP_INVALID;
  return depends || IS_JOB_COMPLETING(job) ? TG_NOT_ELIGIBLE : TG_PENDING;
}

/* Slurm never clears this time. It renews it each time that it preempts again, which it may do a pass later than
 * KillWait and MessageTimeout allow. */
static bool is_preempting(const job_record_t* job) {
  const time_t since = job->details->preempt_start_time;
  const time_t patience = 120 + (2 * (time_t)(slurm_conf.kill_wait + slurm_conf.msg_timeout));
  return since >= job->details->submit_time && time(NULL) - since < patience;
}

struct tg_queued_job tg_describe_queued(const struct job_record* job) {
  const enum tg_job_state state = queue_state_of(job);
  const uint64_t start = state == TG_RUNNING ? (uint64_t)job->start_time : 0;
  return (struct tg_queued_job){.id = job->job_id,
                                .het_id = job->het_job_id,
                                .array_id = job->array_job_id,
                                .tasks = job->array_recs && job->array_recs->task_cnt ? job->array_recs->task_cnt : 1,
                                .time_limit = job->time_limit,
                                .state = state,
                                .priority = {job->priority, job->direct_set_prio},
                                .is_preempting = state == TG_PENDING && is_preempting(job),
                                .run = ((uint64_t)job->resize_time << 16U) + job->restart_cnt,
                                .stamp = (start << 24U) + ((uint64_t)job->qos_id << 1U) + (job->resv_name != NULL),
                                .mark = job->system_comment,
                                .reason = job->state_desc};
}

uint32_t tg_jobs_submitted(void) { return slurmctld_diag_stats.jobs_submitted; }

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

void tg_set_time_limit(struct job_record* job, uint32_t minutes) { job->time_limit = minutes; }

/* These two reasons are also what keeps such a job from starting. */
static void set_reason(job_record_t* job, uint32_t reason) {
  if (job->state_reason != FAIL_ACCOUNT && job->state_reason != FAIL_QOS) {
    job->state_reason = reason;
  }
}

static void forget_past_begin(job_record_t* job) {
  if (job->details->begin_time < time(NULL)) {
    job->details->begin_time = 0;
  }
}

void tg_hold(struct job_record* job, const char* mark, const char* reason) {
  job->start_time = 0;
  job->direct_set_prio = 1;
  if (job->priority != 0) {
    job->priority = 0;
    forget_past_begin(job);
    jobacct_storage_g_job_start(acct_db_conn, job);
    acct_policy_remove_accrue_time(job, false);
  }
  set_reason(job, WAIT_HELD);
  xfree(job->sched_nodes);
  tg_assign(&job->state_desc, reason);
  tg_assign(&job->system_comment, mark);
  last_job_update = time(NULL);
}

void tg_release_hold(struct job_record* job, struct tg_priority before) {
  xfree(job->system_comment);
  last_job_update = time(NULL);
  if (job->priority != 0 || !IS_JOB_PENDING(job)) {
    return;
  }
  xfree(job->state_desc);
  set_reason(job, WAIT_NO_REASON);
  forget_past_begin(job);
  job->direct_set_prio = 0;
  set_job_prio(job);
  /* Under priority/basic the number is the job's place in the queue. */
  if (before.value != 0 && (before.is_set || xstrstr(slurm_conf.priority_type, "basic"))) {
    job->priority = before.value;
    job->direct_set_prio = before.is_set;
  }
}
