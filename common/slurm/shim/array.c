#include "slurm/shim/internal.h"

/* The record that holds what the whole array shares. Slurm keeps it until the last task is gone. */
static job_record_t* head_of_array(job_record_t* job) {
  job_record_t* head = job->array_recs || job->array_task_id == NO_VAL ? job : find_job_record(job->array_job_id);
  return head && head->array_recs ? head : NULL;
}

/* Slurm counts the tasks once, for their environment, and keeps that with every one of them. */
static uint32_t submitted_tasks(const job_record_t* job) {
  static const char name[] = "SLURM_ARRAY_TASK_COUNT=";
  if (job->details) {
    for (uint32_t index = 0; index < job->details->env_cnt; ++index) {
      if (xstrncmp(job->details->env_sup[index], name, sizeof name - 1) == 0) {
        return strtoul(job->details->env_sup[index] + sizeof name - 1, NULL, 10);
      }
    }
  }
  return job->array_recs && job->array_recs->task_cnt ? job->array_recs->task_cnt : 1;
}

struct tg_array tg_array_of(struct job_record* job) {
  const job_record_t* head = head_of_array(job);
  if (!head && job->array_task_id == NO_VAL) {
    return (struct tg_array){0};
  }
  return (struct tg_array){.tasks = submitted_tasks(job),
                           .throttle = head ? head->array_recs->max_run_tasks : 0,
                           .head = (struct job_record*)head};
}

void tg_set_throttle(struct job_record* head, uint32_t throttle) { head->array_recs->max_run_tasks = throttle; }
