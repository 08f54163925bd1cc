/* Between the engine and jobcomp_tollgate.so. */
#pragma once

#include "slurm/boundary/cluster.h"
#include "slurm/boundary/job.h"
#include "slurm/boundary/version.h"

/* A line of `sacct -c`. */
struct tg_completed {
  uint32_t id;
  uint32_t uid;
  uint32_t nodes;
  uint32_t cpus;
  time_t submit;
  time_t start;
  time_t end;
  time_t elapsed;
  const char* cluster;
  const char* name;
  const char* user;
  const char* account;
  const char* partition;
  const char* qos;
  const char* state;
};

typedef void tg_log_line(bool is_error, const char* line);

/* No exception comes out of any of these. */
struct tg_journal {
  struct tg_version version;
  /* In slurmctld, and again whenever its configuration is read. Without a thread, the caller calls `step`. */
  void (*open)(const struct tg_locations* locations, tg_log_line* log, bool with_thread);
  void (*step)(void); /* NOLINT(modernize-redundant-void-arg) */
  /* Under the job write lock. It only copies. */
  void (*add)(const struct tg_run* run);
  /* Waits a moment for what was added to be written. */
  void (*flush)(void); /* NOLINT(modernize-redundant-void-arg) */
  /* Drops what is not yet written. For a child process, which has no thread to write it. */
  void (*forget)(void); /* NOLINT(modernize-redundant-void-arg) */
  /* In sacct. */
  void (*each_run)(void (*visit)(void*, const struct tg_completed*), void* context,
                   const struct tg_locations* locations, tg_log_line* log);
};
