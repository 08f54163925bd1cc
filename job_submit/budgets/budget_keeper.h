#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "job_submit/budgets/balances_reader.h"
#include "job_submit/budgets/job_claims.h"
#include "job_submit/published.h"
#include "job_submit/reload/policy_loader.h"
#include "job_submit/users/name_cache.h"
#include "slurm/cluster_cache.h"

namespace tollgate {

/// Budgets and users' counts of jobs in the controller: the hooks read them, the gate adds holds, and one thread keeps
/// them in step with the collector, the journal and Slurm's jobs. Its mutex is taken after Slurm's locks, and never
/// held for long.
class BudgetKeeper {
 public:
  BudgetKeeper(PolicyLoader& policy, slurm::ClusterCache& cluster, NameCache& names, StateFolder folder);

  // For the hooks and the gate, which hold the job lock.

  /// Takes in the jobs that were created or updated since the last look, where the policy counts waiting ones.
  void catch_up();
  [[nodiscard]] std::optional<Funds> funds(std::string_view account, std::string_view user, std::string_view partition,
                                           std::string_view unit);
  [[nodiscard]] UserQueue queue_of(std::uint32_t uid);
  void note_submission(std::uint32_t uid);
  void note_update(std::uint32_t id);
  /// Under the job write lock, where no other submission can come between. Why `when_short: refuse` turns the new job
  /// down.
  [[nodiscard]] std::optional<Shortfall> note_creation(tg_record& job, std::int64_t tasks);
  [[nodiscard]] bool has_funds(tg_record& job);
  /// Takes the hold for the job's `run`, which is starting.
  void note_start(tg_record& job, Run run);
  /// The lines that answer `question`; see budget/balance_json.h.
  [[nodiscard]] Names answer(std::uint32_t uid, const std::string& user, std::string_view question);

  // For its own thread.

  void step();
  [[nodiscard]] Names problems() const { return *problems_.get(); }
  /// False while there are budgets and no balances.
  [[nodiscard]] bool has_balances() const { return has_balances_; }

 private:
  /// What the policy in force asks for.
  struct Terms {
    std::shared_ptr<const Policy> policy;
    bool keeps_jobs = false;
    bool reads_queue = false;
    bool refuses = false;
    bool makes_wait = false;
    bool has_gate = true;
  };
  /// A run that the collector's file lacks.
  struct ExtraCharge {
    std::string segment;
    std::int64_t position;
    Budgets::Line line;
    std::string user;
    std::string partition;
    Instant start;
    LatestCharge charge;

    void add(int sign) const;
  };
  using Clock = slurm::SteadyClock;

  std::shared_ptr<const Terms> terms();
  Claim claim_for(JobCopy job, const Policy& policy, const Cluster& cluster);
  void learn_parents(std::string_view account);
  void put_now(tg_record& job, const Terms& terms);
  void take_in_new_jobs(const Terms& terms, std::uint32_t before_id);

  PriceBook& prices();
  std::shared_ptr<const Policy> policy_at(Instant start, const Terms& terms);
  std::vector<std::uint32_t> known_ids();
  void read_balances();
  void sweep(const Terms& terms);
  void price_stale_jobs(const Terms& terms, const std::vector<std::uint32_t>& ids);
  void hold_or_release(const Terms& terms);
  void write_metrics(const Terms& terms);

  PolicyLoader* policy_;
  slurm::ClusterCache* cluster_;
  NameCache* names_;
  StateFolder folder_;
  Published<Terms> terms_{std::make_shared<const Terms>()};
  Published<Names> problems_{std::make_shared<const Names>()};
  std::atomic<bool> has_balances_ = true;
  /// Every running job has its hold.
  std::atomic<bool> is_ready_ = false;
  std::atomic<bool> wants_sweep_ = false;
  /// Until the first sweep it is taken to be there, so that no job is refused which could wait.
  std::atomic<bool> has_gate_ = true;

  std::mutex mutex_;
  JobHolds jobs_;
  std::shared_ptr<const PublishedBalances> published_;
  std::list<ExtraCharge> extra_;
  /// Where the next new job is likely to be.
  std::uint32_t next_id_ = 0;
  /// Slurm had not yet changed its record when it was noted.
  std::uint32_t last_updated_ = 0;
  /// When a job was first kept from starting because the holds were not yet known.
  std::optional<Clock::time_point> first_put_off_;

  // The thread's own.
  BalancesReader reader_;
  std::optional<PriceBook> prices_;
  std::filesystem::file_time_type cards_written_;
  std::vector<slurm::QueuedJob> listed_;
  /// What operators had set, for the jobs that wait for funds.
  std::map<std::uint32_t, std::uint32_t> set_priorities_;
  std::shared_ptr<const Terms> swept_terms_;
  const Card* swept_card_ = nullptr;
  std::time_t swept_at_ = 0;
  Clock::time_point next_sweep_;
  Clock::time_point next_decision_;
  Instant decided_at_;
  bool has_news_ = false;
  Clock::time_point next_metrics_;
  /// A hash of their text.
  std::size_t written_metrics_ = 0;
};

}  // namespace tollgate
