// What the auditor is shown: the fake's own records, the ledger, and what `tollgate balance` would print.
#include <fstream>

#include "acct/ledger/ledger.h"
#include "simulation/simulation.h"
#include "state/folder.h"

namespace tollgate::simulation {
namespace {

audit::WaitingJob::Held holder_of(const tg_record& job) {
  using Held = audit::WaitingJob::Held;
  if (job.priority != 0) {
    return Held::no;
  }
  if (job.mark.starts_with("tollgate")) {
    return job.mark.find("waits for funds") != std::string::npos ? Held::for_funds : Held::by_gate;
  }
  return job.reason.starts_with("JobHeld") ? Held::by_person : Held::by_nobody;
}

}  // namespace

const Simulation::Intent& Simulation::intent_of(const tg_record& job) const {
  return intents_.at(job.array_id != 0 ? job.array_id : job.id);
}

audit::Run Simulation::run_of(const tg_record& job) const {
  return {.job = job.id,
          .account = job.request.account,
          .partition = job.partition,
          .state = job.state == tg_record::State::running ? "" : job.end_state,
          .cpus = static_cast<audit::Number>(job.tres.at("cpu")),
          .is_unpriced = job.tres.contains("gres/gpu") && job.partition != "free",
          .is_reserved = job.request.reservation != nullptr,
          .start = job.started,
          .end = job.ended,
          .time_limit = audit::Number{job.request.time_limit} * 60,
          .used_when_lowered = job.used_when_lowered,
          .max_cost = intent_of(job).max_cost};
}

audit::WaitingJob Simulation::waiting_job_of(const tg_record& job) const {
  const tg_request& request = job.request;
  audit::WaitingJob waiting{.job = job.id, .account = request.account, .held = holder_of(job)};
  waiting.has_preempted = slurm_.state.now() - job.preempted_at < 200 && job.waiting_tasks == 0;
  waiting.has_changed_since = intent_of(job).updated_at >= job.preempted_at;
  if (request.time_limit != TG_UNSET32) {
    waiting.time_limit = audit::Number{request.time_limit} * 60;
  }
  if (const auto minutes = intent_of(job).asked_minutes; minutes && job.restarts == 0) {
    waiting.asked_time = *minutes * 60;
  }
  const bool is_plain = request.comment == nullptr && request.tres_per_node == nullptr && request.sharing == TG_UNSET16;
  if (is_plain && waiting.time_limit && request.cpus_per_task != TG_UNSET16) {
    const audit::Number cpus = std::max<audit::Number>(request.cpus_per_task, request.min_cpus);
    waiting.most_cost = cpus * (std::max<audit::Number>(*waiting.time_limit, 60) + (settings_.over_time_minutes * 60));
  }
  return waiting;
}

audit::Snapshot Simulation::observe(bool is_settled) {
  for (; ended_runs_ < slurm_.state.runs.size(); ++ended_runs_) {
    seen_.runs.push_back(run_of(slurm_.state.runs[ended_runs_]));
    ++counts[seen_.runs.back().state];
  }
  audit::Snapshot seen = seen_;
  seen.now = slurm_.state.now();
  seen.is_settled = is_settled;
  for (const auto& [id, job] : slurm_.state.jobs) {
    if (job->state == tg_record::State::running) {
      seen.runs.push_back(run_of(*job));
    } else if (job->state == tg_record::State::pending) {
      seen.waiting.push_back(waiting_job_of(*job));
      counts["waits for funds"] += seen.waiting.back().held == audit::WaitingJob::Held::for_funds ? 1 : 0;
      counts["stopped"] += seen.waiting.back().held == audit::WaitingJob::Held::by_gate ? 1 : 0;
    }
  }
  if (!is_settled) {
    return seen;
  }
  for (const acct::Entry& entry : acct::Ledger(bank_.ledger(), acct::Access::read).entries({})) {
    seen.charges.push_back(
        {entry.run.raw_id, entry.run.start.time_since_epoch().count(), entry.posting.amount.value_or(0).to_integer()});
  }
  for (const char* account : {"physics", "chemistry", "science"}) {
    seen.held[account] = bank_.figures(account).held.to_integer();
  }
  const StateFolder folder(slurm_.state.folder);
  std::ifstream log(folder.decision_log());
  seen.log_lines = std::count(std::istreambuf_iterator<char>(log), {}, '\n');
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder.path())) {
    seen.state_bytes += file.is_regular_file() ? static_cast<audit::Number>(file.file_size()) : 0;
  }
  return seen;
}

}  // namespace tollgate::simulation
