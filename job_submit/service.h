#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "job_submit/budgets/budget_keeper.h"
#include "job_submit/chores/chore.h"
#include "job_submit/guarded.h"
#include "job_submit/output/decision_queue.h"
#include "job_submit/output/metrics.h"
#include "job_submit/output/watched_requests.h"
#include "job_submit/published.h"
#include "job_submit/questions/desk.h"
#include "job_submit/reload/policy_loader.h"
#include "job_submit/users/name_cache.h"
#include "slurm/cluster_cache.h"

namespace tollgate {

/// Writes to slurmctld's log.
[[nodiscard]] Log slurm_log();

/// What the hooks read and add to, and the chores that keep it up.
class Service {
 public:
  /// Loads the policy. A file of it is read once it has been left alone for `quiet`.
  explicit Service(std::chrono::milliseconds quiet);

  /// Gives each chore a thread. The service is then never to be destroyed.
  void start_threads();
  /// Does not wait for them: the caller may hold a lock of Slurm's that one of them is waiting for.
  void stop_threads();
  [[nodiscard]] bool has_threads() const { return has_threads_; }
  /// Takes one step of each chore, in place of threads. No name is looked up.
  void step();

  /// Counts the findings, and queues them for the decision log.
  void log(LoggedDecision&& decision);
  /// Sets one of the lists of problems that the status shows.
  void report(Published<Names>& list, Names problems);

  Wakeups wakeups;
  const StateFolder folder;
  PolicyLoader policy;
  slurm::ClusterCache cluster;
  NameCache names;
  Metrics metrics;
  DecisionQueue decisions;
  WatchedRequests watched;
  /// See kTrialToOpen. Each key is good until its instant.
  Guarded<std::map<std::string, Instant, std::less<>>> trial_keys;
  QuestionDesk questions;
  BudgetKeeper budgets;

  // What one chore tells another.
  Published<Cluster> last_cluster;
  Published<Names> weight_problems{std::make_shared<const Names>()};
  Published<Names> log_problems{std::make_shared<const Names>()};
  /// This controller is in charge, and has looked at what the one before it saved.
  std::atomic<bool> took_charge = false;

 private:
  void repeat(Chore& chore);

  std::vector<std::unique_ptr<Chore>> chores_;
  bool has_threads_ = false;
  std::atomic<bool> stopped_ = false;
};

}  // namespace tollgate
