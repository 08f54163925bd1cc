#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admission/admit.h"
#include "job_submit/budgets/allowance_requests.h"
#include "job_submit/chores/wakeup.h"
#include "job_submit/gate/stopped_jobs.h"
#include "job_submit/guarded.h"
#include "job_submit/published.h"
#include "job_submit/reload/policy_loader.h"
#include "job_submit/users/name_cache.h"
#include "slurm/cluster_cache.h"

namespace tollgate {

/// What prices a job, and what the policy asks of budgets. A change to any of it has every job priced again.
struct KeeperTerms {
  /// Terms are numbered from 1.
  std::uint32_t number = 0;
  std::shared_ptr<const Policy> policy;
  std::shared_ptr<const Cluster> cluster;
  const Card* card = nullptr;

  bool has_budgets = false;
  /// Jobs are priced, for budgets or for rules that read users' counts.
  bool prices_jobs = false;
  /// A job counts from its submission.
  bool counts_queue = false;
  bool reads_queue = false;
  bool refuses = false;
  bool makes_wait = false;
};

/// The funds and the queue, which change together.
struct Books {
  AccountFunds funds;
  QueueMirror queue{funds};
  AllowanceRequests allowances{funds, queue};
  StoppedJobs stopped;
  /// The job that last passed the test of funds. It may have had others preempted since.
  std::uint32_t last_funded = 0;
  /// The job that was last updated. Slurm had not yet changed its record when it was noted.
  std::uint32_t last_updated = 0;
  /// Without the gate: accepted submissions, which are jobs if Slurm's count of those has moved on from this.
  std::vector<std::pair<JobCopy, std::uint32_t>> accepted;
  std::uint32_t jobs_submitted = 0;
};

/// Budgets and users' counts of jobs, as the hooks and the gate use them. The chores for the queue and the funds keep
/// the books in step with Slurm, the collector and the journal. The books' mutex is taken after Slurm's locks, and
/// nothing is priced or asked of Slurm under it.
class BudgetKeeper {
 public:
  /// `sweeper` wakes the chore for the queue.
  BudgetKeeper(PolicyLoader& policy, slurm::ClusterCache& cluster, NameCache& names, Wakeup& sweeper)
      : policy_(policy), cluster_(cluster), names_(names), sweeper_(sweeper) {}

  // For the hooks, which hold the job lock.

  /// Takes in the jobs that were submitted or updated since the last look, where the policy counts waiting ones.
  void catch_up();
  [[nodiscard]] std::optional<Funds> funds(std::string_view account, std::string_view user, std::string_view partition,
                                           std::string_view unit);
  /// A submission or a component has passed.
  void note_submission(const Admission& admission, const Owner& owner, std::uint32_t uid, bool is_first);
  void note_update(tg_record& job, bool changes_time_limit);

  // For the gate, which holds it for writing.

  /// Why `when_short: refuse` turns the new job down, if it does. No other submission can come between. `tasks` is 0
  /// for a record that is split off an array.
  [[nodiscard]] std::optional<Shortfall> note_creation(tg_record& job, std::int64_t tasks);
  /// The job's time limit in minutes, or TG_UNSET32, whatever a scheduler has put there. Nothing if it is not known.
  [[nodiscard]] std::optional<std::uint32_t> time_limit_of(tg_record& job);
  /// Whether the funds cover the job's quote. The gate asks before the job has nodes.
  [[nodiscard]] bool has_funds(tg_record& job);
  /// What the funds lack for the allocation that the job gets.
  [[nodiscard]] std::optional<Shortfall> shortfall_at_start(tg_record& job, const Request& request,
                                                            const Allocation& allocation);
  /// Takes the hold for the job's `run`. It asks Slurm's accounting cache for nothing.
  void note_start(tg_record& job, Run run, std::chrono::minutes time_limit);

  // For the chores too.

  /// The caller must hold the locks of a hook, or a ClusterLock.
  std::shared_ptr<const KeeperTerms> terms();
  /// Needs no lock.
  std::shared_ptr<const KeeperTerms> terms_for(const std::shared_ptr<const Cluster>& cluster);
  [[nodiscard]] std::shared_ptr<const KeeperTerms> last_terms() const { return terms_.get(); }
  [[nodiscard]] Claim claim_for(JobCopy job, const Policy& policy, const Cluster& cluster,
                                const Allocation* allocation = nullptr);
  /// The caller must hold no lock of Slurm's accounting cache.
  void learn_line(std::string_view account);

  Guarded<Books> books;
  std::atomic<bool> wants_sweep = false;
  /// The gate has put off a job until the next sweep.
  std::atomic<bool> has_put_off_job = false;
  std::atomic<bool> has_new_funds = false;
  /// Since this controller took charge: a sweep has listed the jobs, and then every running one has got its hold.
  std::atomic<bool> has_jobs = false;
  std::atomic<bool> has_holds = false;
  std::atomic<std::uint64_t> waiting_for_funds = 0;
  Published<Names> problems{std::make_shared<const Names>()};

 private:
  void ask_for_sweep();
  void price_now(tg_record& job, std::uint32_t time_limit, const KeeperTerms& terms);
  void count_accepted(const KeeperTerms& terms);
  /// Each waiting component's id, once it is priced. Nothing while one's time limit is not known.
  std::optional<std::vector<std::uint32_t>> priced_components(tg_record& job, const KeeperTerms& terms);

  PolicyLoader& policy_;
  slurm::ClusterCache& cluster_;
  NameCache& names_;
  Wakeup& sweeper_;
  Published<KeeperTerms> terms_{std::make_shared<const KeeperTerms>()};
};

}  // namespace tollgate
