#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "job_submit/budgets/account_funds.h"
#include "job_submit/budgets/parking.h"

namespace tollgate {

/// One of Slurm's jobs. It is kept small, since there may be 100,000.
struct MirroredJob {
  // From Slurm's record.
  std::uint64_t run = 0;
  std::uint64_t stamp = 0;
  std::uint32_t het_id = 0;
  std::uint32_t tasks = 1;
  /// The limit that the job has outside a scheduler's pass. It is absent from an update of it until the next look.
  std::optional<std::uint32_t> time_limit;
  tg_job_state state = TG_PENDING;
  Parked parked = Parked::no;
  bool has_lost_reason = false;
  bool is_preempting = false;
  /// The hash of the cause that it is parked with.
  std::size_t cause = 0;

  /// Differs after any change that may change its price.
  std::uint64_t revision = 0;
  /// The number of the terms that `claim` is good for; 0 if it is good for none.
  std::uint32_t priced_under = 0;
  /// The last sweep that listed it.
  std::uint32_t listed_in = 0;
  /// A bit for each partition, by its hash. Where two share one, the test at the start is left to find the fault.
  std::uint32_t cleared_partitions = 0;

  // From its last claim. It has no costs before the first.
  KeptClaim claim;
  Instant covers_until = Instant::max();
  std::uint32_t uid = 0;
  std::uint32_t cpus = 0;
  std::uint32_t gpus = 0;
  /// What it holds of its account.
  enum class Holds : std::uint8_t { nothing, while_queued, to_preempt, for_run } holds = Holds::nothing;
  Instant hold_start;
};

/// Slurm's jobs that have not ended, with their holds and each user's counts. Nothing of it is stored. It is for one
/// thread at a time.
class QueueMirror {
 public:
  explicit QueueMirror(AccountFunds& funds) : funds_(funds) {}

  /// Whether jobs that wait hold funds too. It applies to those that are priced from now on.
  bool holds_queued = false;

  [[nodiscard]] const std::unordered_map<std::uint32_t, MirroredJob>& jobs() const { return jobs_; }
  /// Null if there is none.
  [[nodiscard]] MirroredJob* find(std::uint32_t id);

  /// Takes in a record. No scheduler may be at work on it, since its time limit is believed.
  MirroredJob& see(const tg_queued_job& record, Instant now);
  /// A sweep sees every job between these two. The second forgets the others.
  void begin_sweep() { ++sweep_; }
  void end_sweep(Instant now);
  void clear();

  /// The job has to be priced again.
  void touch(MirroredJob& job);
  void set_claim(MirroredJob& job, Claim claim, std::uint32_t terms, Instant now);
  void set_preempting(MirroredJob& job, bool is_preempting, Instant now);
  /// The gate has let it start.
  void start(const tg_queued_job& record, Claim claim, Instant now);
  /// The run's charge has been added, so its hold goes.
  void settle(const FinishedRun& run);

  /// Counts a job whose id is not known, until `forget_unnamed`.
  void add_unnamed(Claim claim, std::uint32_t tasks, Instant now);
  [[nodiscard]] std::size_t unnamed_count() const { return unnamed_.size(); }
  /// Forgets the oldest of those jobs.
  void forget_unnamed(std::size_t how_many);

  /// Whether the gate has found, since the job last changed, that it need not stop it in that partition.
  [[nodiscard]] bool is_cleared(std::uint32_t id, std::string_view partition);
  void note_cleared(std::uint32_t id, std::string_view partition);

  /// The running jobs whose holds are out of date.
  [[nodiscard]] std::vector<std::uint32_t> runs_to_price(std::uint32_t terms, Instant now);
  /// Nothing if there is no such job.
  [[nodiscard]] std::optional<bool> is_priced(std::uint32_t id, std::uint32_t terms);
  /// What is lacking for the components of a waiting job, taken together: each one's hold counts against the next. A
  /// single one must fit in `partition`, unless that is empty. Throws ArithmeticError.
  [[nodiscard]] std::optional<Shortfall> shortfall(std::span<const std::uint32_t> ids, std::string_view partition,
                                                   Instant now);
  /// Whether this cluster's allowances cover their `needs`, apart from what they have set aside to preempt.
  [[nodiscard]] bool allows(std::span<const std::uint32_t> ids, const PotAmounts& needs, Instant now);
  /// The jobs among `ids` that wait and have a claim.
  [[nodiscard]] std::vector<const MirroredJob*> claimants(std::span<const std::uint32_t> ids);
  /// Whether any of them may cost something where a budget applies.
  [[nodiscard]] bool draws_on_funds(std::span<const std::uint32_t> ids, Instant now);

  [[nodiscard]] UserQueue queue_of(std::uint32_t uid, Instant now);
  void count_submission(std::uint32_t uid, Instant now);

 private:
  struct OwnerCounts {
    UserQueue queue;
    /// How many submissions there were in each of the last minute's seconds.
    std::vector<std::pair<Instant, std::int64_t>> submissions;
  };

  void count(const MirroredJob& job, int sign);
  void choose_waiting_hold(MirroredJob& job, Instant now) const;
  void end_run(std::uint32_t id, MirroredJob& job, Instant now);

  AccountFunds& funds_;
  std::unordered_map<std::uint32_t, MirroredJob> jobs_;
  /// It may also have jobs that no longer run. Those are taken out as they are met.
  std::set<std::uint32_t> running_;
  std::vector<MirroredJob> unnamed_;
  std::unordered_map<std::uint32_t, OwnerCounts> owners_;
  std::uint64_t revisions_ = 0;
  std::uint32_t sweep_ = 0;
};

}  // namespace tollgate
