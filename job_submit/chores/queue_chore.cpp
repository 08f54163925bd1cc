#include "job_submit/budgets/pacing.h"
#include "job_submit/budgets/repricing.h"
#include "job_submit/budgets/waiting_jobs.h"
#include "job_submit/service.h"
#include "slurm/queue.h"
#include "slurm/visit.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// So many waiting jobs are priced in one step, so that a long queue holds up nothing else.
constexpr std::size_t kPricedInStep = 5'000;
/// Slurm does not date every change, such as the end of a wait for preempted jobs.
constexpr std::time_t kLongestWithoutSweep = 30;

/// Keeps the mirror in step with Slurm's jobs, prices those that wait, and parks or releases them. It reads no file.
class QueueChore final : public Chore {
 public:
  explicit QueueChore(Service& service)
      : Chore("tollgate-queue", service.wakeups.queue, {.busy = 50ms}), service_(service), keeper_(service.budgets) {}

 private:
  void step() override {
    if (!slurm::in_charge()) {
      keeper_.has_jobs = keeper_.has_holds = false;
      keeper_.books->queue.clear();
      swept_terms_ = 0;
      return;
    }
    const auto cluster = service_.last_cluster.get();
    const auto terms = cluster ? keeper_.terms_for(cluster) : nullptr;
    if (!terms || !terms->policy) {
      return;
    }
    const bool has_new_terms = terms->number != swept_terms_;
    const bool has_changed = keeper_.wants_sweep || slurm::plugin.last_job_change() >= swept_at_ ||
                             slurm::plugin.now() - swept_at_ >= kLongestWithoutSweep;
    // With neither the gate nor prices there is one sweep, which releases any job that still waits for funds.
    const bool follows_jobs = terms->prices_jobs || cluster->has_gate;
    if (has_new_terms || (follows_jobs && has_changed && sweeps_.is_due())) {
      sweeps_.run([&] { sweep(*terms); });
    }
    if (has_new_terms) {
      service_.wakeups.funds.raise();
    }
    price_waiting_jobs(*terms);
    const Instant now = current_instant();
    const bool has_news = has_news_ || (terms->makes_wait && (now != reviewed_at_ || keeper_.has_new_funds));
    if (has_new_terms || (has_news && reviews_.is_due())) {
      has_news_ = keeper_.has_new_funds = false;
      reviewed_at_ = now;
      reviews_.run([&] { review(*terms); });
    }
    if (!follows_jobs) {
      keeper_.books->queue.clear();
    }
  }

  void sweep(const KeeperTerms& terms) {
    const slurm::JobLock lock(slurm::JobLock::Kind::read);
    if (!lock) {
      return;
    }
    keeper_.wants_sweep = false;
    if (keeper_.has_put_off_job.exchange(false)) {
      slurm::plugin.wake_scheduler();  // it waits for the job lock, and so for this sweep
    }
    swept_at_ = slurm::plugin.now();
    const bool has_new_terms = std::exchange(swept_terms_, terms.number) != terms.number;
    listed_.clear();
    slurm::visit(slurm::plugin.each_job, [&](const tg_queued_job* job) { listed_.push_back(*job); });
    const std::uint32_t submitted = slurm::plugin.jobs_submitted();
    const Instant now = current_instant();

    const auto books = keeper_.books.lock();
    books->queue.begin_sweep();
    unpriced_.clear();
    for (const tg_queued_job& record : listed_) {
      MirroredJob& job = books->queue.see(record, now);
      if (has_new_terms) {
        job.cleared_partitions = 0;
      }
      // A job that has just started is priced here too, so that its claim takes the place of an unnamed one at once.
      const bool is_new = !job.claim.costs && keeper_.has_jobs;
      if (terms.prices_jobs && (job.state != TG_RUNNING || is_new) && job.priced_under != terms.number) {
        unpriced_.push_back(record.id);
      }
    }
    books->queue.end_sweep(now);
    books->stopped.forget_if([&](std::uint32_t id) { return books->queue.find(id) == nullptr; });
    if (books->jobs_submitted != submitted) {
      books->accepted.clear();
    }
    unnamed_listed_ = books->queue.unnamed_count();
    keeper_.has_jobs = has_news_ = true;
  }

  void price_waiting_jobs(const KeeperTerms& terms) {
    const std::size_t count = std::min(unpriced_.size(), kPricedInStep);
    const std::vector<std::uint32_t> ids(unpriced_.end() - static_cast<std::ptrdiff_t>(count), unpriced_.end());
    unpriced_.resize(unpriced_.size() - count);
    price_jobs(keeper_, terms, ids, [&](const JobCopy& /*job*/) { return terms.policy; });
    if (unpriced_.empty()) {
      keeper_.books->queue.forget_unnamed(std::exchange(unnamed_listed_, 0));
    }
    if (count > 0) {
      has_news_ = true;
      stay_busy();
    }
  }

  void review(const KeeperTerms& terms) {
    const std::uint64_t waiting = keeper_.waiting_for_funds;
    const std::vector<Want> wants = keeper_.books->allowances.wants();
    park_or_release(keeper_, terms);
    if (keeper_.books->allowances.wants() != wants) {
      service_.wakeups.funds.raise();
    }
    if (keeper_.waiting_for_funds != waiting) {
      service_.wakeups.record.raise();
    }
  }

  Service& service_;
  BudgetKeeper& keeper_;
  Pace sweeps_{200ms, 2s};
  Pace reviews_{0ms, 1s};
  std::uint32_t swept_terms_ = 0;
  std::time_t swept_at_ = 0;
  Instant reviewed_at_;
  bool has_news_ = false;
  /// How many of the unnamed jobs the last sweep has found. They count until those are priced.
  std::size_t unnamed_listed_ = 0;
  std::vector<tg_queued_job> listed_;
  /// The newest last.
  std::vector<std::uint32_t> unpriced_;
};

}  // namespace

std::unique_ptr<Chore> queue_chore(Service& service) { return std::make_unique<QueueChore>(service); }

}  // namespace tollgate
