// What the hooks and the gate call. sweep.cpp has the thread's side.
#include "job_submit/budgets/budget_keeper.h"

#include <algorithm>

#include "slurm/accounts.h"
#include "slurm/controller.h"

namespace tollgate {
namespace {

/// A submission that fails uses up an id too.
constexpr std::uint32_t kIdsLookedAhead = 16;
constexpr std::uint32_t kNewJobsAtOnce = 8;
/// The cluster or the card may have changed since.
constexpr std::chrono::seconds kQuoteGoodFor{60};
constexpr std::chrono::seconds kLongestPutOff{10};

}  // namespace

BudgetKeeper::BudgetKeeper(PolicyLoader& policy, slurm::ClusterCache& cluster, NameCache& names, StateFolder folder)
    : policy_(&policy),
      cluster_(&cluster),
      names_(&names),
      folder_(std::move(folder)),
      reader_(folder_.balances(), slurm::journal_location()) {}

std::shared_ptr<const BudgetKeeper::Terms> BudgetKeeper::terms() {
  auto known = terms_.get();
  if (const auto policy = policy_->state()->policy; policy != known->policy || has_gate_ != known->has_gate) {
    const bool has_gate = has_gate_;
    const BudgetTerms* budgets = policy ? policy->budgets() : nullptr;
    const bool reads_queue = policy && policy->reads_queue();
    const bool refuses = budgets != nullptr && budgets->when_short_on(has_gate) == BudgetTerms::WhenShort::refuse;
    known = std::make_shared<const Terms>(
        Terms{policy, budgets != nullptr || reads_queue, reads_queue, refuses,
              budgets != nullptr && budgets->when_short != BudgetTerms::WhenShort::allow, has_gate});
    const std::lock_guard guard(mutex_);
    jobs_.holds_queued = refuses;
    jobs_.budgets.is_short_without_grant = budgets != nullptr && budgets->is_short_without_grant;
    terms_.set(known);
  }
  return known;
}

Claim BudgetKeeper::claim_for(JobCopy job, const Policy& policy, const Cluster& cluster) {
  if (const auto user = job.run.user.empty() ? names_->find(job.uid) : nullptr) {
    job.run.user = user->name;
  }
  return claim_of(job, policy, cluster, current_instant());
}

/// The collector takes up to a minute to see a new account. Not for a caller with a lock of Slurm's accounting cache.
void BudgetKeeper::learn_parents(std::string_view account) {
  std::unique_lock lock(mutex_);
  const Budgets::Account* known = jobs_.budgets.find(account);
  if (account.empty() || (known != nullptr && !known->parent.empty())) {
    return;
  }
  lock.unlock();
  const Names line = slurm::account_line(account);
  lock.lock();
  for (std::size_t index = 1; index < line.size(); ++index) {
    std::string& parent = jobs_.budgets.account(line[index - 1]).parent;
    parent = parent.empty() ? line[index] : parent;
  }
}

void BudgetKeeper::put_now(tg_record& job, const Terms& terms) {
  JobCopy copy = copy_job(job);
  const slurm::QueuedJob queued = copy.queued;
  Claim claim = claim_for(std::move(copy), *terms.policy, *cluster_->get(slurm::plugin.now()));
  const std::lock_guard guard(mutex_);
  jobs_.put(queued.id, std::move(claim), queued.tasks, queued.stamp, current_instant());
}

/// With `before_id` 0, as far as there are any.
void BudgetKeeper::take_in_new_jobs(const Terms& terms, std::uint32_t before_id) {
  std::unique_lock lock(mutex_);
  std::uint32_t id =
      before_id != 0 ? std::clamp(next_id_, before_id - std::min(before_id, 4 * kIdsLookedAhead), before_id) : next_id_;
  for (std::uint32_t misses = 0, taken = 0;
       before_id != 0 ? id < before_id : misses < kIdsLookedAhead && taken < kNewJobsAtOnce; ++id) {
    tg_record* job = slurm::plugin.find_job(id);
    misses = job == nullptr ? misses + 1 : 0;
    if (job == nullptr) {
      continue;
    }
    next_id_ = id + 1;
    ++taken;
    const slurm::QueuedJob queued = slurm::plugin.describe_queued(job);
    if (jobs_.find(id) != nullptr) {
      jobs_.set_tasks(id, queued.tasks);
    } else if (queued.state != TG_ENDED) {
      lock.unlock();
      put_now(*job, terms);
      lock.lock();
    }
  }
}

void BudgetKeeper::catch_up() {
  if (const auto now = terms(); now->reads_queue || (now->refuses && has_balances_)) {
    take_in_new_jobs(*now, 0);
    std::unique_lock lock(mutex_);
    const std::uint32_t id = std::exchange(last_updated_, 0);
    lock.unlock();
    tg_record* job = id != 0 ? slurm::plugin.find_job(id) : nullptr;
    if (const auto state = job != nullptr ? slurm::plugin.describe_queued(job).state : TG_ENDED;
        state != TG_ENDED && state != TG_RUNNING) {
      put_now(*job, *now);
    }
  }
}

std::optional<Funds> BudgetKeeper::funds(std::string_view account, std::string_view user, std::string_view partition,
                                         std::string_view unit) {
  const auto now = terms_.get();
  if (!now->policy || now->policy->budgets() == nullptr) {
    return std::nullopt;
  }
  learn_parents(account);
  const std::lock_guard guard(mutex_);
  return published_ ? jobs_.budgets.funds(account, user, partition, unit, current_instant(), now->refuses)
                    : std::nullopt;
}

UserQueue BudgetKeeper::queue_of(std::uint32_t uid) {
  const std::lock_guard guard(mutex_);
  return jobs_.queue_of(uid, current_instant());
}

void BudgetKeeper::note_submission(std::uint32_t uid) {
  if (terms_.get()->reads_queue) {
    const std::lock_guard guard(mutex_);
    jobs_.count_submission(uid, current_instant());
  }
}

void BudgetKeeper::note_update(std::uint32_t id) {
  const std::lock_guard guard(mutex_);
  jobs_.mark_stale(id);
  last_updated_ = id;
  wants_sweep_ = true;
}

std::optional<Shortfall> BudgetKeeper::note_creation(tg_record& job, std::int64_t tasks) {
  const auto now = terms();
  if (!now->keeps_jobs) {
    return std::nullopt;
  }
  JobCopy copy = copy_job(job);
  const slurm::QueuedJob queued = copy.queued;
  // Backfill lowers the time limit of a job with --time-min while it starts it, so that is noted beforehand.
  const bool may_be_lowered = copy.request && copy.request->time_min;
  if (now->reads_queue || now->refuses) {
    take_in_new_jobs(*now, queued.id);
  }
  if (!now->refuses && !may_be_lowered) {
    return std::nullopt;
  }
  Claim claim = claim_for(std::move(copy), *now->policy, *cluster_->get(slurm::plugin.now()));
  const std::lock_guard guard(mutex_);
  next_id_ = queued.id;
  auto shortfall =
      now->refuses && published_ ? jobs_.shortfall_in_queue(claim, tasks, current_instant()) : std::nullopt;
  if (!shortfall && may_be_lowered) {
    jobs_.put(queued.id, std::move(claim), 1, queued.stamp, current_instant());
  }
  return shortfall;
}

bool BudgetKeeper::has_funds(tg_record& job) {
  const auto now = terms();
  if (!now->makes_wait) {
    return true;
  }
  std::unique_lock lock(mutex_);
  if (!is_ready_) {
    first_put_off_ = first_put_off_.value_or(Clock::now());
    return Clock::now() - *first_put_off_ > kLongestPutOff;
  }
  if (!published_) {
    return true;
  }
  const Instant time = current_instant();
  std::vector<std::uint32_t> ids;
  for (tg_record* component : slurm::components_of(job)) {
    const slurm::QueuedJob queued = slurm::plugin.describe_queued(component);
    const tg_run facts = slurm::plugin.describe_run(component);
    ids.push_back(queued.id);
    const JobHolds::Job* known = jobs_.find(queued.id);
    const bool is_lowered = known != nullptr && known->time_limit > std::chrono::minutes(facts.time_limit);
    if (queued.state != TG_RUNNING &&
        (known == nullptr || known->is_stale || known->start ||
         (!is_lowered && (known->stamp != queued.stamp || time - known->priced > kQuoteGoodFor)))) {
      lock.unlock();
      put_now(*component, *now);
      lock.lock();
    }
  }
  if (!jobs_.shortfall(ids, slurm::text_of(slurm::plugin.describe_run(&job).partition), time)) {
    return true;
  }
  wants_sweep_ = true;
  return false;
}

void BudgetKeeper::note_start(tg_record& job, Run run) {
  const auto now = terms();
  if (!now->keeps_jobs) {
    return;
  }
  const tg_run facts = slurm::plugin.describe_run(&job);
  JobCopy copy{.queued = slurm::plugin.describe_queued(&job),
               .uid = facts.uid,
               .run = std::move(run),
               .time_limit = std::chrono::minutes(facts.time_limit)};
  copy.queued.state = TG_RUNNING;
  const slurm::QueuedJob queued = copy.queued;
  // The rest of an array keeps the id under which it was priced.
  tg_record* rest =
      facts.part_mark == '_' && facts.whole_id != facts.id ? slurm::plugin.find_job(facts.whole_id) : nullptr;
  std::unique_lock lock(mutex_);
  if (const JobHolds::Job* asked =
          jobs_.find(rest != nullptr && jobs_.find(facts.id) == nullptr ? facts.whole_id : facts.id);
      asked != nullptr && !asked->start && !asked->is_stale) {
    copy.time_limit = std::max(copy.time_limit, asked->time_limit);
  }
  lock.unlock();
  Claim claim = claim_for(std::move(copy), *now->policy, {});
  lock.lock();
  jobs_.put(queued.id, std::move(claim), 1, queued.stamp, current_instant());
  if (rest != nullptr) {
    jobs_.set_tasks(facts.whole_id, slurm::plugin.describe_queued(rest).tasks);
  }
}

}  // namespace tollgate
