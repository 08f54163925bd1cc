/* What slurmctld looks up in burst_buffer_tollgate.so, the gate. No other kind of plugin sees a job's allocation before
 * it starts. There is no burst buffer, so most answers say that there is nothing to wait for. */
#include "slurm/shim/internal.h"

#include <ctype.h>
#include <src/common/run_in_daemon.h>
#include <string.h>

#include "slurm/shim/engine.h"

enum { kReady = 1, kNotNow = -1 };

/* The same that the job_submit plugin has started, so there is one policy, one set of threads and one count. NULL if it
 * cannot be used. Then every job starts. */
static const struct tg_controller* engine;

static int find_engine(void) {
  if (!running_in_slurmctld()) { /* slurmscriptd may load the gate too */
    return SLURM_SUCCESS;
  }
  char fault[TG_FAULT_SIZE];
  if (!engine) {
    engine = tg_load_engine(TG_ENGINE_FILE, "tollgate_controller", fault);
  }
  if (!engine) {
    error("tollgate: the gate does nothing, since %s", fault);
  } else if (!engine->is_running()) {
    error("tollgate: the gate does nothing, since JobSubmitPlugins has no tollgate of the same release");
  }
  return SLURM_SUCCESS;
}

const char plugin_name[] = "tollgate: the gate";
const char plugin_type[] = "burst_buffer/tollgate";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void) { return find_engine(); }

int bb_p_reconfig(void) { return find_engine(); }

static bool starts_with_word(const char* line, const char* word) {
  const size_t length = strlen(word);
  return strncmp(line, word, length) == 0 && (!line[length] || isspace((unsigned char)line[length]));
}

/* sbatch puts the file of --bbf into the script. Slurm's own plugins read it up to the first line that is neither empty
 * nor a comment. */
static bool has_directive(const char* script) {
  for (const char* line = script; line && *line == '#';) {
    if (starts_with_word(line, "#DW") || starts_with_word(line, "#BB") || starts_with_word(line, "#BB_LUA")) {
      return true;
    }
    line += strcspn(line, "\n");
    line += strspn(line, "\n");
  }
  return false;
}

int bb_p_job_validate(job_desc_msg_t* message, uid_t caller, char** reply) {
  if ((!message->burst_buffer || !*message->burst_buffer) && !has_directive(message->script)) {
    return SLURM_SUCCESS;
  }
  if (reply) {
    tg_assign(reply, "This cluster has no burst buffer. Leave out --bb, --bbf and the script's #DW and #BB lines.");
  }
  return ESLURM_INVALID_BURST_BUFFER_REQUEST;
}

int bb_p_job_validate2(job_record_t* job, char** reply) {
  return !engine || engine->may_queue(job, reply) ? SLURM_SUCCESS : ESLURM_ACCESS_DENIED;
}

/* Slurm makes the test far more often than it starts a job, so that answer costs nothing. */
int bb_p_job_test_stage_in(job_record_t* job, bool test_only) {
  return test_only || !engine || engine->has_funds(job) ? kReady : kNotNow;
}

int bb_p_job_begin(job_record_t* job) { return !engine || engine->may_start(job) ? SLURM_SUCCESS : SLURM_ERROR; }

/* Slurm counts what a job asks for in the same way. */
void bb_p_job_set_tres_cnt(job_record_t* job, uint64_t* counts, bool locked) {
  if (engine && counts && counts == job->tres_alloc_cnt) {
    engine->count_allocation(job);
  }
}

/* From Slurm 23.02. The caller frees it. */
char* bb_p_build_het_job_script(char* script, uint32_t component) { return xstrdup(script); }

int bb_p_job_test_post_run(job_record_t* job) { return kReady; }
int bb_p_job_test_stage_out(job_record_t* job) { return kReady; }
time_t bb_p_job_get_est_start(job_record_t* job) { return time(NULL); }
int bb_p_job_try_stage_in(void* queue) { return SLURM_SUCCESS; }
int bb_p_job_revoke_alloc(job_record_t* job) { return SLURM_SUCCESS; }
int bb_p_job_start_stage_out(job_record_t* job) { return SLURM_SUCCESS; }
int bb_p_job_cancel(job_record_t* job) { return SLURM_SUCCESS; }
int bb_p_load_state(bool at_start) { return SLURM_SUCCESS; }
uint64_t bb_p_get_system_size(void) { return 0; }
char* bb_p_xlate_bb_2_tres_str(char* burst_buffer) { return NULL; }

/* The arguments of these differ between releases. */
int bb_p_state_pack(void) { return SLURM_SUCCESS; }
int bb_p_run_script(void) { return SLURM_ERROR; }
char* bb_p_get_status(void) { return NULL; }
