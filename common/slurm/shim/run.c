#include "slurm/shim/internal.h"

static uint32_t state_for_accounting(const job_record_t* job) {
  if (IS_JOB_RESIZING(job)) return JOB_RESIZING;
  if (IS_JOB_REQUEUED(job)) return JOB_REQUEUE;
  return IS_JOB_REVOKED(job) ? JOB_REVOKED : job->job_state & JOB_STATE_BASE;
}

static int count_held_gres(void* item, void* argument) {
  const gres_state_t* state = item;
  struct tg_run* job = argument;
  const uint64_t count = ((const gres_job_state_t*)state->gres_data)->total_gres;
  job->gpus += xstrcmp(state->gres_name, "gpu") == 0 ? count : 0;
  job->shards += xstrcmp(state->gres_name, "shard") == 0 ? count : 0;
  job->mps += xstrcmp(state->gres_name, "mps") == 0 ? count : 0;
  return 0;
}

struct tg_run tg_describe_run(struct job_record* job) {
  const bool is_task = job->array_job_id && job->array_task_id != NO_VAL;
  struct tg_run facts = {
      .cluster = slurm_conf.cluster_name,
      .id = job->job_id,
      .uid = job->user_id,
      .whole_id = is_task ? job->array_job_id : job->het_job_id,
      .part_mark = is_task ? '_' : '+',
      .part = is_task ? job->array_task_id : job->het_job_offset,
      .many_tasks = job->array_job_id && !is_task,
      .has_nodes = job->nodes && job->nodes[0],
      .resizing = IS_JOB_RESIZING(job),
      .suspended = IS_JOB_SUSPENDED(job),
      .name = job->name,
      .user = job->assoc_ptr ? job->assoc_ptr->user : NULL,
      .account = job->account,
      .partition = job->part_ptr ? job->part_ptr->name : job->partition,
      .qos = job->qos_ptr ? job->qos_ptr->name : NULL,
      .reservation = job->resv_name,
      .state = job_state_string(state_for_accounting(job)),
      .tres = job->tres_fmt_alloc_str,
      .memory = job->tres_alloc_cnt ? job->tres_alloc_cnt[TRES_ARRAY_MEM] : 0,
      .time_limit = job->time_limit == NO_VAL ? -1 : (int64_t)job->time_limit,
      .submit = job->details ? job->details->submit_time : 0,
      .start = job->start_time,
      .end = job->end_time,
      .resized = job->resize_time,
      .suspend_changed = job->suspend_time,
      .run_before_suspension = job->pre_sus_time,
      .over_time = over_time_in(job->part_ptr),
      .kill_wait = slurm_conf.kill_wait,
      .spank_env = {.items = job->spank_job_env, .count = job->spank_job_env_size},
  };
  if (job->gres_list_alloc) {
    list_for_each_ro(job->gres_list_alloc, count_held_gres, &facts);
  }
  return facts;
}
