#include "slurm/shim/internal.h"

#include <src/common/job_resources.h>

static void add_node(struct tg_amount* amount, uint64_t count) {
  amount->total += count;
  amount->on_node = count > amount->on_node ? count : amount->on_node;
}

struct gpu_count {
  int node_index;
  uint64_t gpus;
  /* A whole node's GPUs may not all go to the job. */
  bool in_doubt;
};

static int count_picked_gpus(void* item, void* argument) {
  const gres_state_t* state = item;
  const gres_job_state_t* asked = state->gres_data;
  struct gpu_count* count = argument;
  if (xstrcmp(state->gres_name, "gpu") == 0) {
    const bool is_picked = asked->gres_cnt_node_select && (uint32_t)count->node_index < asked->total_node_cnt;
    count->gpus += is_picked ? asked->gres_cnt_node_select[count->node_index] : asked->gres_per_node;
  }
  return 0;
}

static int count_node_gpus(void* item, void* argument) {
  const gres_state_t* state = item;
  struct gpu_count* count = argument;
  if (xstrcmp(state->gres_name, "gpu") == 0) {
    count->gpus += ((const gres_node_state_t*)state->gres_data)->gres_cnt_avail;
#ifdef GRES_CONF_EXPLICIT
    count->in_doubt |= (state->config_flags & GRES_CONF_EXPLICIT) != 0;
#endif
  }
  return 0;
}

static int is_share_of_gpu(void* item, void* unused) {
  (void)unused;
  const char* name = ((const gres_state_t*)item)->gres_name;
  return xstrcmp(name, "shard") == 0 || xstrcmp(name, "mps") == 0;
}

struct tg_allocation tg_allocation_of(const struct job_record* job) {
  const job_resources_t* picked = job->job_resrcs;
  if (!IS_JOB_PENDING(job) || !picked || !picked->node_bitmap || !job->part_ptr || !job->details) {
    return (struct tg_allocation){0};
  }
  const bool whole = takes_whole_nodes(job->details);
  struct tg_allocation allocation = {.partition = job->part_ptr->name,
                                     .qos = job->qos_ptr ? job->qos_ptr->name : NULL,
                                     .reservation = job->resv_ptr ? job->resv_ptr->name : NULL};
  allocation.gpus.known = !whole || !job->gres_list_req || !list_find_first(job->gres_list_req, is_share_of_gpu, NULL);
  const node_record_t* node = NULL;
  for (int index = 0; allocation.nodes < picked->nhosts && (node = next_node(&index)); ++index) {
    if (!bit_test(picked->node_bitmap, index)) {
      continue;
    }
    struct gpu_count count = {.node_index = index};
    void* gres = whole ? node->gres_list : job->gres_list_req;
    if (gres) {
      list_for_each_ro(gres, whole ? count_node_gpus : count_picked_gpus, &count);
    }
    allocation.gpus.known &= !count.in_doubt;
    add_node(&allocation.gpus, count.gpus);
    add_node(&allocation.cpus, whole ? node->cpus_efctv : picked->cpus[allocation.nodes]);
    add_node(&allocation.memory, picked->memory_allocated ? picked->memory_allocated[allocation.nodes] : 0);
    ++allocation.nodes;
  }
  /* That is what Slurm bills, which under CR_Socket is whole sockets. */
  allocation.cpus.total = job->total_cpus;
  if (allocation.nodes > 0 && allocation.cpus.on_node * allocation.nodes < allocation.cpus.total) {
    allocation.cpus.on_node = (allocation.cpus.total + allocation.nodes - 1) / allocation.nodes;
  }
  allocation.memory.known = allocation.memory.total > 0;
  return allocation;
}

void tg_forget_allocation(struct job_record* job) { free_job_resources(&job->job_resrcs); }

void tg_each_allocated_tres(void (*visit)(void*, const struct tg_tres_count*), void* context,
                            const struct job_record* job) {
  for (int index = 0; index < slurmctld_tres_cnt && (uint32_t)index < g_tres_count; ++index) {
    /* The highest numbers stand for none. */
    if (job->tres_alloc_cnt[index] > 0 && job->tres_alloc_cnt[index] <= INT64_MAX) {
      visit(context, &(struct tg_tres_count){assoc_mgr_tres_name_array[index], job->tres_alloc_cnt[index]});
    }
  }
}

void tg_set_billing(struct job_record* job, double billing) {
  job->billable_tres = billing < 0 ? (double)NO_VAL : billing;
}

uint32_t tg_component_number(const struct job_record* job) { return job->het_job_id ? job->het_job_offset : 0; }

void tg_put_job_env(struct job_record* job, const char* entry) {
  const job_record_t* first = job->het_job_id ? find_job_record(job->het_job_id) : job;
  if (first && first->details) {
    first->details->env_cnt = put_entry(&first->details->env_sup, first->details->env_cnt, entry);
  }
}
