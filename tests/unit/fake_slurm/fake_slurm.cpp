#include "fake_slurm/fake_slurm.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/file.h"
#include "forecast/forecaster.h"
#include "model/array.h"
#include "model/defaults.h"
#include "runs/failure.h"
#include "sbatch/command_line.h"
#include "slurm/boundary/journal.h"
#include "slurm/option_channel.h"
#include "slurm/request.h"
#include "state/folder.h"

extern "C" const tg_controller tollgate_controller;
extern "C" const tg_journal tollgate_journal;

namespace tollgate::fake {
namespace {

using namespace std::chrono_literals;
using JobState = tg_record::State;

/// 2030-01-07, a Monday.
constexpr std::int64_t kFirstSecond = 1'893'974'400;

void send_options(const UserOptions& options, Message& message) {
  const auto& [quote, max_cost, gpu_memory] = slurm::kOptionChannels;
  if (options.quote) {
    add_entry(&message.spank_env, fmt::format("{}=1", quote.variable).c_str());
  }
  if (options.max_cost) {
    add_entry(&message.spank_env, fmt::format("{}={}", max_cost.variable, options.max_cost->exact()).c_str());
  }
  if (options.gpu_memory) {
    add_entry(&message.spank_env, fmt::format("{}={}M", gpu_memory.variable, options.gpu_memory->exact()).c_str());
  }
}

std::uint32_t minutes_of(std::chrono::minutes time) {
  return time >= kUnlimitedTime ? TG_UNLIMITED : static_cast<std::uint32_t>(time.count());
}

void give_up_nodes(tg_record& job) {
  job.tres.clear();
  job.tres_text.clear();
  job.started = job.ended = 0;
}

}  // namespace

FakeSlurm::FakeSlurm(const std::string& cluster, const std::string& policy, bool has_gate) {
  Diagnostics diagnostics;
  auto site = load_cluster_file({"cluster.yaml", cluster}, diagnostics);
  if (!site) {
    throw Failure(render(diagnostics));
  }
  state.site = std::move(*site);
  state.site.cluster.has_gate = has_gate;
  std::string name = std::filesystem::temp_directory_path() / "tollgate-XXXXXX";
  state.folder = std::filesystem::canonical(::mkdtemp(name.data()));
  state.state_save_location = state.folder;
  state.clock = kFirstSecond * 1000;
  state.cluster_changed = state.now();
  std::ignore = replace_file(state.folder / kPolicyFileName, policy, std::filesystem::perms{0644});
  start_engine();
}

FakeSlurm::~FakeSlurm() {
  stop_engine();
  set_wall_clock([] { return std::time(nullptr); });
  std::filesystem::remove_all(state.folder);
}

void FakeSlurm::start_engine() {
  const tg_slurm& calls = calls_into(state);
  tollgate_controller.start(&calls, false);
  const tg_locations locations = calls.read_locations();
  tollgate_journal.open(&locations, calls.log, false);
  state.in_charge = true;
  settle();
}

void FakeSlurm::stop_engine() {
  state.in_charge = false;
  tollgate_controller.stop();
  tollgate_journal.forget();
}

void FakeSlurm::restart() {
  stop_engine();
  state.billing_weights.clear();
  start_engine();
}

void FakeSlurm::install_policy(const std::string& policy) {
  std::ignore = replace_file(state.folder / kPolicyFileName, policy, std::filesystem::perms{0644});
  settle();
}

void FakeSlurm::advance(std::chrono::milliseconds time) {
  state.clock += time.count();
  for (const auto& [id, job] : state.jobs) {
    const std::int64_t due = job->started + (std::int64_t{job->request.time_limit} * 60);
    if (job->state == JobState::running && due <= state.now()) {
      end(id, "TIMEOUT");
    }
  }
  tollgate_journal.step();
  tollgate_controller.step();
}

void FakeSlurm::settle() {
  for (int round = 0; round < 3; ++round) {
    advance(1s);
  }
}

std::size_t FakeSlurm::count(JobState wanted) const {
  return std::ranges::count_if(state.jobs, [&](const auto& entry) { return entry.second->state == wanted; });
}

std::uint32_t FakeSlurm::uid_of(const std::string& user) const {
  const auto& users = state.site.users;
  return user == "root" ? 0 : kFirstUid + (std::ranges::find(users, user, &User::name) - users.begin());
}

Reply FakeSlurm::take_reply(bool accepted, std::uint32_t id) {
  Reply reply{accepted, accepted ? id : 0, slurm::text_of(reply_)};
  assign(&reply_, nullptr);
  return reply;
}

Reply FakeSlurm::submit(const std::string& user, const std::string& options) {
  const JobCommand command = or_throw(read_job_command(or_throw(split_command_line("sbatch " + options)),
                                                       state.site.cluster, {.now = instant_of(state.now())}));
  const bool is_heterogeneous = command.components.size() > 1;
  std::vector<Message> messages;
  for (std::uint32_t index = 0; index < command.components.size(); ++index) {
    Message& message = messages.emplace_back(command.components[index]);
    message.uid = uid_of(user);
    message.script = index == 0 ? "#!/bin/sh\n" : nullptr;
    message.component = is_heterogeneous ? index : TG_UNSET32;
    send_options(command.user_options[index], message);
    if (!tollgate_controller.submit(&message, message.uid, &reply_)) {
      return take_reply(false, 0);
    }
  }
  const std::uint32_t id = state.next_id;
  for (const Message& message : messages) {
    if (!create(message, is_heterogeneous ? id : 0)) {
      state.jobs.erase(state.jobs.lower_bound(id), state.jobs.end());
      return take_reply(false, 0);
    }
  }
  return take_reply(true, id);
}

/// Fills in Slurm's defaults, and shows the job to the gate.
bool FakeSlurm::create(const Message& message, std::uint32_t het_id) {
  const std::uint32_t id = state.next_id++;
  tg_record& job = *(state.jobs[id] = std::make_unique<tg_record>(tg_record{.request = message, .id = id}));
  const Cluster& cluster = state.site.cluster;
  const Request request = or_throw(slurm::read_request(message));
  const User* user = state.user(message.uid);
  const KnownOwner owner(user != nullptr ? *user : User{.name = "root", .default_account = "root"});
  const Partition* first = first_partition(request, cluster);
  if (first == nullptr) {
    return false;
  }
  job.user = *owner.name();
  job.partition = first->name;
  job.submitted = state.jobs_changed = state.now();
  job.priority = request.hold ? 0 : 1;
  job.het_id = het_id;
  job.part = het_id != 0 ? id - het_id : 0;
  job.request.script = "";
  assign(&job.request.partition, join(effective_partitions(request, cluster), ",").c_str());
  assign(&job.request.account, effective_account(request, cluster, owner).c_str());
  assign(&job.request.qos, effective_qos(request, cluster, owner, *first).c_str());
  if (!request.time_limit && first->default_time) {
    job.request.time_limit = minutes_of(*first->default_time);
  }
  if (cluster.has_gate && !tollgate_controller.may_queue(&job, &reply_)) {
    return false;
  }
  if (request.array) {
    job.array_id = id;
    job.array_size = job.waiting_tasks = static_cast<std::uint32_t>(count_array_tasks(*request.array));
  }
  return true;
}

Reply FakeSlurm::update(const std::string& user, std::uint32_t id, const std::string& keys) {
  const UpdateCommand command = or_throw(read_update_command(or_throw(split_command_line("scontrol update " + keys)),
                                                             or_throw(slurm::read_request(job(id).request)), {}));
  Message change(command.change);
  change.names_job = true;
  bool accepted = true;
  for (const auto& [other_id, record] : state.jobs) {
    if ((other_id != id && record->array_id != id) || record->state == JobState::ended) {
      continue;
    }
    if (tollgate_controller.update(&change, record.get(), uid_of(user), &reply_)) {
      record->request.apply(change);
      state.jobs_changed = state.now();
    } else {
      accepted = false;
    }
  }
  return take_reply(accepted, id);
}

void FakeSlurm::schedule() {
  for (std::uint32_t id = state.jobs.empty() ? state.next_id : state.jobs.begin()->first; id < state.next_id; ++id) {
    // The rest of an array keeps its id.
    while (state.jobs.contains(id) && try_to_start(job(id))) {
    }
  }
}

bool FakeSlurm::try_to_start(tg_record& job) {
  if (job.state != JobState::pending || job.priority == 0) {
    return false;
  }
  const Cluster& cluster = state.site.cluster;
  for (const std::string& name : split(job.request.partition, ',')) {
    const Partition* partition = cluster.find_partition(name);
    job.partition = name;
    if (partition == nullptr || (cluster.has_gate && !tollgate_controller.has_funds(&job)) ||
        !allocate(job, *partition)) {
      continue;
    }
    split_off_task(job);
    state.jobs_changed = job.started = state.now();
    if (job.request.time_limit == TG_UNSET32) {
      job.request.time_limit = minutes_of(partition->default_time.value_or(partition->max_time));
    }
    if (cluster.has_gate && !tollgate_controller.may_start(&job)) {
      give_up_nodes(job);
      job.priority = 0;
      take_reply(false, 0);
      return false;
    }
    if (cluster.has_gate) {
      tollgate_controller.count_allocation(&job);
    }
    job.state = JobState::running;
    return true;
  }
  return false;
}

/// A partition has room while its running jobs leave it enough CPUs.
bool FakeSlurm::allocate(tg_record& job, const Partition& partition) {
  const Forecast outlook = forecast(or_throw(slurm::read_request(job.request)), state.site.cluster, partition);
  std::int64_t free_cpus = 0;
  for (const auto& [shape, names] : partition.node_groups) {
    free_cpus += shape.cpus * std::ssize(names);
  }
  for (const auto& [id, other] : state.jobs) {
    if (other->state == JobState::running && other->partition == partition.name) {
      free_cpus -= static_cast<std::int64_t>(other->tres.at("cpu"));
    }
  }
  if (!outlook.fits || outlook[Quantity::cpus].least > free_cpus) {
    return false;
  }
  const auto least = [&](Quantity quantity) -> std::uint64_t { return outlook[quantity].least.to_integer(); };
  job.tres = {{"node", least(Quantity::nodes)}, {"cpu", least(Quantity::cpus)}, {"mem", least(Quantity::memory)}};
  if (least(Quantity::gpus) > 0) {
    job.tres["gres/gpu"] = job.tres["gres/gpu:" + outlook.gpu_types.at(0)] = least(Quantity::gpus);
  }
  if (on_allocation) {
    on_allocation(job);
  }
  Names counts;
  for (const auto& [name, count] : job.tres) {
    counts.push_back(fmt::format("{}={}{}", name, count, name == "mem" ? "M" : ""));
  }
  job.tres_text = join(counts, ",");
  return true;
}

/// As in Slurm, the record that starts gets a new id, and a new record stands for the rest under the old one.
void FakeSlurm::split_off_task(tg_record& job) {
  if (job.waiting_tasks == 0) {
    return;
  }
  job.part = job.array_size - job.waiting_tasks;
  if (job.waiting_tasks > 1) {
    auto rest = std::make_unique<tg_record>(job);
    give_up_nodes(*rest);
    --rest->waiting_tasks;
    job.id = state.next_id++;
    state.jobs[job.id] = std::exchange(state.jobs[rest->id], nullptr);
    tg_record& kept = *(state.jobs[job.array_id] = std::move(rest));
    if (state.site.cluster.has_gate) {
      tollgate_controller.may_queue(&kept, nullptr);
    }
  }
  job.waiting_tasks = 0;
}

void FakeSlurm::end(std::uint32_t id, const std::string& end_state) {
  tg_record& ending = job(id);
  ending.state = JobState::ended;
  ending.end_state = end_state;
  state.jobs_changed = ending.ended = state.now();
  const tg_run run = calls_into(state).describe_run(&ending);
  tollgate_journal.add(&run);
}

void FakeSlurm::requeue(std::uint32_t id) {
  end(id, "REQUEUED");
  give_up_nodes(job(id));
  job(id).state = JobState::pending;
  job(id).submitted = state.now();
}

}  // namespace tollgate::fake
