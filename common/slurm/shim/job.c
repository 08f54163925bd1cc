#include "slurm/shim/internal.h"

/* A record says "unset" with 0 or INFINITE, where a request has NO_VAL. */
static uint16_t or_unset16(uint32_t value) { return value == 0 || value >= NO_VAL16 ? NO_VAL16 : value; }
static uint32_t or_unset32(uint32_t value) { return value == 0 || value == INFINITE ? NO_VAL : value; }

static uint16_t sharing_of(const job_details_t* details) {
  /* WHOLE_NODE_MCS overlaps the other two in older releases. */
  if ((details->whole_node & WHOLE_NODE_MCS) == WHOLE_NODE_MCS) {
    return JOB_SHARED_MCS;
  }
  if (details->whole_node & WHOLE_NODE_REQUIRED) {
    return JOB_SHARED_NONE;
  }
  if (details->whole_node & WHOLE_NODE_USER) {
    return JOB_SHARED_USER;
  }
#ifdef JOB_SHARED_TOPO
  if (details->whole_node & WHOLE_TOPO) {
    return JOB_SHARED_TOPO;
  }
#endif
  return details->share_res == 1 ? JOB_SHARED_OK : NO_VAL16;
}

/* Slurm puts the time at which a job became eligible in place of a --begin that it lacks. */
static time_t begin_of(const job_details_t* details) {
  return details->begin_time > time(NULL) ? details->begin_time : 0;
}

/* From 23.02 Slurm works out a count from --ntasks-per-node and the fewest nodes, and raises it with the nodes. */
static uint32_t tasks_of(const job_record_t* job) {
  const bool is_implied = SLURM_SINCE(23, 2) && !(job->bit_flags & JOB_NTASKS_SET) && job->details->ntasks_per_node;
  return is_implied ? NO_VAL : or_unset32(job->details->num_tasks);
}

/* With a list of reservations and no partition of its own, a job shows the default one and runs in theirs. */
static char* partition_of(const job_record_t* job) {
  if (!IS_JOB_PENDING(job) && job->part_ptr) {
    return job->part_ptr->name;
  }
  return (job->bit_flags & JOB_PART_ASSIGNED) && xstrchr(job->resv_name, ',') ? NULL : job->partition;
}

static int has_default_cpus(void* item, void* unused) {
  (void)unused;
  const gres_job_state_t* asked = ((gres_state_t*)item)->gres_data;
  return asked->def_cpus_per_gres && !asked->cpus_per_gres;
}

static int has_default_memory(void* item, void* unused) {
  (void)unused;
  const gres_job_state_t* asked = ((gres_state_t*)item)->gres_data;
  return asked->def_mem_per_gres && !asked->mem_per_gres;
}

/* Slurm writes DefCpuPerGPU and DefMemPerGPU where the job's own counts would stand. */
static char* unless_default(const job_record_t* job, char* count, ListFindF is_default) {
  return count && job->gres_list_req && list_find_first(job->gres_list_req, is_default, NULL) ? NULL : count;
}

/* A star marks Slurm's default. */
static char* wckey_of(const job_record_t* job) { return job->wckey && job->wckey[0] != '*' ? job->wckey : NULL; }

/* A QOS record outlives the jobs that point to it for as long as the job lock is held. */
static char* qos_of(const job_record_t* job) {
#if SLURM_SINCE(24, 11)
  if (job->qos_list && job->details && IS_JOB_PENDING(job)) {
    return job->details->qos_req;
  }
#endif
  return job->qos_ptr ? job->qos_ptr->name : NULL;
}

/* Slurm fills in the owner's name, with any MailDomain. The association has that name without the name service. */
static char* mail_user_of(const job_record_t* job) {
  if (!job->assoc_ptr || !job->mail_user) {
    return job->mail_type ? job->mail_user : NULL;
  }
  assoc_mgr_lock_t locks = {.assoc = READ_LOCK};
  assoc_mgr_lock(&locks);
  char* own = xstrdup(job->assoc_ptr->user);
  assoc_mgr_unlock(&locks);
  if (slurm_conf.mail_domain) {
    xstrfmtcat(own, "@%s", slurm_conf.mail_domain);
  }
  const bool is_default = xstrcasecmp(own, job->mail_user) == 0;
  xfree(own);
  return is_default ? NULL : job->mail_user;
}

static void describe_request(const job_record_t* job, const job_details_t* details, job_desc_msg_t* request) {
  static const multi_core_data_t kNoCores;
  const multi_core_data_t* cores = details->mc_ptr ? details->mc_ptr : &kNoCores;
#define TG_MEMBER(type, ours, slurms, stored) request->slurms = (stored);
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
#if SLURM_SINCE(25, 11)
  /* Slurm stores its default in a batch job that gave none. */
  const char* usual = job->array_job_id ? DEFAULT_BATCH_ARRAY_STDOUT_PATH : DEFAULT_BATCH_STDOUT_PATH;
  request->std_out = xstrcmp(details->std_out, usual) == 0 ? NULL : details->std_out;
#endif
#ifdef JOB_IMPLICIT_MAX_NODES
  if (job->bit_flags & JOB_IMPLICIT_MAX_NODES) request->max_nodes = NO_VAL;
#endif
  request->nice = details->nice;
  request->core_spec = details->core_spec;
  request->overcommit = details->overcommit;
  request->contiguous = details->contiguous;
  request->task_dist = details->task_dist;
  request->plane_size = cores->plane_size;
#if SLURM_SINCE(23, 2)
  request->job_size_str = details->job_size_bitmap ? "" : NULL;
#endif
  request->reboot = job->reboot;
  request->bitflags = job->bit_flags;
  request->tres_per_job = job->tres_per_job;
  request->tres_per_node = job->tres_per_node;
  request->tres_per_socket = job->tres_per_socket;
  request->tres_per_task = job->tres_per_task;
  request->cpus_per_tres = unless_default(job, job->cpus_per_tres, has_default_cpus);
  request->mem_per_tres = unless_default(job, job->mem_per_tres, has_default_memory);
}

struct tg_job tg_describe_job(struct job_record* job, struct tg_request* request) {
  job_desc_msg_t message;
  slurm_init_job_desc_msg(&message);
  if (job->details) {
    describe_request(job, job->details, &message);
  }
  tg_read_request(&message, request);
  return (struct tg_job){.id = job->job_id,
                         .uid = job->user_id,
                         .waiting = IS_JOB_PENDING(job),
                         .batch = job->batch_flag != 0,
                         .heterogeneous = job->het_job_id != 0};
}

void tg_prefer_min_nodes(struct job_record* job) { job->bit_flags |= USE_MIN_NODES; }

static int clear_defaults(void* item, void* unused) {
  (void)unused;
  gres_job_state_t* asked = ((gres_state_t*)item)->gres_data;
  asked->def_cpus_per_gres = 0;
  asked->def_mem_per_gres = 0;
  return 0;
}

/* Slurm fills them in again at its next try. Before that, a DefMemPerGPU that is left would clear the job's memory,
   and an update of its GPUs would take either default for the job's own count. */
void tg_forget_gpu_defaults(struct job_record* job) {
  FREE_NULL_LIST(job->gres_list_req_accum);
  if (!unless_default(job, job->cpus_per_tres, has_default_cpus)) {
    xfree(job->cpus_per_tres);
  }
  if (!unless_default(job, job->mem_per_tres, has_default_memory)) {
    xfree(job->mem_per_tres);
  }
  if (job->gres_list_req) {
    list_for_each(job->gres_list_req, clear_defaults, NULL);
  }
}

struct tg_entries tg_spank_env_of(const struct job_record* job) {
  return (struct tg_entries){job->spank_job_env, job->spank_job_env_size};
}

void tg_put_spank_env(struct job_record* job, const char* entry) {
  job->spank_job_env_size = put_entry(&job->spank_job_env, job->spank_job_env_size, entry);
}

/* By their ids: newer releases hold the lock of the leader's het_job_list while they update them. */
int tg_list_components(const struct job_record* job, struct job_record** places, int room) {
  if (!job->het_job_id || !job->het_job_id_set) {
    return 0;
  }
  int count = 0;
  char* rest = job->het_job_id_set;
  while (*rest && count < room) {
    const unsigned long first = strtoul(rest, &rest, 10);
    const unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;
    for (unsigned long id = first; id <= last && count < room; ++id) {
      job_record_t* component = find_job_record(id);
      if (component && component->het_job_id == job->het_job_id) {
        places[count++] = component;
      }
    }
    if (*rest) {
      ++rest; /* the comma */
    }
  }
  return count;
}
