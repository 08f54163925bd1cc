/* What slurmctld looks up in job_submit_tollgate_before.so. It shows the engine each request before any other plugin
 * has changed or refused it. */
#include "slurm/shim/internal.h"

#include <string.h>

#include "slurm/shim/engine.h"

/* The same that job_submit/tollgate starts. NULL if it cannot be used, and then every request passes. */
static const struct tg_controller* engine;

const char plugin_name[] = "tollgate: requests as they were typed";
const char plugin_type[] = "job_submit/tollgate_before";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static bool is_listed_first(void) {
  const char* list = slurm_conf.job_submit_plugins;
  const char* own = list ? strstr(list, "tollgate_before") : NULL;
  return own && !memchr(list, ',', own - list);
}

int init(void) {
  if (!is_listed_first()) {
    error("tollgate: tollgate_before does nothing, since it is not the first of JobSubmitPlugins");
    return SLURM_SUCCESS;
  }
  char fault[TG_FAULT_SIZE];
  engine = tg_load_engine(TG_ENGINE_FILE, "tollgate_controller", fault);
  if (!engine) {
    error("tollgate: tollgate_before does nothing, since %s", fault);
  }
  return SLURM_SUCCESS;
}

int fini(void) { return SLURM_SUCCESS; }

int job_submit(job_desc_msg_t* message, uint32_t caller, char** reply) {
  if (!engine) {
    return SLURM_SUCCESS;
  }
  struct tg_request request;
  tg_read_request(message, &request);
  return engine->before_submit(&request, caller, reply) ? SLURM_SUCCESS : ESLURM_ACCESS_DENIED;
}

int job_modify(job_desc_msg_t* message, job_record_t* job, uint32_t caller, char** reply) {
  if (engine) {
    struct tg_request change;
    tg_read_request(message, &change);
    engine->before_update(&change, job, caller);
    message->submit_line = change.submit_line; /* the mark that tells one update from the next */
  }
  return SLURM_SUCCESS;
}
