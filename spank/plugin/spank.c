/* What Slurm's clients and slurmstepd look up in spank_tollgate.so. This file makes only SPANK's public calls. On a
 * node a hook that fails can drain it, so none does. */
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include "slurm/shim/engine.h"
#include "slurm/shim/spank_host.h"

/* NULL in slurmd and its scripts, and if the engine cannot be used. The options are then unknown, so none is lost. */
static const struct tg_spank* engine;

void tg_say(enum tg_log_level level, const char* line) {
  if (level == TG_ERROR) {
    slurm_error("%s", line);
  } else {
    slurm_info("%s", line);
  }
}

void tg_trace(const char* hook) { slurm_debug2("tollgate: %s", hook); }

static int take_option(int index, const char* value, int remote) {
  return remote || engine->take_option(index, value) ? ESPANK_SUCCESS : SLURM_ERROR;
}

/* Slurm copies the texts. */
void tg_add_option(spank_t spank, int index, const char* name, const char* value, const char* usage) {
  spank_option_register(spank, &(struct spank_option){.name = (char*)name,
                                                      .arginfo = (char*)value,
                                                      .usage = (char*)usage,
                                                      .has_arg = value != NULL,
                                                      .val = index,
                                                      .cb = take_option});
}

bool tg_send_entry(spank_t spank, const char* name, const char* value) {
  return (value ? spank_job_control_setenv(spank, name, value, 1) : spank_job_control_unsetenv(spank, name)) ==
         ESPANK_SUCCESS;
}

bool tg_read_step(spank_t spank, struct tg_step* step) {
  uint32_t step_id = 0;
  *step = (struct tg_step){.array_task = NO_VAL};
  const bool is_known = spank_get_item(spank, S_JOB_ID, &step->job_id) == ESPANK_SUCCESS &&
                        spank_get_item(spank, S_JOB_STEPID, &step_id) == ESPANK_SUCCESS &&
                        spank_get_item(spank, S_JOB_UID, &step->uid) == ESPANK_SUCCESS &&
                        spank_get_item(spank, S_JOB_GID, &step->gid) == ESPANK_SUCCESS;
  spank_get_item(spank, S_JOB_ARRAY_ID, &step->array_id);
  spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &step->array_task);
  spank_get_item(spank, S_JOB_NNODES, &step->nodes);
  spank_get_item(spank, S_JOB_ALLOC_CORES, &step->cores);
  spank_get_item(spank, S_JOB_ALLOC_MEM, &step->memory);
  step->is_batch = step_id == SLURM_BATCH_SCRIPT;
  step->is_extern = step_id == SLURM_EXTERN_CONT;
  step->is_array_task = step->array_task != NO_VAL;
  return is_known;
}

bool tg_get_variable(spank_t spank, const char* name, char* value, int room) {
  return spank_getenv(spank, name, value, room) == ESPANK_SUCCESS;
}

void tg_set_variable(spank_t spank, const char* name, const char* value) {
  if (value) {
    spank_setenv(spank, name, value, 1);
  } else {
    spank_unsetenv(spank, name);
  }
}

static const struct tg_spank_host kHost = {
#define TG_CALL(result, name, parameters) .name = tg_##name,
#include "slurm/boundary/spank_calls.inc"
#undef TG_CALL
};

const char plugin_name[] = "tollgate";
const char plugin_type[] = "spank";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;
const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int count, char** arguments) {
  const spank_context_t context = spank_context();
  if (context != S_CTX_LOCAL && context != S_CTX_ALLOCATOR && context != S_CTX_REMOTE) {
    return ESPANK_SUCCESS;
  }
  char fault[TG_FAULT_SIZE];
  engine = tg_load_engine(TG_SPANK_FILE, "tollgate_spank", fault);
  if (engine) {
    engine->start(&kHost, spank);
  } else {
    slurm_error("tollgate: the job goes on without the SPANK plugin, since %s", fault);
  }
  return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char** arguments) {
  if (!engine) {
    return ESPANK_SUCCESS;
  }
  if (spank_context() == S_CTX_REMOTE) {
    engine->start_step(spank, count, arguments);
    return ESPANK_SUCCESS;
  }
  /* A job must not be submitted without the --max-cost that its user gave. */
  return engine->send_options(spank, spank_context() == S_CTX_LOCAL) ? ESPANK_SUCCESS : SLURM_ERROR;
}

int slurm_spank_task_init(spank_t spank, int count, char** arguments) {
  if (engine) {
    engine->start_task();
  }
  return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, int count, char** arguments) {
  int wait_status = 0;
  if (engine && spank_get_item(spank, S_TASK_EXIT_STATUS, &wait_status) == ESPANK_SUCCESS) {
    engine->end_task(wait_status);
  }
  return ESPANK_SUCCESS;
}

int slurm_spank_exit(spank_t spank, int count, char** arguments) {
  if (engine) {
    engine->end_step(spank);
  }
  return ESPANK_SUCCESS;
}
