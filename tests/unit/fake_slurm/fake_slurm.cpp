#include "fake_slurm/fake_slurm.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "core/file.h"
#include "core/result.h"
#include "model/array.h"
#include "model/defaults.h"
#include "sbatch/command_line.h"
#include "slurm/option_channel.h"
#include "slurm/queue.h"
#include "slurm/request.h"
#include "state/folder.h"

namespace tollgate::fake {
namespace {

using namespace std::chrono_literals;
using JobState = tg_record::State;

/// 2030-01-07, a Monday.
constexpr std::int64_t kFirstSecond = 1'893'974'400;

/// While this lives and `is_full`, every write to a file fails.
class FullDisk {
 public:
  explicit FullDisk(bool is_full) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    if (is_full) {
      std::signal(SIGXFSZ, SIG_IGN);
      const rlimit none{0, before_.rlim_max};
      ::setrlimit(RLIMIT_FSIZE, &none);
    }
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() { ::setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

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

}  // namespace

FakeSlurm::FakeSlurm(const std::string& cluster, const std::string& policy, bool has_gate) {
  state.clock = kFirstSecond * 1000;
  state.site.cluster.has_gate = has_gate;
  change_cluster(cluster);
  // In memory, since the engine waits for the disk after each write.
  std::string name = "/dev/shm/tollgate-XXXXXX";
  state.folder = std::filesystem::canonical(::mkdtemp(name.data()));
  state.state_save_location = state.folder;
  std::ignore = replace_file(state.folder / kPolicyFileName, policy, std::filesystem::perms{0644});
  start_engine();
  settle();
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
}

void FakeSlurm::stop_engine() {
  state.in_charge = false;
  tollgate_controller.stop();
  tollgate_journal.forget();
}

void FakeSlurm::restart(const std::function<void()>& at_once) {
  stop_engine();
  state.billing_weights.clear();
  start_engine();
  at_once();
  settle();
}

void FakeSlurm::install_policy(const std::string& policy) {
  std::ignore = replace_file(state.folder / kPolicyFileName, policy, std::filesystem::perms{0644});
  settle();
}

void FakeSlurm::change_cluster(const std::string& cluster) {
  Diagnostics diagnostics;
  auto site = load_cluster_file({"cluster.yaml", cluster}, diagnostics);
  if (!site) {
    throw Failure(render(diagnostics));
  }
  site->cluster.has_gate = state.site.cluster.has_gate;
  site->cluster.preempts = state.site.cluster.preempts;
  state.site = std::move(*site);
  // The engine tells one setting from the next by this date.
  state.clock += 1000;
  state.cluster_changed = state.jobs_changed = state.now();
  for (const auto& [id, job] : state.jobs) {
    const auto& kept = state.site.cluster.reservations;
    if (job->state == JobState::pending &&
        std::ranges::count(kept, slurm::text_of(job->request.reservation), &Reservation::name) == 0) {
      assign(&job->request.reservation, nullptr);
    }
  }
}

std::time_t FakeSlurm::allowed_seconds(const tg_record& job) const {
  const Partition* partition = state.site.cluster.find_partition(job.partition);
  return (std::max<std::time_t>(job.request.time_limit, 1) + partition->over_time.count()) * 60;
}

void FakeSlurm::advance(std::chrono::milliseconds time) {
  const std::int64_t before = std::exchange(state.clock, state.clock + time.count());
  for (const auto& [id, job] : state.jobs) {
    if (job->state != JobState::running) {
      continue;
    }
    const std::time_t due = job->started + std::max(allowed_seconds(*job), job->used_when_lowered);
    const std::time_t next_check = (due + 29) / 30 * 30;
    if (checks_limits_on_time && next_check <= state.now()) {
      const std::int64_t clock = std::exchange(state.clock, std::max(next_check * 1000, before));
      end(id, "TIMEOUT");
      state.clock = clock;
    } else if (!checks_limits_on_time && due <= state.now()) {
      end(id, "TIMEOUT");
    }
  }
  const FullDisk disk(is_disk_full);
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
    if (!submit_hook(&message, message.uid, &reply_)) {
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
  ++state.jobs_submitted;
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
  job.reason = request.hold ? "JobHeldUser" : "";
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

MessageJson FakeSlurm::ask(const std::string& user, MessageJson question) {
  question.update({{"version", kQuestionVersion}, {"cluster", slurm::cluster_name()}});
  Message message(Request{.name = std::string(kQuestionMark), .comment = question.dump()});
  message.uid = uid_of(user);
  const bool accepted = tollgate_controller.submit(&message, message.uid, &reply_);
  return MessageJson::parse(take_reply(accepted, 0).text.substr(kQuestionMark.size()));
}

Reply FakeSlurm::update(const std::string& user, std::uint32_t id, const std::string& keys) {
  const UpdateCommand command = or_throw(read_update_command(or_throw(split_command_line("scontrol update " + keys)),
                                                             or_throw(slurm::read_request(job(id).request)), {}));
  Message change(command.change);
  return send_update(user, id, change);
}

Reply FakeSlurm::set_priority(const std::string& user, std::uint32_t id, std::uint32_t priority) {
  Message change;
  change.priority = priority;
  return send_update(user, id, change);
}

Reply FakeSlurm::send_update(const std::string& user, std::uint32_t id, Message& change) {
  change.names_job = true;
  bool accepted = true;
  for (const auto& [other_id, record] : state.jobs) {
    if ((other_id != id && record->array_id != id) || record->state == JobState::ended) {
      continue;
    }
    if (tollgate_controller.update(&change, record.get(), uid_of(user), &reply_) && !updates_fail) {
      apply_update(*record, change, user == "root");
    } else {
      accepted = false;
    }
  }
  return take_reply(accepted, id);
}

void FakeSlurm::apply_update(tg_record& job, const Message& change, bool by_operator) {
  state.jobs_changed = state.now();
  if (job.state == JobState::running) {
    if (change.time_limit < job.request.time_limit) {
      job.used_when_lowered =
          std::max(job.used_when_lowered, std::min(state.now() - job.started, allowed_seconds(job)));
      job.request.time_limit = change.time_limit;
    }
    if (change.comment != nullptr) {
      assign(&job.request.comment, change.comment);
    }
    return;
  }
  job.request.apply(change);
  if (change.priority == 0 && job.priority != 0) {
    job.priority = 0;
    job.reason = by_operator ? "JobHeldAdmin" : "JobHeldUser";
  } else if (change.priority == TG_UNLIMITED && job.priority == 0 && (by_operator || job.reason == "JobHeldUser")) {
    job.priority = 1;
    job.reason.clear();
  } else if (change.priority != 0 && change.priority < TG_UNSET32 && job.priority != 0 && by_operator) {
    job.priority = change.priority;
    job.has_set_priority = true;
  }
}

void FakeSlurm::end(std::uint32_t id, const std::string& end_state) {
  tg_record& ending = job(id);
  ending.state = JobState::ended;
  ending.end_state = end_state;
  state.jobs_changed = ending.ended = state.now();
  const tg_run run = calls_into(state).describe_run(&ending);
  tollgate_journal.add(&run);
  if (!ending.tres.empty()) {
    state.runs.push_back(ending);
  }
}

void FakeSlurm::requeue(std::uint32_t id) {
  end(id, "REQUEUED");
  give_up_nodes(job(id));
  job(id).state = JobState::pending;
  job(id).preempted_at = 0;
  ++job(id).restarts;
  job(id).submitted = state.now();
}

}  // namespace tollgate::fake
