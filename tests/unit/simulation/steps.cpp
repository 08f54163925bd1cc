#include <fmt/format.h>

#include <fstream>

#include "simulation/simulation.h"
#include "state/folder.h"

namespace tollgate::simulation {
namespace {

using namespace std::chrono_literals;
using JobState = tg_record::State;

constexpr std::int64_t kMostMinutes = 10;
constexpr std::int64_t kMostCpus = 8;

const std::map<std::string, std::string>& account_parents() {
  static const std::map<std::string, std::string> parents{{"physics", "science"}, {"chemistry", "science"}};
  return parents;
}

}  // namespace

Simulation::Simulation(std::uint64_t seed)
    : random_(seed),
      settings_{one_in(2), one_in(4), one_of({0, 0, 2})},
      slurm_(cluster_text(), policy_text()),
      auditor_({.most_time = kMostMinutes * 60,
                .most_cpus = kMostCpus,
                .over_time = settings_.over_time_minutes * 60,
                .free_partition = "free",
                .parents = account_parents()}) {
  slurm_.checks_limits_on_time = true;
  slurm_.state.parents = account_parents();
  slurm_.state.site.cluster.preempts = settings_.preempts;
  slurm_.change_cluster(cluster_text());
  // Slurm gives a job more than any forecast, every time.
  slurm_.on_allocation = [](tg_record& job) {
    if (job.request.comment != nullptr && job.request.comment == std::string_view("greedy")) {
      job.tres["cpu"] *= 3;
    }
  };
  grant("science", 20'000);
  grant("physics", 5'000);
  grant("chemistry", 2'000);
  settle();
}

std::string Simulation::cluster_text() const {
  return fmt::format(R"(version: 1
name: testbed
settings: {{select_type_parameters: CR_Core_Memory, def_mem_per_cpu: 100M, over_time_limit: {}m}}
nodes:
  - {{names: n1, sockets: 1, cores_per_socket: 16, threads_per_core: 1, memory: 64000M, gres: [gpu:new:4]}}
  - {{names: d1, sockets: 1, cores_per_socket: {}, threads_per_core: 1, memory: 64000M}}
partitions:
  - {{name: main, nodes: n1, default: true, max_time: 10m}}
  - {{name: short, nodes: n1, max_time: 3m}}
  - {{name: long, nodes: n1, default_time: 3m, max_time: 7d}}
  - {{name: dynamic, nodes: d1, max_time: 10m}}
  - {{name: free, nodes: n1, max_time: 10m}}
reservations: [{}]
qos: [normal, urgent, noreserve]
users:
  - {{name: alice, accounts: [physics]}}
  - {{name: bob, accounts: [chemistry]}}
  - {{name: carol, accounts: [staff]}}
)",
                     settings_.over_time_minutes, has_large_node_ ? 8 : 2,
                     has_reservation_ ? "{name: course, nodes: n1, start: 2030-01-01, end: 2031-01-01}" : "");
}

std::string Simulation::policy_text() const {
  return fmt::format(R"(version: 1
site: Edit {}
timezone: UTC
rules:
  - {{id: time, limit: {{time: {}m}}}}
  - {{id: cpus, when: '!has(job.reservation)', limit: {{cpus: {}}}}}
billing:
  unit: SU
  budgets: {{when_short: {}}}
  cards:
    - prices:
        - {{match: {{partition: free}}, per_hour: {{}}}}
        - per_hour: {{cpu: 3600, gpu:old: 0}}
)",
                     edits_, kMostMinutes, kMostCpus, settings_.refuses ? "refuse" : "wait");
}

tg_record* Simulation::any_job(JobState state) {
  std::vector<tg_record*> jobs;
  for (const auto& [id, job] : slurm_.state.jobs) {
    if (job->state == state) {
      jobs.push_back(job.get());
    }
  }
  return jobs.empty() ? nullptr : jobs[below(std::ssize(jobs))];
}

void Simulation::submit() {
  const std::string user = one_of({"alice", "alice", "bob", "carol"});
  Intent intent;
  std::string options = one_of({"", "", "", "-p short,long", "-p main,free", "-p long", "-p free"});
  options += fmt::format(" -N1 -c{}", one_of({1, 2, 4, 8, 12}));
  if (one_in(8)) {
    options = one_of({"-p dynamic --exclusive", "--reservation=course -N1 -c12", "--gres=gpu:1"});
  }
  if (!one_in(4)) {
    intent.asked_minutes = one_of({1, 2, 3, 3, 10, 11});
    options += fmt::format(" -t{}{}", *intent.asked_minutes, one_in(4) ? " --time-min=1" : "");
  }
  if (one_in(4)) {
    intent.max_cost = one_of({200, 1000, 5000});
    options += fmt::format(" --max-cost={}", *intent.max_cost);
  }
  options += one_of({"", "", "", " -q urgent", " -q noreserve", " --array=1-4", " --comment=greedy", " --hold"});
  const fake::Reply reply = slurm_.submit(user, options);
  diary.push_back(fmt::format("{}: sbatch {}: {} {}", user, options, reply.id, reply.text));
  ++seen_.requests;
  ++counts[reply.accepted ? "accepted" : "refused"];
  if (reply.accepted) {
    intents_[reply.id] = intent;
  }
}

void Simulation::update() {
  const tg_record* job = any_job(one_of({JobState::pending, JobState::pending, JobState::running}));
  if (job == nullptr) {
    return;
  }
  const std::int64_t minutes = one_of({0, 1, 2, 10, 11});
  const bool sets_time = job->state == JobState::running || one_in(2);
  const std::string keys =
      sets_time
          ? fmt::format("TimeLimit={}", minutes)
          : one_of({"Partition=long", "Partition=main", "Partition=free", "NumCPUs=8 CPUsPerTask=8", "Name=other"});
  slurm_.updates_fail = job->state == JobState::pending && job->array_id == 0 && one_in(4);
  const fake::Reply reply = slurm_.update(job->user, job->id, keys);
  diary.push_back(fmt::format("update {} {}: {} {}", job->id, keys, reply.accepted, reply.text));
  slurm_.updates_fail = false;
  ++seen_.requests;
  Intent& intent = intents_.at(job->array_id != 0 ? job->array_id : job->id);
  intent.updated_at = slurm_.state.now();
  if (sets_time) {
    intent.asked_minutes = reply.accepted && job->array_id == 0 ? std::optional(minutes) : std::nullopt;
  }
}

void Simulation::hold_or_release() {
  const tg_record* job = any_job(JobState::pending);
  if (job == nullptr) {
    return;
  }
  const std::string user = one_in(2) ? "root" : job->user;
  const auto priority = one_of<std::uint32_t>({0, TG_UNLIMITED, TG_UNLIMITED, 4242});
  slurm_.updates_fail = one_in(5);
  slurm_.set_priority(user, job->id, priority);
  diary.push_back(fmt::format("{}: priority of {} to {}, fails: {}", user, job->id, priority, slurm_.updates_fail));
  slurm_.updates_fail = false;
  ++seen_.requests;
}

void Simulation::end_job() {
  const tg_record* job = any_job(one_in(3) ? JobState::pending : JobState::running);
  if (job == nullptr) {
    return;
  }
  const bool requeues = job->state == JobState::running && one_in(4) && job->started < slurm_.state.now();
  diary.push_back(fmt::format("{} {}", requeues ? "requeue" : "end", job->id));
  if (requeues) {
    slurm_.requeue(job->id);
  } else {
    slurm_.end(job->id, job->state == JobState::running ? one_of({"COMPLETED", "FAILED"}) : "CANCELLED");
  }
}

void Simulation::schedule() {
  const auto scheduler = one_of({fake::Scheduler::main, fake::Scheduler::backfill});
  diary.emplace_back(scheduler == fake::Scheduler::main ? "main pass" : "backfill pass");
  seen_.requests += static_cast<std::int64_t>(4 * slurm_.count(JobState::pending));
  slurm_.schedule(scheduler);
}

void Simulation::grant(const std::string& account, std::int64_t amount) {
  diary.push_back(fmt::format("grant {} to {}", amount, account));
  bank_.enter({.account = account, .unit = "SU", .amount = amount, .from = instant_of(0)});
  seen_.grants.push_back({account, amount, slurm_.state.now()});
}

void Simulation::change_cluster() {
  bool& changed = one_in(2) ? has_reservation_ : has_large_node_;
  changed = !changed;
  diary.push_back(fmt::format("reservation: {}, large node: {}", has_reservation_, has_large_node_));
  slurm_.change_cluster(cluster_text());
}

void Simulation::upset_controller() {
  const std::string upset = one_of({"restart", "restart", "damage", "disk", "collector", "reasons", "policy"});
  diary.push_back(upset);
  ++counts[upset];
  if (upset == "disk") {
    slurm_.is_disk_full = !slurm_.is_disk_full;
  } else if (upset == "collector") {
    is_collector_slow_ = !is_collector_slow_;
  } else if (upset == "policy") {
    ++edits_;
    slurm_.install_policy(policy_text());
  } else if (upset == "reasons") {
    for (const auto& [id, job] : slurm_.state.jobs) {
      if (job->reason.starts_with("tollgate")) {
        job->reason.clear();
      }
    }
  } else {
    // Runs that are only in memory would be left to `reconcile`, which needs a real sacct.
    slurm_.is_disk_full = false;
    slurm_.advance(0ms);
    if (upset == "damage") {
      std::ofstream(StateFolder(slurm_.state.folder).balances()) << "damaged";
    }
    slurm_.restart([&] { slurm_.schedule(fake::Scheduler::backfill); });
  }
}

void Simulation::settle() {
  diary.emplace_back("settle");
  slurm_.is_disk_full = false;
  // A job may time out at any moment, so this goes on until none has.
  for (std::size_t runs = SIZE_MAX; runs != slurm_.state.runs.size();) {
    runs = slurm_.state.runs.size();
    slurm_.advance(0ms);
    bank_.collect();
    slurm_.settle();
  }
}

Names Simulation::step() {
  const std::int64_t chance = below(100);
  const bool settles = chance == 99;
  if (chance < 20) {
    submit();
  } else if (chance < 28) {
    update();
  } else if (chance < 33) {
    hold_or_release();
  } else if (chance < 47) {
    end_job();
  } else if (chance < 67) {
    schedule();
  } else if (chance < 92) {
    const std::chrono::milliseconds time(one_of({10, 50, 300, 1000, 7000, 40'000}));
    diary.push_back(fmt::format("advance {} ms", time.count()));
    slurm_.advance(time);
  } else if (chance < 94 && !is_collector_slow_ && !slurm_.is_disk_full) {
    diary.emplace_back("collect");
    bank_.collect();
  } else if (chance < 96) {
    grant(one_of({"physics", "physics", "chemistry", "science"}), one_of({100, 1000, 6000}));
  } else if (chance < 97) {
    change_cluster();
  } else if (chance < 99) {
    upset_controller();
  } else {
    settle();
  }
  return auditor_.audit(observe(settles));
}

}  // namespace tollgate::simulation
