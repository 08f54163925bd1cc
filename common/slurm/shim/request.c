/* Slurm's message to the boundary's request, and back. */
#include "slurm/shim/internal.h"

_Static_assert(TG_UNSET8 == NO_VAL8 && TG_UNSET16 == NO_VAL16 && TG_UNSET32 == NO_VAL && TG_UNSET64 == NO_VAL64 &&
                   TG_UNLIMITED == INFINITE && TG_PER_CPU == MEM_PER_CPU && TG_SPEC_THREADS == CORE_SPEC_THREAD &&
                   TG_NICE_OFFSET == NICE_OFFSET,
               "the boundary's special values are Slurm's");

#define TG_MEMBER(type, ours, slurms, stored) \
  _Static_assert(sizeof(type) == sizeof((job_desc_msg_t){0}.slurms), "the boundary has the width of " #slurms);
#include "slurm/boundary/members.inc"
#undef TG_MEMBER

/* The members that have the same name and meaning on both sides. */
#define COPY_NAMESAKES(to, from)                   \
  (to)->tres_per_job = (from)->tres_per_job;       \
  (to)->tres_per_node = (from)->tres_per_node;     \
  (to)->tres_per_socket = (from)->tres_per_socket; \
  (to)->tres_per_task = (from)->tres_per_task;     \
  (to)->cpus_per_tres = (from)->cpus_per_tres;     \
  (to)->mem_per_tres = (from)->mem_per_tres;       \
  (to)->submit_line = (from)->submit_line;         \
  (to)->priority = (from)->priority;               \
  (to)->nice = (from)->nice;                       \
  (to)->core_spec = (from)->core_spec;             \
  (to)->reboot = (from)->reboot;                   \
  (to)->contiguous = (from)->contiguous;           \
  (to)->overcommit = (from)->overcommit

static bool has_layout(const job_desc_msg_t* message, uint32_t layout) {
  return (message->task_dist & SLURM_DIST_STATE_BASE) == layout;
}

static bool has_unread_fields(const job_desc_msg_t* message) {
#if SLURM_SINCE(23, 2)
  if (message->extra || message->job_size_str) {
    return true;
  }
#endif
  return message->max_cpus != NO_VAL || message->end_time || message->cluster_features || message->clusters ||
         message->fed_siblings_viable || message->tres_bind || message->tres_freq || message->mcs_label;
}

static uint32_t job_id_in(const job_desc_msg_t* message) {
#if SLURM_SINCE(25, 11)
  return message->step_id.job_id;
#else
  return message->job_id;
#endif
}

void tg_read_request(const job_desc_msg_t* message, struct tg_request* request) {
  *request = (struct tg_request){
#define TG_MEMBER(type, ours, slurms, stored) .ours = message->slurms,
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
      .spank_env = {message->spank_job_env, message->spank_job_env_size},
      .arbitrary_layout = has_layout(message, SLURM_DIST_ARBITRARY),
      .flags = {.has_tasks = message->bitflags & JOB_NTASKS_SET,
                .has_cpus_per_task = message->bitflags & JOB_CPUS_SET,
                .use_min_nodes = message->bitflags & USE_MIN_NODES,
                .spread = message->bitflags & SPREAD_JOB},
      .script = message->script,
      .message = message,
      .uid = message->user_id,
      .component = message->het_job_offset,
      .plane_size = message->plane_size,
      .has_plane_layout = has_layout(message, SLURM_DIST_PLANE),
      .binds_gres = message->bitflags & GRES_ENFORCE_BIND,
      .stands_alone = message->crontab_entry || message->fed_siblings_viable,
      .names_job = job_id_in(message) != NO_VAL || message->job_id_str,
      .has_unread_fields = has_unread_fields(message)};
  COPY_NAMESAKES(request, message);
#if SLURM_SINCE(23, 2)
  request->lists_node_counts = message->job_size_str != NULL;
#endif
#if SLURM_SINCE(23, 11)
  request->identity = message->id;
#endif
}

static void write_flag(job_desc_msg_t* message, uint64_t flag, bool is_set) {
  message->bitflags = is_set ? message->bitflags | flag : message->bitflags & ~flag;
}

void tg_write_request(const struct tg_request* request, job_desc_msg_t* message) {
#define TG_MEMBER(type, ours, slurms, stored) message->slurms = request->ours;
#include "slurm/boundary/members.inc"
#undef TG_MEMBER
  COPY_NAMESAKES(message, request);
  message->spank_job_env = request->spank_env.items;
  message->spank_job_env_size = request->spank_env.count;
  write_flag(message, JOB_NTASKS_SET, request->flags.has_tasks);
  write_flag(message, JOB_CPUS_SET, request->flags.has_cpus_per_task);
  write_flag(message, USE_MIN_NODES, request->flags.use_min_nodes);
  write_flag(message, SPREAD_JOB, request->flags.spread);
  if (request->arbitrary_layout != has_layout(message, SLURM_DIST_ARBITRARY)) {
    message->task_dist = request->arbitrary_layout ? SLURM_DIST_ARBITRARY : SLURM_DIST_UNKNOWN;
  }
}

void tg_add_entry(struct tg_entries* entries, const char* entry) {
  xrecalloc(entries->items, entries->count + 2, sizeof(char*));
  entries->items[entries->count++] = xstrdup(entry);
}
