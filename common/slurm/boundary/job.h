#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "slurm/boundary/request.h"

/* A job that Slurm holds. The engine only hands it back. */
struct tg_record;

struct tg_job {
  uint32_t id;
  uint32_t uid;
  bool waiting;
  bool batch;
  bool heterogeneous;
};

struct tg_array {
  /* As many as were submitted; 0 for a job that is no array. */
  uint32_t tasks;
  /* 0 for none. */
  uint32_t throttle;
  /* The record that has the throttle, if there is one. */
  struct tg_record* head;
};

enum tg_job_state {
  TG_ENDED,
  /* Or suspended. */
  TG_RUNNING,
  TG_PENDING,
  /* Pending, but waiting for another job or for its last run to end. */
  TG_NOT_ELIGIBLE,
  TG_HELD,
};

struct tg_priority {
  uint32_t value;
  /* An operator set it. */
  bool is_set;
};

struct tg_queued_job {
  uint32_t id;
  uint32_t het_id;
  /* 0 for a job that is no array and no task of one. */
  uint32_t array_id;
  /* The pending tasks of an array; else 1. */
  uint32_t tasks;
  /* In minutes, or TG_UNSET32. While a scheduler starts the job, it may be a scratch value. */
  uint32_t time_limit;
  enum tg_job_state state;
  struct tg_priority priority;
  /* It has had other jobs preempted, and waits for them to go. */
  bool is_preempting;
  /* Changes with each run: at a requeue and at a resize. */
  uint64_t run;
  /* Changes when Slurm itself may have changed its price. */
  uint64_t stamp;
  /* SystemComment, which only the burst buffer plugin writes, and what `squeue` gives as the reason. */
  const char* mark;
  const char* reason;
};

struct tg_amount {
  uint64_t total;
  uint64_t on_node;
  bool known;
};

struct tg_allocation {
  const char* partition;
  const char* qos;
  const char* reservation;
  /* 0 for a job that is not about to start. */
  uint32_t nodes;
  struct tg_amount cpus;
  struct tg_amount gpus;
  struct tg_amount memory;
};

struct tg_tres_count {
  const char* name;
  uint64_t count;
};

/* A job's latest run, which may be starting or ending. */
struct tg_run {
  const char* cluster;
  uint32_t id;
  uint32_t uid;
  /* The array or heterogeneous job that it is part of, with '_' or '+' and its place in it; else 0. */
  uint32_t whole_id;
  char part_mark;
  uint32_t part;
  /* It stands for several tasks of an array, which never started. */
  bool many_tasks;
  bool has_nodes;
  bool resizing;
  bool suspended;
  const char* name;
  const char* user;
  const char* account;
  const char* partition;
  const char* qos;
  const char* reservation;
  /* As slurmdbd will be told. */
  const char* state;
  const char* tres;
  /* In MiB; `tres` may have it rounded. */
  uint64_t memory;
  /* What it holds of these, whether or not Slurm tracks them. */
  uint64_t gpus;
  uint64_t shards;
  uint64_t mps;
  /* In minutes; -1 if it has none yet. */
  int64_t time_limit;
  time_t submit;
  time_t start;
  time_t end;
  time_t resized;
  /* The last suspension or resumption, and how long the job had run by the last suspension. */
  time_t suspend_changed;
  time_t run_before_suspension;
  /* As in tg_partition. */
  uint16_t over_time;
  /* In seconds. */
  uint16_t kill_wait;
  struct tg_entries spank_env;
  /* It still waits for nodes to boot. Only the journal is told. */
  bool is_booting;
};
