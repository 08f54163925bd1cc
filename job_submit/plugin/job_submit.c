/* What slurmctld looks up in job_submit_tollgate.so. */
#include "slurm/shim/internal.h"

#include "slurm/shim/engine.h"

/* Neither sbatch nor srun retries after this code. */
enum { kRefused = ESLURM_ACCESS_DENIED };

static const struct tg_slurm kSlurm = {
    .release = SLURM_VERSION_NUMBER,
#define TG_CALL(result, name, parameters) .name = tg_##name,
#include "slurm/boundary/controller_calls.inc"
#undef TG_CALL
};

/* NULL, with the cause in `engine_fault`, if the engine cannot be used. */
static const struct tg_controller* engine;
static char engine_fault[TG_FAULT_SIZE];

static int refuse_without_engine(char** reply) {
  if (reply) {
    xstrfmtcat(*reply, "%stollgate: the plugin did not start; please tell the cluster's administrators: %s",
               *reply ? "\n" : "", engine_fault);
  }
  return kRefused;
}

const char plugin_name[] = "tollgate: admission rules and billing weights";
const char plugin_type[] = "job_submit/tollgate";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Always succeeds, because slurmctld would not start otherwise. */
int init(void) {
  engine = tg_load_engine(TG_ENGINE_FILE, "tollgate_controller", engine_fault);
  if (engine) {
    engine->start(&kSlurm, true);
  } else {
    error("tollgate: every job is refused, since %s", engine_fault);
  }
  return SLURM_SUCCESS;
}

int fini(void) {
  if (engine) {
    engine->stop();
  }
  return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t* message, uint32_t caller, char** reply) {
  if (!engine) {
    return refuse_without_engine(reply);
  }
  struct tg_request request;
  tg_read_request(message, &request);
  const bool accepted = engine->submit(&request, caller, reply);
  tg_write_request(&request, message);
  return accepted ? SLURM_SUCCESS : kRefused;
}

int job_modify(job_desc_msg_t* message, job_record_t* job, uint32_t caller, char** reply) {
#if !SLURM_SINCE(23, 2)
  reply = NULL; /* there is no fourth argument */
#endif
  if (!engine) {
    return refuse_without_engine(reply);
  }
  struct tg_request change;
  tg_read_request(message, &change);
  const bool accepted = engine->update(&change, job, caller, reply);
  tg_write_request(&change, message);
  return accepted ? SLURM_SUCCESS : kRefused;
}
