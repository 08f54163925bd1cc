/* Between the engine and spank_tollgate.so. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "slurm/boundary/version.h"

/* Slurm's handle for one call of a SPANK hook. The engine only hands it back. */
struct tg_handle;

enum tg_log_level { TG_ERROR, TG_INFO };

/* What SPANK itself tells of a step. */
struct tg_step {
  uint32_t job_id;
  uint32_t uid;
  uint32_t gid;
  bool is_batch;
  bool is_extern;
  bool is_array_task;
  uint32_t array_id;
  uint32_t array_task;
  uint32_t nodes;
  /* The job's on this node: cores like "0-3,8", and MiB. */
  const char* cores;
  uint64_t memory;
};

/* What only slurmstepd's own memory tells. */
struct tg_step_record {
  const char* user;
  const char* spool_folder;
  /* NULL for none, and in releases that do not tell the node. */
  const char* licenses;
  bool knows_licenses;
  /* 0 where not known. */
  time_t job_start;
  /* Of a batch job. */
  bool has_run_before;
  /* -1 unless the step is part of a heterogeneous one. */
  int component;
  /* Of a core, where Slurm hands out whole ones; else 0. */
  int cpus_per_core;
};

struct tg_gres {
  const char* name;
  const char* type;
  uint64_t in_job;
  uint64_t on_node;
};

/* One component of a job, as the controller has it. */
struct tg_job_run {
  uint32_t id;
  const char* partition;
  const char* account;
  const char* qos;
  const char* tres;
  const char* state;
  bool is_running;
  bool is_requeued;
  bool is_resized;
  time_t start;
  /* Without the time that it was suspended. */
  time_t elapsed;
  /* In minutes. */
  uint32_t time_limit;
  /* As in tg_run, but only for a job that is past its limit. */
  uint16_t over_time;
  uint16_t kill_wait;
};

/* What the engine can ask of a client or of slurmstepd. */
struct tg_spank_host {
#define TG_CALL(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
#include "slurm/boundary/spank_calls.inc"
#undef TG_CALL
};

/* What the plugin calls. No exception comes out of any of these. */
struct tg_spank {
  struct tg_version version;
  /* In the clients and in slurmstepd. */
  void (*start)(const struct tg_spank_host* host, struct tg_handle* handle);
  /* In the clients. `index` is that of add_option. Both give false to stop the command. */
  bool (*take_option)(int index, const char* value);
  bool (*send_options)(struct tg_handle* handle, bool is_srun);
  /* In slurmstepd. `arguments` are those of the plugin's line in plugstack.conf. */
  void (*start_step)(struct tg_handle* handle, int count, char** arguments);
  void (*start_task)(void); /* NOLINT(modernize-redundant-void-arg) */
  void (*end_task)(int wait_status);
  void (*end_step)(struct tg_handle* handle);
};
