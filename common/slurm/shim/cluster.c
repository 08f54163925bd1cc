#include "slurm/shim/internal.h"

static int take_gpu_default(void* item, void* argument) {
  const job_defaults_t* entry = item;
  struct tg_job_defaults* defaults = argument;
  if (entry->type == JOB_DEF_CPU_PER_GPU) {
    defaults->cpus_per_gpu = entry->value;
  } else if (entry->type == JOB_DEF_MEM_PER_GPU) {
    defaults->memory_per_gpu = entry->value;
  }
  return 0;
}

static struct tg_job_defaults job_defaults(uint64_t default_memory, uint64_t max_memory, void* gpu_defaults) {
  struct tg_job_defaults defaults = {.default_memory = default_memory, .max_memory = max_memory};
  if (gpu_defaults) {
    list_for_each_ro(gpu_defaults, take_gpu_default, &defaults);
  }
  return defaults;
}

struct tg_changes tg_last_changes(void) {
  return (struct tg_changes){slurm_conf.last_update, last_part_update, last_resv_update, last_node_update};
}

struct tg_settings tg_read_settings(void) {
  const unsigned parameters = slurm_conf.select_type_param;
  return (struct tg_settings){
      .name = slurm_conf.cluster_name,
      .default_partition = default_part_loc ? default_part_loc->name : NULL,
      .by_node = xstrstr(slurm_conf.select_type, "linear") != NULL,
      .by_socket = parameters & SELECT_SOCKET,
      .by_core = parameters & SELECT_CORE,
      .allocates_memory = parameters & SELECT_MEMORY,
      .one_task_per_core = parameters & SELECT_ONE_TASK_PER_CORE,
      .allow_spec_resources_usage = slurm_conf.conf_flags & CONF_FLAG_ASRU,
      .max_tres = slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES,
      .max_tres_gres = slurm_conf.priority_flags & PRIORITY_FLAGS_MAX_TRES_GRES,
      .has_database = xstrstr(slurm_conf.accounting_storage_type, "slurmdbd") != NULL,
      .enforces_associations = slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_ASSOCS,
      .enforces_limits = slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_LIMITS,
      .has_gate = xstrstr(slurm_conf.bb_type, "tollgate") != NULL,
      .preempts = slurm_conf.preempt_mode != PREEMPT_MODE_OFF,
      .defaults = job_defaults(slurm_conf.def_mem_per_cpu, slurm_conf.max_mem_per_cpu, slurm_conf.job_defaults_list)};
}

bool tg_partition_has_node(const struct tg_partition* partition, int index) {
  return partition->nodes && index < bit_size((bitstr_t*)partition->nodes) &&
         bit_test((bitstr_t*)partition->nodes, index);
}

bool tg_reservation_covers(const struct tg_reservation* reservation, const struct tg_partition* partition) {
  bitstr_t* reserved = (bitstr_t*)reservation->nodes;
  bitstr_t* own = (bitstr_t*)partition->nodes;
  return reserved && own && bit_size(reserved) == bit_size(own) && bit_overlap_any(reserved, own);
}

void tg_each_node(void (*visit)(void*, const struct tg_node*), void* context) {
  const node_record_t* node = NULL;
  for (int index = 0; (node = next_node(&index)); index++) {
    const config_record_t* config = node->config_ptr;
    if (node->name && config) {
      visit(context, &(struct tg_node){.index = index,
                                       .name = node->name,
                                       .gres = node->gres ? node->gres : config->gres,
                                       .features = node->features,
                                       .memory = config->real_memory,
                                       .mem_spec_limit = node->mem_spec_limit,
                                       .sockets = config->tot_sockets,
                                       .cores_per_socket = config->cores,
                                       .threads_per_core = config->threads,
                                       .cpus = config->cpus,
                                       .core_spec_count = node->core_spec_cnt});
    }
  }
}

struct list_walk {
  void (*partition)(void*, const struct tg_partition*);
  void (*reservation)(void*, const struct tg_reservation*);
  void (*node_class)(void*, const struct tg_node_class*);
  void* context;
  int remaining;
};

static int walk_partition(void* item, void* argument) {
  const part_record_t* part = item;
  const struct list_walk* walk = argument;
  walk->partition(walk->context,
                  &(struct tg_partition){
                      .name = part->name,
                      .alternate = part->alternate,
                      .allow_accounts = part->allow_accounts,
                      .deny_accounts = part->deny_accounts,
                      .allow_qos = part->allow_qos,
                      .qos = part->qos_char,
                      .billing_weights = part->billing_weights_str,
                      .node_list = part->nodes,
                      .max_time = part->max_time,
                      .default_time = part->default_time,
                      .min_nodes = part->min_nodes,
                      .max_nodes = part->max_nodes,
                      .max_cpus_per_node = part->max_cpus_per_node,
                      .over_time = over_time_in(part),
                      .exclusive = part->max_share == 0,
                      .takes_submissions = part->state_up & PARTITION_SUBMIT,
                      .by_socket = part->cr_type & SELECT_SOCKET,
                      .by_core = part->cr_type & SELECT_CORE,
                      .allocates_memory = part->cr_type & SELECT_MEMORY,
                      .defaults = job_defaults(part->def_mem_per_cpu, part->max_mem_per_cpu, part->job_defaults_list),
                      .nodes = part->node_bitmap});
  return 0;
}

static int walk_reservation(void* item, void* argument) {
  const slurmctld_resv_t* reservation = item;
  const struct list_walk* walk = argument;
  walk->reservation(walk->context,
                    &(struct tg_reservation){.name = reservation->name,
                                             .partition = reservation->part_ptr ? reservation->part_ptr->name : NULL,
                                             .start = reservation->start_time,
                                             .end = reservation->end_time,
                                             .node_count = reservation->node_cnt,
                                             .maintenance = reservation->flags & RESERVE_FLAG_MAINT,
                                             .node_list = reservation->node_list,
                                             .nodes = reservation->node_bitmap});
  return 0;
}

static int walk_node_class(void* item, void* argument) {
  const config_record_t* config = item;
  struct list_walk* walk = argument;
  walk->node_class(walk->context, &(struct tg_node_class){config->nodes, config->gres, config->feature});
  return --walk->remaining > 0 ? 0 : -1;
}

void tg_each_partition(void (*visit)(void*, const struct tg_partition*), void* context) {
  if (part_list) {
    list_for_each_ro(part_list, walk_partition, &(struct list_walk){.partition = visit, .context = context});
  }
}

void tg_each_reservation(void (*visit)(void*, const struct tg_reservation*), void* context) {
  if (resv_list) {
    list_for_each_ro(resv_list, walk_reservation, &(struct list_walk){.reservation = visit, .context = context});
  }
}

int tg_node_class_count(void) { return config_list ? list_count(config_list) : 0; }

void tg_each_node_class(void (*visit)(void*, const struct tg_node_class*), void* context, int most) {
  struct list_walk walk = {.node_class = visit, .context = context, .remaining = most};
  if (config_list) {
    list_for_each_ro(config_list, walk_node_class, &walk);
  }
}
