/* What slurmctld and `sacct -c` look up in jobcomp_tollgate.so. Each call succeeds, or slurmctld would not start. */
#include "slurm/shim/internal.h"

#include <src/common/run_in_daemon.h>
#if SLURM_SINCE(23, 2)
#include <src/interfaces/jobcomp.h>
#else
#include <src/common/slurm_jobcomp.h>
#endif

#include "slurm/boundary/journal.h"
#include "slurm/shim/engine.h"

/* sacct has no such variable. */
#pragma weak slurmctld_config

/* NULL if the engine cannot be used. */
static const struct tg_journal* journal;

static bool load_journal(void) {
  char fault[TG_FAULT_SIZE];
  journal = tg_load_engine(TG_ENGINE_FILE, "tollgate_journal", fault);
  if (!journal) {
    error("tollgate: finished runs are left to `tollgate reconcile`: %s", fault);
  }
  return journal != NULL;
}

/* From Slurm 23.11 a reconfigure forks a new controller, and ends this one without `fini`. Under a plain
 * `slurmctld -D` it does not even fork, and only `reconcile` finds the runs that were waiting. */
static void before_fork(void) {
  if (slurmctld_config.shutdown_time != 0) {
    journal->flush();
  }
}

static int is_same_text(void* item, void* text) { return !xstrcasecmp(item, text); }

static int is_same_job(void* step, void* id) {
  return ((slurm_selected_step_t*)step)->step_id.job_id == *(uint32_t*)id;
}

static bool selects(void* list, ListFindF matches, const void* key) {
  return !list || !list_count(list) || list_find_first(list, matches, (void*)key);
}

static char* local_time_text(time_t time) {
  char text[32] = "Unknown";
  struct tm parts;
  if (time && localtime_r(&time, &parts)) strftime(text, sizeof(text), "%FT%T", &parts);
  return xstrdup(text);
}

struct listing {
  void* list;
  const slurmdb_job_cond_t* wanted;
};

static void add_if_selected(void* context, const struct tg_completed* job) {
  const struct listing* listing = context;
  const slurmdb_job_cond_t* wanted = listing->wanted;
  char uid[16];
  snprintf(uid, sizeof(uid), "%u", job->uid);
  if (!selects(wanted->step_list, is_same_job, &job->id) || !selects(wanted->userid_list, is_same_text, uid) ||
      !selects(wanted->acct_list, is_same_text, job->account) ||
      !selects(wanted->partition_list, is_same_text, job->partition) ||
      !selects(wanted->jobname_list, is_same_text, job->name)) {
    return;
  }
  jobcomp_job_rec_t* record = xmalloc(sizeof(*record));
  *record = (jobcomp_job_rec_t){.jobid = job->id,
                                .uid = job->uid,
                                .node_cnt = job->nodes,
                                .proc_cnt = job->cpus,
                                .submit_time = local_time_text(job->submit),
                                .eligible_time = local_time_text(0),
                                .start_time = local_time_text(job->start),
                                .end_time = local_time_text(job->end),
                                .elapsed_time = job->elapsed,
                                .cluster = xstrdup(job->cluster),
                                .jobname = xstrdup(job->name),
                                .uid_name = xstrdup(job->user),
                                .account = xstrdup(job->account),
                                .partition = xstrdup(job->partition),
                                .qos_name = xstrdup(job->qos),
                                .state = xstrdup(job->state)};
  list_append(listing->list, record);
}

const char plugin_name[] = "tollgate: the journal of finished runs";
const char plugin_type[] = "jobcomp/tollgate";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int fini(void) {
  if (journal) {
    journal->flush();
  }
  return SLURM_SUCCESS;
}

/* Slurm 22.05 also passes the location, which is the one in its configuration. */
int jobcomp_p_set_location(void) {
  if (!running_in_slurmctld()) {
    return SLURM_SUCCESS;
  }
  if (!journal && load_journal()) {
    pthread_atfork(before_fork, NULL, journal->forget);
  }
  if (journal) {
    const struct tg_locations locations = tg_read_locations();
    journal->open(&locations, tg_log, true);
  }
  return SLURM_SUCCESS;
}

static bool is_off(const node_record_t* node) {
  return node && (IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_UP(node));
}

/* Slurm has cleared the job's CONFIGURING by now, so this looks at the nodes that test_job_nodes_ready waits for. */
static bool is_booting(job_record_t* job) {
  if (!job->node_bitmap) {
    return false;
  }
  if (job->batch_flag && !job->batch_features && !job->spank_job_env_size && !job->wait_all_nodes) {
    return job->batch_host && is_off(find_node_record(job->batch_host));
  }
  const node_record_t* node = NULL;
  const int last = bit_fls(job->node_bitmap);
  if (last < 0) {
    return false;
  }
  for (int index = bit_ffs(job->node_bitmap); (node = next_node(&index)) && index <= last; index++) {
    if (bit_test(job->node_bitmap, index) && is_off(node)) {
      return true;
    }
  }
  return false;
}

/* Until Slurm 24.11. */
int jobcomp_p_log_record(job_record_t* job) {
  if (journal) {
    struct tg_run run = tg_describe_run(job);
    run.is_booting = is_booting(job);
    journal->add(&run);
  }
  return SLURM_SUCCESS;
}

int jobcomp_p_record_job_end(job_record_t* job, uint32_t event) { return jobcomp_p_log_record(job); }

int jobcomp_p_record_job_start(job_record_t* job, uint32_t event) { return SLURM_SUCCESS; }

void* jobcomp_p_get_jobs(const slurmdb_job_cond_t* wanted) {
  struct listing listing = {list_create(jobcomp_destroy_job), wanted};
  if (load_journal()) {
    const struct tg_locations locations = tg_read_locations();
    journal->each_run(add_if_selected, &listing, &locations, tg_log);
  }
  return listing.list;
}
