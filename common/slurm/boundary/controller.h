/* Between the engine, and the two job_submit plugins and the gate. */
#pragma once

#include "slurm/boundary/cluster.h"
#include "slurm/boundary/job.h"
#include "slurm/boundary/request.h"
#include "slurm/boundary/version.h"

/* What the engine can ask of slurmctld. */
struct tg_slurm {
  /* Slurm's release, as year * 65536 + month * 256 + micro. */
  uint32_t release;
#define TG_CALL(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
#include "slurm/boundary/controller_calls.inc"
#undef TG_CALL
};

/* What the plugins call. `reply` is where the user is told why, or NULL. No exception comes out of any of these. */
struct tg_controller {
  struct tg_version version;
  /* Loads the policy. Without threads, the caller has their work done by calling `step`. */
  void (*start)(const struct tg_slurm* slurm, bool with_threads);
  void (*step)(void);       /* NOLINT(modernize-redundant-void-arg) */
  void (*stop)(void);       /* NOLINT(modernize-redundant-void-arg) */
  bool (*is_running)(void); /* NOLINT(modernize-redundant-void-arg) */

  /* These run under Slurm's locks, in many threads at once. False to refuse. */
  bool (*submit)(struct tg_request* request, uint32_t caller, char** reply);
  bool (*update)(struct tg_request* change, struct tg_record* job, uint32_t caller, char** reply);
  /* tollgate_before calls these ahead of the other job_submit plugins. They refuse only what is no job. */
  bool (*before_submit)(struct tg_request* request, uint32_t caller, char** reply);
  void (*before_update)(struct tg_request* change, struct tg_record* job, uint32_t caller);

  /* The gate's run under the job write lock. */

  /* A new job has its id. False to refuse it. There is no `reply` when Slurm splits an array that it has already. */
  bool (*may_queue)(struct tg_record* job, char** reply);
  /* Before Slurm picks the job's nodes. False to leave it pending. */
  bool (*has_funds)(struct tg_record* job);
  /* Slurm has picked them. False to stop the job. */
  bool (*may_start)(struct tg_record* job);
  /* Slurm is counting what a job is allocated, which it also does at a resize and a restart. */
  void (*count_allocation)(struct tg_record* job);
};
