#include "job_submit/service.h"

#include <fmt/format.h>

#include "core/thread.h"
#include "job_submit/users/name_service.h"
#include "job_submit/users/saved_users.h"

namespace tollgate {
namespace {

constexpr int kNameThreads = 4;

void start_logging_failure(const char* name, std::function<void()> body) {
  start_thread(name, [name, body = std::move(body)] {
    try {
      body();
    } catch (...) {
      slurm::log_error(fmt::format("the thread {} has failed; restart slurmctld", name));
    }
  });
}

}  // namespace

Log slurm_log() { return {slurm::log_info, slurm::log_error}; }

Service::Service(std::chrono::milliseconds quiet)
    : folder(slurm::state_save_location()),
      policy(slurm::config_path(kPolicyFileName), folder, slurm_log(), quiet),
      names(resolve_unix_user),
      budgets(policy, cluster, names, wakeups.queue) {
  names.restore(read_saved_users(folder.users()));
  for (const auto make : {watch_chore, policy_chore, weights_chore, users_chore, tree_chore, record_chore, log_chore,
                          question_chore, queue_chore, funds_chore}) {
    chores_.push_back(make(*this));
  }
}

void Service::start_threads() {
  has_threads_ = true;
  for (const auto& chore : chores_) {
    start_logging_failure(chore->name(), [this, &chore] { repeat(*chore); });
  }
  for (int count = 0; count < kNameThreads; ++count) {
    start_logging_failure("tollgate-names", [this] { names.serve(); });
  }
}

void Service::stop_threads() {
  stopped_ = true;
  wakeups.raise_all();
  names.stop();
}

void Service::step() {
  for (const auto& chore : chores_) {
    chore->try_step();
  }
}

void Service::log(LoggedDecision&& decision) {
  if (!decision.findings.empty()) {
    metrics.count_findings(decision.findings);
  }
  decisions.push(std::move(decision));
  wakeups.record.raise();
  wakeups.tree.raise();  // the job may start at once, and its account may be new
}

void Service::report(Published<Names>& list, Names problems) {
  if (problems != *list.get()) {
    list.set(std::make_shared<const Names>(std::move(problems)));
    wakeups.record.raise();
  }
}

void Service::repeat(Chore& chore) {
  while (!stopped_) {
    chore.try_step();
    chore.rest();
  }
}

}  // namespace tollgate
