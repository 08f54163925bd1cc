// The fake's side of the boundary: a function for each row of controller_calls.inc.
#include <algorithm>
#include <cstring>
#include <set>

#include "fake_slurm/state.h"

namespace tollgate::fake {
namespace {

State* current = nullptr;

template <typename Item>
using Visit = void (*)(void*, const Item*);

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

void tg_log(bool is_error, const char* line) { current->log += std::string(is_error ? "error: " : "") + line + '\n'; }
time_t tg_now() { return current->now(); }
int64_t tg_steady_now() { return current->clock * 1'000'000; }
void tg_assign(char** field, const char* text) { assign(field, text); }
void tg_add_entry(tg_entries* entries, const char* entry) { add_entry(entries, entry); }
tg_locations tg_read_locations() { return {current->site.cluster.name.c_str(), current->state_save_location.c_str()}; }
char* tg_config_path(const char* name) { return ::strdup((current->folder / name).c_str()); }
bool tg_in_charge() { return current->in_charge; }
time_t tg_last_partition_change() { return current->cluster_changed; }
time_t tg_last_job_change() { return current->jobs_changed; }
void tg_wake_scheduler() {}
void tg_each_other_field(Visit<tg_other_field> /*visit*/, void* /*context*/, const tg_request* /*request*/) {}
void tg_each_sent_name(Visit<char> /*visit*/, void* /*context*/, const tg_request* /*request*/) {}
bool tg_lock_cluster() { return current->in_charge; }
void tg_unlock_cluster() {}
bool tg_lock_jobs(bool /*to_write*/) { return current->in_charge; }
void tg_unlock_jobs(bool /*to_write*/) {}

const char* tg_set_billing_weights(const char* partition, const char* weights) {
  current->billing_weights[partition] = weights;
  return nullptr;
}

// The cluster.

tg_changes tg_last_changes() {
  const time_t changed = current->cluster_changed;
  return {changed, changed, changed, changed};
}

tg_job_defaults defaults_of(const JobDefaults& it) {
  const auto memory = [](std::optional<Mebibytes> per_cpu, std::optional<Mebibytes> per_node) -> std::uint64_t {
    return per_cpu ? *per_cpu | TG_PER_CPU : per_node.value_or(0);
  };
  return {memory(it.def_mem_per_cpu, it.def_mem_per_node), memory(it.max_mem_per_cpu, it.max_mem_per_node),
          static_cast<std::uint64_t>(it.def_cpus_per_gpu.value_or(0)),
          static_cast<std::uint64_t>(it.def_mem_per_gpu.value_or(0))};
}

tg_settings tg_read_settings() {
  const Cluster& it = current->site.cluster;
  return {.name = it.name.c_str(),
          .default_partition = or_null(it.default_partition),
          .by_node = it.allocation_unit == AllocationUnit::node,
          .by_socket = it.allocation_unit == AllocationUnit::socket,
          .by_core = it.allocation_unit == AllocationUnit::core,
          .allocates_memory = it.allocates_memory,
          .one_task_per_core = it.one_task_per_core,
          .allow_spec_resources_usage = it.allow_spec_resources_usage,
          .max_tres = it.billing_mode == BillingMode::max_tres,
          .max_tres_gres = it.billing_mode == BillingMode::max_tres_gres,
          .has_database = it.has_database,
          .enforces_associations = it.enforces_associations,
          .enforces_limits = it.enforces_limits,
          .has_gate = it.has_gate,
          .preempts = it.preempts,
          .defaults = defaults_of(it.defaults)};
}

bool tg_partition_has_node(const tg_partition* partition, int index) {
  auto place = static_cast<std::size_t>(index);
  for (const NodeGroup& group : current->site.nodes) {
    if (place < group.names.size()) {
      return std::ranges::any_of(
          static_cast<const Partition*>(partition->nodes)->node_groups,
          [&](const NodeGroup& own) { return std::ranges::binary_search(own.names, group.names[place]); });
    }
    place -= group.names.size();
  }
  return false;
}

bool tg_reservation_covers(const tg_reservation* reservation, const tg_partition* partition) {
  return contains(static_cast<const Reservation*>(reservation->nodes)->partitions, partition->name);
}

void tg_each_node(Visit<tg_node> visit, void* context) {
  int index = 0;
  for (const auto& [shape, names] : current->site.nodes) {
    const std::string gres = format_tres_list(shape.gres);
    const std::string features = join(shape.features, ",");
    for (const std::string& name : names) {
      const tg_node node{.index = index++,
                         .name = name.c_str(),
                         .gres = gres.c_str(),
                         .features = features.c_str(),
                         .memory = static_cast<std::uint64_t>(shape.memory),
                         .mem_spec_limit = static_cast<std::uint64_t>(shape.mem_spec_limit),
                         .sockets = static_cast<std::uint32_t>(shape.sockets),
                         .cores_per_socket = static_cast<std::uint32_t>(shape.cores_per_socket),
                         .threads_per_core = static_cast<std::uint32_t>(shape.threads_per_core),
                         .cpus = static_cast<std::uint32_t>(shape.cpus),
                         .core_spec_count = static_cast<std::uint32_t>(shape.core_spec_count)};
      visit(context, &node);
    }
  }
}

void tg_each_partition(Visit<tg_partition> visit, void* context) {
  for (Partition& it : current->site.cluster.partitions) {
    const std::string accounts = join(it.allow_accounts, ",");
    const std::string denied = join(it.deny_accounts, ",");
    const std::string qos = join(it.allow_qos, ",");
    const tg_partition partition{
        .name = it.name.c_str(),
        .allow_accounts = or_null(accounts),
        .deny_accounts = or_null(denied),
        .allow_qos = or_null(qos),
        .qos = or_null(it.qos),
        .billing_weights = current->billing_weights[it.name].c_str(),
        .node_list = it.name.c_str(),
        .max_time = it.max_time >= kUnlimitedTime ? TG_UNLIMITED : static_cast<std::uint32_t>(it.max_time.count()),
        .default_time = it.default_time ? static_cast<std::uint32_t>(it.default_time->count()) : TG_UNSET32,
        .min_nodes = static_cast<std::uint32_t>(it.min_nodes),
        .max_nodes = static_cast<std::uint32_t>(it.max_nodes.value_or(TG_UNLIMITED)),
        .max_cpus_per_node = static_cast<std::uint32_t>(it.max_cpus_per_node.value_or(TG_UNLIMITED)),
        .over_time = static_cast<std::uint16_t>(it.over_time.count()),
        .exclusive = it.exclusive,
        .takes_submissions = true,
        .defaults = defaults_of(it.defaults),
        .nodes = &it};
    visit(context, &partition);
  }
}

void tg_each_reservation(Visit<tg_reservation> visit, void* context) {
  for (const Reservation& it : current->site.cluster.reservations) {
    const tg_reservation reservation{.name = it.name.c_str(),
                                     .partition = or_null(it.partition),
                                     .start = it.start.time_since_epoch().count(),
                                     .end = it.end.time_since_epoch().count(),
                                     .node_count = static_cast<std::uint32_t>(it.node_count),
                                     .maintenance = it.maintenance,
                                     .nodes = &it};
    visit(context, &reservation);
  }
}

int tg_node_class_count() { return static_cast<int>(current->site.nodes.size()); }
void tg_each_node_class(Visit<tg_node_class> /*visit*/, void* /*context*/, int /*most*/) {}

// The accounting cache.

bool tg_is_operator(uint32_t uid) {
  return uid == 0 || (current->user(uid) != nullptr && current->user(uid)->is_operator);
}
int tg_user_count() { return static_cast<int>(current->site.users.size()); }

void tg_find_user(Visit<tg_user> visit, void* context, uint32_t uid) {
  if (const User* it = current->user(uid)) {
    const tg_user user{uid, it->name.c_str(), it->default_account.c_str()};
    visit(context, &user);
  }
}

void tg_each_user(Visit<tg_user> visit, void* context) {
  for (std::uint32_t uid = kFirstUid; current->user(uid) != nullptr; ++uid) {
    tg_find_user(visit, context, uid);
  }
}

std::uint32_t wall_of(std::optional<std::chrono::minutes> wall) {
  return wall ? static_cast<std::uint32_t>(wall->count()) : TG_UNLIMITED;
}

void tg_each_qos(Visit<tg_qos> visit, void* context) {
  for (const auto& [name, it] : current->site.cluster.qos_limits) {
    const tg_qos qos{name.c_str(), wall_of(it.walls.max_wall), wall_of(it.walls.grp_wall), it.lifts_max_time,
                     it.overrides_partition};
    visit(context, &qos);
  }
}

void tg_find_association(Visit<tg_association> visit, Visit<char> visit_qos, void* context, uint32_t uid,
                         const char* account, const char* partition) {
  const User* user = current->user(uid);
  const auto it =
      user != nullptr ? KnownOwner(*user).association(account, partition != nullptr ? partition : "") : std::nullopt;
  if (it) {
    const tg_association association{it->account.c_str(), or_null(it->partition), it->default_qos.c_str(),
                                     wall_of(it->walls.max_wall), wall_of(it->walls.grp_wall)};
    visit(context, &association);
    std::ranges::for_each(it->qos, [&](const std::string& qos) { visit_qos(context, qos.c_str()); });
  }
}

void tg_each_account_in_line(Visit<char> visit, void* context, const char* account) {
  std::string name = account;
  while (name != "root") {
    visit(context, name.c_str());
    name = current->parents.contains(name) ? current->parents[name] : "root";
  }
  visit(context, name.c_str());
}

void tg_each_account(Visit<tg_account> visit, void* context) {
  for (const auto& [name, parent] : current->parents) {
    const tg_account account{name.c_str(), parent.c_str()};
    visit(context, &account);
  }
}

void tg_each_membership(Visit<tg_membership> visit, void* context, uint32_t uid) {
  if (const User* user = current->user(uid)) {
    for (const Association& it : user->associations) {
      const tg_membership membership{it.account.c_str(), false};
      visit(context, &membership);
    }
  }
}

void tg_each_tres(Visit<char> visit, void* context) {
  std::ranges::for_each(current->site.cluster.tracked_tres, [&](const std::string& it) { visit(context, it.c_str()); });
}

// Jobs.

tg_record* tg_find_job(uint32_t id) {
  const auto found = current->jobs.find(id);
  return found != current->jobs.end() ? found->second.get() : nullptr;
}

tg_job_state queue_state_of(const tg_record& job) {
  if (job.state != tg_record::State::pending) {
    return job.state == tg_record::State::running ? TG_RUNNING : TG_ENDED;
  }
  return job.priority == 0 ? TG_HELD : TG_PENDING;
}

tg_queued_job tg_describe_queued(const tg_record* job) {
  const tg_job_state state = queue_state_of(*job);
  const std::uint64_t start = state == TG_RUNNING ? job->started : 0;
  return {.id = job->id,
          .het_id = job->het_id,
          .array_id = job->array_id,
          .tasks = std::max(job->waiting_tasks, 1U),
          .time_limit = job->request.time_limit,
          .state = state,
          .priority = {job->priority, job->has_set_priority},
          .is_preempting = state == TG_PENDING && current->now() - job->preempted_at < 200,
          .run = job->restarts,
          .stamp = (2 * start) + (job->request.reservation != nullptr ? 1 : 0),
          .mark = or_null(job->mark),
          .reason = or_null(job->reason)};
}

uint32_t tg_jobs_submitted() { return current->jobs_submitted; }

void tg_each_job(Visit<tg_queued_job> visit, void* context) {
  for (const auto& [id, job] : current->jobs) {
    if (const tg_queued_job queued = tg_describe_queued(job.get()); queued.state != TG_ENDED) {
      visit(context, &queued);
    }
  }
}

tg_job tg_describe_job(tg_record* job, tg_request* request) {
  *request = job->request;
  request->array = nullptr;
  request->script = nullptr;
  request->priority = TG_UNSET32;
  if (job->state != tg_record::State::pending) {
    request->partition = job->partition.data();
  }
  return {job->id, job->request.uid, job->state == tg_record::State::pending, job->request.script != nullptr,
          job->het_id != 0};
}

std::uint64_t held(const tg_record& job, const char* name) { return job.tres.contains(name) ? job.tres.at(name) : 0; }

tg_run tg_describe_run(tg_record* job) {
  if (current->is_out_of_memory) {
    throw std::bad_alloc();
  }
  const bool is_task = job->array_id != 0 && job->waiting_tasks == 0;
  const tg_request& request = job->request;
  const Partition* partition = current->site.cluster.find_partition(job->partition);
  return {.cluster = current->site.cluster.name.c_str(),
          .id = job->id,
          .uid = request.uid,
          .whole_id = is_task ? job->array_id : job->het_id,
          .part_mark = is_task ? '_' : '+',
          .part = job->part,
          .many_tasks = job->waiting_tasks > 0,
          .has_nodes = !job->tres.empty(),
          .name = request.name,
          .user = job->user.c_str(),
          .account = request.account,
          .partition = job->partition.c_str(),
          .qos = request.qos,
          .state = job->end_state.c_str(),
          .tres = job->tres_text.c_str(),
          .memory = held(*job, "mem"),
          .gpus = held(*job, "gres/gpu"),
          .time_limit = request.time_limit == TG_UNSET32 ? -1 : std::int64_t{request.time_limit},
          .submit = job->submitted,
          .start = job->started,
          .end = job->ended,
          .over_time = static_cast<std::uint16_t>(partition != nullptr ? partition->over_time.count() : 0),
          .kill_wait = kDefaultKillWait.count(),
          .spank_env = request.spank_env,
          .is_booting = job->is_booting};
}

tg_entries tg_spank_env_of(const tg_record* job) { return job->request.spank_env; }

tg_array tg_array_of(tg_record* job) {
  tg_record* head = tg_find_job(job->array_id);
  return {job->array_size, head != nullptr ? head->throttle : 0, head};
}

int tg_list_components(const tg_record* job, tg_record** places, int room) {
  int count = 0;
  for (const auto& [id, other] : current->jobs) {
    if (job->het_id != 0 && other->het_id == job->het_id && count < room) {
      places[count++] = other.get();
    }
  }
  return count;
}

uint32_t tg_component_number(const tg_record* job) { return job->het_id != 0 ? job->part : 0; }
void tg_prefer_min_nodes(tg_record* job) { job->request.flags.use_min_nodes = true; }
void tg_forget_gpu_defaults(tg_record* /*job*/) {}
void tg_put_spank_env(tg_record* job, const char* entry) { put_entry(job->request.spank_env, entry); }
void tg_set_throttle(tg_record* head, uint32_t throttle) { head->throttle = throttle; }

void tg_put_job_env(tg_record* job, const char* entry) {
  const char* mark = std::strchr(entry, '=');
  job->environment[std::string(entry, mark)] = mark + 1;
}

void tg_set_time_limit(tg_record* job, uint32_t minutes) { job->request.time_limit = minutes; }

void tg_hold(tg_record* job, const char* mark, const char* reason) {
  job->priority = 0;
  job->mark = mark;
  job->reason = reason;
  current->jobs_changed = current->now();
}

void tg_release_hold(tg_record* job, tg_priority before) {
  job->mark.clear();
  current->jobs_changed = current->now();
  if (job->priority == 0) {
    job->reason.clear();
    job->has_set_priority = before.is_set;
    job->priority = before.is_set ? before.value : 1;
  }
}

tg_allocation tg_allocation_of(const tg_record* job) {
  const std::uint64_t nodes = held(*job, "node");
  const auto amount = [&](const char* name) {
    return tg_amount{held(*job, name), (held(*job, name) + nodes - 1) / nodes, true};
  };
  return {job->partition.c_str(),
          job->request.qos,
          job->request.reservation,
          static_cast<std::uint32_t>(nodes),
          amount("cpu"),
          amount("gres/gpu"),
          amount("mem")};
}

void tg_forget_allocation(tg_record* /*job*/) {}

void tg_each_allocated_tres(Visit<tg_tres_count> visit, void* context, const tg_record* job) {
  for (const auto& [name, count] : job->tres) {
    const tg_tres_count item{name.c_str(), count};
    visit(context, &item);
  }
}

void tg_set_billing(tg_record* job, double billing) {
  job->billing = billing < 0 ? std::nullopt : std::optional(billing);
}

}  // namespace

const tg_slurm& calls_into(State& state) {
  static tg_slurm table{
      .release = 0,
#define TG_CALL(result, name, parameters) .name = tg_##name,
#include "slurm/boundary/controller_calls.inc"
#undef TG_CALL
  };
  current = &state;
  const SlurmRelease& release = state.site.cluster.release;
  table.release = (release.year * 65536) + (release.month * 256);
  return table;
}

}  // namespace tollgate::fake
