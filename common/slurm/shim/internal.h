/* Slurm's internal headers, and one name for each thing that its releases name differently. */
#pragma once

#define _GNU_SOURCE
#include <config.h>
#include <slurm/slurm_version.h>

#include <src/common/assoc_mgr.h>
#include <src/common/list.h>
#include <src/common/node_conf.h>
#include <src/common/read_config.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/slurmctld.h>

#define SLURM_SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#if SLURM_SINCE(23, 2)
#include <src/interfaces/gres.h>
#else
#include <src/common/gres.h>
#define list_for_each_ro list_for_each
typedef struct job_details job_details_t;
#endif

#ifndef CONF_FLAG_ASRU
#define CONF_FLAG_ASRU CTL_CONF_ASRU
#endif

#ifdef CR_CORE
#define SELECT_CORE CR_CORE
#define SELECT_SOCKET CR_SOCKET
#define SELECT_MEMORY CR_MEMORY
#define SELECT_ONE_TASK_PER_CORE CR_ONE_TASK_PER_CORE
#endif

#ifndef PRIORITY_FLAGS_MAX_TRES_GRES
#define PRIORITY_FLAGS_MAX_TRES_GRES 0
#endif

#if SLURM_VERSION_NUMBER == SLURM_VERSION_NUM(25, 11, 0)
#define DEFAULT_BATCH_STDOUT_PATH "slurm-%j.out"
#define DEFAULT_BATCH_ARRAY_STDOUT_PATH "slurm-%A_%a.out"
#endif

/* So the boundary's handle for a job is Slurm's own record, with no cast. */
#define tg_record job_record
#include "slurm/boundary/controller.h"

#define TG_CALL(result, name, parameters) result tg_##name parameters;
#include "slurm/boundary/controller_calls.inc"
#undef TG_CALL

void tg_read_request(const job_desc_msg_t* message, struct tg_request* request);
void tg_write_request(const struct tg_request* request, job_desc_msg_t* message);

/* How a thread of our own takes Slurm's locks. False, with none taken, unless the controller is in charge. */
bool tg_lock(slurmctld_lock_t locks);
void tg_unlock(slurmctld_lock_t locks);

/* WHOLE_NODE_MCS overlaps the other flags in older releases. */
static inline bool takes_whole_nodes(const job_details_t* details) {
  return (details->whole_node & WHOLE_NODE_REQUIRED) && (details->whole_node & WHOLE_NODE_MCS) != WHOLE_NODE_MCS;
}

/* Puts NAME=VALUE in one of Slurm's arrays, in place of the last entry with that name. Gives the new count. */
static inline uint32_t put_entry(char*** entries, uint32_t count, const char* entry) {
  const size_t name_length = strcspn(entry, "=") + 1;
  uint32_t index = count;
  while (index > 0 && xstrncmp((*entries)[index - 1], entry, name_length) != 0) {
    --index;
  }
  if (index == 0) {
    xrecalloc(*entries, count + 2, sizeof(char*));
    index = ++count;
  }
  xfree((*entries)[index - 1]);
  (*entries)[index - 1] = xstrdup(entry);
  return count;
}

static inline uint16_t over_time_in(const part_record_t* part) {
  return part && part->over_time_limit != NO_VAL16 ? part->over_time_limit : slurm_conf.over_time_limit;
}
