/* What slurmstepd and slurmctld know of a running job, and SPANK does not tell. */
#include "slurm/shim/internal.h"

#include <src/slurmd/slurmd/slurmd.h>
#include <src/slurmd/slurmstepd/slurmstepd_job.h>

#include "slurm/shim/spank_host.h"

/* The clients load this plugin too, and have no such variable. */
#pragma weak conf

/* How Slurm's struct spank_handle begins. No SPANK call gives a job's GPUs, and only its step record has their types.
 */
struct handle_start {
  int magic;
  void* plugin;
  int phase;
  stepd_step_rec_t* step;
};
enum { kHandleMagic = 0x00a5a500 };

/* A point release may change the records that are read here, and SPANK loads a plugin into any of them. */
static bool is_own_release(spank_t spank) {
  static const char own[] = SLURM_VERSION_STRING;
  const char* running = NULL;
  return spank_get_item(spank, S_SLURM_VERSION, &running) == ESPANK_SUCCESS &&
         strcspn(running, "-") == sizeof own - 1 && strncmp(running, own, sizeof own - 1) == 0;
}

static const stepd_step_rec_t* step_of(spank_t spank) {
  if (!is_own_release(spank)) {
    return NULL;
  }
  const struct handle_start* handle = (const struct handle_start*)spank;
  uint32_t job_id = 0;
  const bool is_sound = spank_get_item(spank, S_JOB_ID, &job_id) == ESPANK_SUCCESS && handle->magic == kHandleMagic &&
                        handle->step && handle->step->step_id.job_id == job_id;
  return is_sound ? handle->step : NULL;
}

const char* tg_node_config_path(const char* name) { return get_extra_conf_path((char*)name); }

bool tg_read_step_record(spank_t spank, struct tg_step_record* facts) {
  const stepd_step_rec_t* step = step_of(spank);
  if (!step || !&conf || !conf) {
    return false;
  }
  const int cores = conf->sockets * conf->cores;
  const bool by_core = slurm_conf.select_type_param & (SELECT_CORE | SELECT_SOCKET);
  /* Slurm never fills in what S_SLURM_RESTART_COUNT reads. */
  *facts = (struct tg_step_record){
      .user = step->user_name,
      .spool_folder = conf->spooldir,
      .has_run_before = step->envtp && step->envtp->restart_cnt > 0,
      .component = step->batch || step->het_job_offset == NO_VAL ? -1 : (int)step->het_job_offset,
      .cpus_per_core = by_core && cores > 0 ? conf->cpus / cores : 0};
#if SLURM_SINCE(23, 2)
  facts->licenses = step->job_licenses;
  facts->knows_licenses = true;
  facts->job_start = step->job_start_time;
#endif
  return true;
}

static int count_down(void* item, void* remaining) {
  (void)item;
  return (*(int*)remaining)-- == 0;
}

bool tg_read_gres(spank_t spank, int index, struct tg_gres* gres) {
  const stepd_step_rec_t* step = step_of(spank);
  const gres_state_t* state =
      step && step->job_gres_list ? list_find_first(step->job_gres_list, count_down, &index) : NULL;
  if (!state) {
    return false;
  }
  /* A node is sent the job's totals, and of the counts for each node only its own. */
  const gres_job_state_t* held = state->gres_data;
  *gres = (struct tg_gres){.name = state->gres_name,
                           .type = held->type_name,
                           .in_job = held->total_gres,
                           .on_node = held->gres_cnt_node_alloc ? held->gres_cnt_node_alloc[0] : 0};
  return true;
}

static int is_named(void* item, void* name) {
  const slurmdb_tres_rec_t* tres = item;
  char* full = xstrdup_printf("%s/%s", tres->type, tres->name ? tres->name : "");
  const bool same = xstrcasecmp(full, name) == 0;
  xfree(full);
  return same;
}

bool tg_is_tracked(const char* name) {
  return !assoc_mgr_tres_list || list_find_first(assoc_mgr_tres_list, is_named, (void*)name);
}

static void ask_stop_settings(struct tg_job_run* run) {
  slurm_conf_t* settings = NULL;
  if (slurm_load_ctl_conf(0, &settings) == SLURM_SUCCESS) {
    run->over_time = settings->over_time_limit;
    run->kill_wait = settings->kill_wait;
  }
  partition_info_msg_t* partitions = NULL;
  if (slurm_load_partitions(0, &partitions, SHOW_LOCAL | SHOW_ALL) != SLURM_SUCCESS) {
    return;
  }
  for (uint32_t index = 0; index < partitions->record_count; ++index) {
    const partition_info_t* partition = &partitions->partition_array[index];
    if (!xstrcmp(partition->name, run->partition) && partition->over_time_limit != NO_VAL16) {
      run->over_time = partition->over_time_limit;
    }
  }
}

int tg_ask_controller(uint32_t job_id, struct tg_job_run* runs, int room) {
  job_info_msg_t* answer = NULL;
#if SLURM_SINCE(26, 5)
  const slurm_step_id_t wanted = {.job_id = job_id, .step_id = NO_VAL, .step_het_comp = NO_VAL};
#else
  const uint32_t wanted = job_id;
#endif
  /* Without SHOW_LOCAL, Slurm first sends another request, about federations. */
  if (slurm_load_job(&answer, wanted, SHOW_LOCAL | SHOW_ALL) != SLURM_SUCCESS) {
    return -1;
  }
  int count = 0;
  for (uint32_t index = 0; index < answer->record_count && count < room; ++index) {
    const slurm_job_info_t* job = &answer->job_array[index];
#if SLURM_SINCE(25, 11)
    const uint32_t id = job->step_id.job_id;
#else
    const uint32_t id = job->job_id;
#endif
    /* An array's last task has the array's id, which fetches the other tasks too. */
    if (id != job_id && !job->het_job_id) {
      continue;
    }
    const time_t end = IS_JOB_RUNNING(job) ? time(NULL) : job->end_time;
    runs[count] = (struct tg_job_run){
        .id = id,
        .partition = job->partition,
        .account = job->account,
        .qos = job->qos,
        .tres = job->tres_alloc_str,
        .state = job_state_string(job->job_state & JOB_STATE_BASE),
        .is_running = IS_JOB_RUNNING(job),
        .is_requeued = IS_JOB_PENDING(job),
        .is_resized = job->resize_time != 0,
        .start = job->start_time,
        .elapsed = job->suspend_time ? job->pre_sus_time + (end - job->suspend_time) : end - job->start_time,
        .time_limit = job->time_limit};
    if (runs[count].elapsed > (time_t)job->time_limit * 60) {
      ask_stop_settings(&runs[count]);
    }
    ++count;
  }
  return count;
}
