#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* A count that was not given. One more means "unlimited". */
#define TG_UNSET8 UINT8_C(0xfe)
#define TG_UNSET16 UINT16_C(0xfffe)
#define TG_UNSET32 UINT32_C(0xfffffffe)
#define TG_UNSET64 UINT64_C(0xfffffffffffffffe)
#define TG_UNLIMITED UINT32_C(0xffffffff)

/* The flag of an amount of memory that is for each CPU, and that of a `core_spec` that counts threads. */
#define TG_PER_CPU UINT64_C(0x8000000000000000)
#define TG_SPEC_THREADS UINT16_C(0x8000)
/* What stands for a `nice` of 0. */
#define TG_NICE_OFFSET UINT32_C(0x80000000)

/* Each is NAME=VALUE. */
struct tg_entries {
  char** items;
  uint32_t count;
};

struct tg_request_flags {
  bool has_tasks;
  bool has_cpus_per_task;
  bool use_min_nodes;
  bool spread;
};

/* A field of Slurm's message that is not in tg_request, by the name that job_submit/lua gives it. */
struct tg_other_field {
  const char* name;
  /* It changes when the field does. */
  uint64_t fingerprint;
};

/* A submission or an update. The plugin copies it from Slurm's message before a hook, and back after it. Its strings
 * are Slurm's, so only `assign` may replace one. */
struct tg_request {
#define TG_MEMBER(type, ours, slurms, stored) type ours;
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
  char* tres_per_job;
  char* tres_per_node;
  char* tres_per_socket;
  char* tres_per_task;
  char* cpus_per_tres;
  char* mem_per_tres;
  char* submit_line;
  struct tg_entries spank_env;
  uint32_t priority;
  uint32_t nice;
  uint16_t core_spec;
  uint16_t reboot;
  uint16_t contiguous;
  uint8_t overcommit;
  bool arbitrary_layout;
  struct tg_request_flags flags;

  /* The rest is not copied back. */
  const char* script;
  /* For each_other_field. */
  const void* message;
  /* For each_sent_name. */
  const void* identity;
  uint32_t uid;
  /* Its place in a heterogeneous job. */
  uint32_t component;
  uint16_t plane_size;
  bool has_plane_layout;
  bool binds_gres;
  bool lists_node_counts;
  /* It comes from scrontab or a federation, for which Slurm leaves `component` at 0. */
  bool stands_alone;
  bool names_job;
  /* It sets a field that is not in this struct, and that Slurm may reject. */
  bool has_unread_fields;
};
