#include "job_submit/budgets/budget_keeper.h"

#include <algorithm>

#include "model/stored.h"
#include "slurm/accounts.h"
#include "slurm/queue.h"
#include "slurm/request.h"

namespace tollgate {
namespace {

using slurm::plugin;

const Card* card_now(const Policy* policy) {
  return policy != nullptr && policy->budgets() != nullptr ? policy->billing->card_at(current_instant()) : nullptr;
}

KeeperTerms terms_of(std::shared_ptr<const Policy> policy, std::shared_ptr<const Cluster> cluster) {
  using WhenShort = BudgetTerms::WhenShort;
  const BudgetTerms* budgets = policy ? policy->budgets() : nullptr;
  const WhenShort when_short = budgets != nullptr ? budgets->when_short_on(cluster->has_gate) : WhenShort::allow;
  KeeperTerms terms{.card = card_now(policy.get()), .has_budgets = budgets != nullptr};
  terms.reads_queue = policy && policy->reads_queue;
  terms.refuses = when_short == WhenShort::refuse;
  terms.makes_wait = when_short != WhenShort::allow && cluster->has_gate;
  terms.prices_jobs = terms.has_budgets || terms.reads_queue;
  terms.counts_queue = terms.refuses || terms.reads_queue;
  terms.policy = std::move(policy);
  terms.cluster = std::move(cluster);
  return terms;
}

bool is_waiting(tg_job_state state) { return state != TG_ENDED && state != TG_RUNNING; }

}  // namespace

std::shared_ptr<const KeeperTerms> BudgetKeeper::terms_for(const std::shared_ptr<const Cluster>& cluster) {
  const auto locked = books.lock();
  const auto policy = policy_.state()->bare_policy;
  auto known = terms_.get();
  if (policy == known->policy && cluster == known->cluster && card_now(policy.get()) == known->card) {
    return known;
  }
  auto fresh = std::make_shared<KeeperTerms>(terms_of(policy, cluster));
  fresh->number = known->number + 1;
  locked->queue.holds_queued = fresh->refuses;
  locked->funds.budgets.is_short_without_grant = fresh->has_budgets && policy->budgets()->is_short_without_grant;
  if (!fresh->has_budgets) {
    has_holds = false;
  }
  terms_.set(fresh);
  return fresh;
}

std::shared_ptr<const KeeperTerms> BudgetKeeper::terms() {
  auto known = terms_.get();
  return known->cluster && known->policy == policy_.state()->bare_policy ? known
                                                                         : terms_for(cluster_.get(plugin.now()));
}

Claim BudgetKeeper::claim_for(JobCopy job, const Policy& policy, const Cluster& cluster, const Allocation* allocation) {
  names_.fill_in_name(job.run.user, job.uid);
  return claim_of(job, policy, cluster, current_instant(), allocation);
}

void BudgetKeeper::learn_line(std::string_view account) {
  const Instant now = current_instant();
  if (books->funds.wants_line(account, now)) {
    const Names line = slurm::account_line(account);
    books->funds.set_line(std::string(account), line, now);
  }
}

void BudgetKeeper::price_now(tg_record& job, std::uint32_t time_limit, const KeeperTerms& terms) {
  JobCopy copy = copy_job(job);
  if (copy.request) {
    copy.request->time_limit = slurm::time_limit_in(time_limit);
  }
  learn_line(copy.run.account);
  Claim claim = claim_for(std::move(copy), *terms.policy, *cluster_.get(plugin.now()));
  const std::uint32_t id = plugin.describe_queued(&job).id;
  const auto locked = books.lock();
  if (MirroredJob* known = locked->queue.find(id)) {
    locked->queue.touch(*known);  // so that a chore's older price does not replace this one
    locked->queue.set_claim(*known, std::move(claim), terms.number, current_instant());
  }
}

/// Nothing marks `--test-only`, and Slurm may refuse what has passed. Only its count tells that a job came of it.
void BudgetKeeper::count_accepted(const KeeperTerms& terms) {
  const std::uint32_t submitted = plugin.jobs_submitted();
  std::vector<std::pair<JobCopy, std::uint32_t>> accepted;
  if (const auto locked = books.lock(); locked->jobs_submitted != submitted) {
    accepted.swap(locked->accepted);
  }
  for (auto& [job, tasks] : accepted) {
    Claim claim = claim_for(std::move(job), *terms.policy, *terms.cluster);
    books->queue.add_unnamed(std::move(claim), tasks, current_instant());
  }
}

void BudgetKeeper::catch_up() {
  const auto now = terms();
  if (!now->counts_queue) {
    return;
  }
  count_accepted(*now);
  const std::uint32_t updated = std::exchange(books->last_updated, 0);
  if (tg_record* job = updated != 0 ? plugin.find_job(updated) : nullptr) {
    if (const tg_queued_job queued = plugin.describe_queued(job); is_waiting(queued.state)) {
      books->queue.see(queued, current_instant());
      price_now(*job, queued.time_limit, *now);
    }
  }
}

std::optional<Funds> BudgetKeeper::funds(std::string_view account, std::string_view user, std::string_view partition,
                                         std::string_view unit) {
  const auto now = terms_.get();
  if (!now->has_budgets) {
    return std::nullopt;
  }
  learn_line(account);
  const auto locked = books.lock();
  auto funds = locked->funds.funds(account, user, partition, unit, current_instant(), now->refuses);
  if (funds && now->refuses && !now->makes_wait && locked->funds.is_shared()) {
    return Funds{.holder = funds->holder, .is_known = false};  // only the gate keeps to an allowance
  }
  return funds;
}

void BudgetKeeper::note_submission(const Admission& admission, const Owner& owner, std::uint32_t uid, bool is_first) {
  const auto now = terms_.get();
  if (now->reads_queue && is_first) {
    books->queue.count_submission(uid, current_instant());
  }
  if (!now->counts_queue || now->cluster->has_gate) {
    return;
  }
  if (is_first) {
    books->accepted.clear();
  }
  if (!admission.is_budgeted && !now->reads_queue) {
    return;  // nothing rests on the job's price before the next sweep finds it
  }
  JobCopy copy{.uid = uid, .request = as_stored(admission.decision.job, *now->cluster, owner, current_instant())};
  copy.request->array.reset();
  copy.run.account = copy.request->account.value_or("");
  copy.run.user = owner.name().value_or("");
  const std::uint32_t submitted = plugin.jobs_submitted();
  const auto locked = books.lock();
  if (locked->accepted.size() >= kMaxComponents) {
    locked->accepted.clear();
  }
  locked->accepted.emplace_back(std::move(copy), admission.tasks);
  locked->jobs_submitted = submitted;
}

void BudgetKeeper::note_update(tg_record& job, bool changes_time_limit) {
  const std::uint32_t id = plugin.describe_queued(&job).id;
  const auto locked = books.lock();
  if (MirroredJob* known = locked->queue.find(id)) {
    locked->queue.touch(*known);
    if (changes_time_limit) {
      known->time_limit.reset();
    }
  }
  locked->last_updated = id;
  ask_for_sweep();
}

void BudgetKeeper::ask_for_sweep() {
  wants_sweep = true;
  sweeper_.raise();
}

std::optional<Shortfall> BudgetKeeper::note_creation(tg_record& job, std::int64_t tasks) {
  const auto now = terms();
  tg_queued_job queued = plugin.describe_queued(&job);
  queued.tasks = std::max(queued.tasks, static_cast<std::uint32_t>(tasks));
  books->queue.see(queued, current_instant());
  if (!now->counts_queue) {
    return std::nullopt;
  }
  JobCopy copy = copy_job(job);
  learn_line(copy.run.account);
  Claim claim = claim_for(std::move(copy), *now->policy, *cluster_.get(plugin.now()));
  const auto locked = books.lock();
  if (now->refuses && locked->funds.published() && tasks > 0) {
    if (auto shortfall = locked->funds.shortfall(locked->funds.keep(claim), tasks, {}, current_instant(), true)) {
      return shortfall;
    }
  }
  locked->queue.set_claim(*locked->queue.find(queued.id), std::move(claim), now->number, current_instant());
  return std::nullopt;
}

std::optional<std::uint32_t> BudgetKeeper::time_limit_of(tg_record& job) {
  const tg_queued_job queued = plugin.describe_queued(&job);
  const auto locked = books.lock();
  // A task that is starting has just been split off its array.
  const MirroredJob* known = locked->queue.find(queued.id);
  if (known == nullptr && queued.array_id != 0) {
    known = locked->queue.find(queued.array_id);
  }
  if (known == nullptr || !known->time_limit || !is_waiting(known->state)) {
    return std::nullopt;
  }
  // A scratch value is only ever lower, and a limit that is not set stays so.
  return queued.time_limit == TG_UNSET32 ? TG_UNSET32 : std::max(*known->time_limit, queued.time_limit);
}

std::optional<std::vector<std::uint32_t>> BudgetKeeper::priced_components(tg_record& job, const KeeperTerms& terms) {
  std::vector<std::uint32_t> ids;
  for (tg_record* component : slurm::components_of(job)) {
    const tg_queued_job queued = plugin.describe_queued(component);
    if (queued.state == TG_RUNNING) {
      continue;
    }
    const auto time_limit = time_limit_of(*component);
    const std::optional<bool> is_priced = books->queue.is_priced(queued.id, terms.number);
    if (!time_limit || !is_priced) {
      has_put_off_job = true;
      ask_for_sweep();
      return std::nullopt;
    }
    if (!*is_priced) {
      price_now(*component, *time_limit, terms);
    }
    ids.push_back(queued.id);
  }
  return ids;
}

bool BudgetKeeper::has_funds(tg_record& job) {
  const auto now = terms();
  if (!now->makes_wait) {
    return true;
  }
  const std::uint32_t last_funded = std::exchange(books->last_funded, 0);
  if (tg_record* earlier = last_funded != 0 ? plugin.find_job(last_funded) : nullptr) {
    const tg_queued_job queued = plugin.describe_queued(earlier);
    const auto locked = books.lock();
    if (MirroredJob* known = locked->queue.find(queued.id); known != nullptr && queued.is_preempting) {
      locked->queue.set_preempting(*known, true, current_instant());
    }
  }
  const auto ids = priced_components(job, *now);
  if (!ids || (!has_holds && books->queue.draws_on_funds(*ids, current_instant()))) {
    return false;
  }
  const tg_run facts = plugin.describe_run(&job);
  if (now->cluster->preempts) {
    learn_line(slurm::text_of(facts.account));
  }
  try {
    if (books->queue.shortfall(*ids, slurm::text_of(facts.partition), current_instant())) {
      ask_for_sweep();
      return false;
    }
    if (books->allowances.is_hopeless(*ids, slurm::text_of(facts.partition), current_instant())) {
      return false;
    }
  } catch (const ArithmeticError&) {
    return false;
  }
  books->last_funded = facts.id;
  return true;
}

std::optional<Shortfall> BudgetKeeper::shortfall_at_start(tg_record& job, const Request& request,
                                                          const Allocation& allocation) {
  const auto now = terms();
  if (!now->makes_wait) {
    return std::nullopt;
  }
  JobCopy copy = copy_job(job);
  copy.request = request;
  copy.request->array.reset();
  if (!allocation.reservation.empty()) {
    copy.request->reservation = allocation.reservation;  // a magnetic one may have drawn the job in
  }
  learn_line(copy.run.account);
  Claim claim = claim_for(std::move(copy), *now->policy, *cluster_.get(plugin.now()), &allocation);

  tg_queued_job queued = plugin.describe_queued(&job);
  queued.time_limit = request.time_limit ? static_cast<std::uint32_t>(request.time_limit->count()) : TG_UNSET32;
  std::vector<std::uint32_t> ids;
  for (tg_record* component : slurm::components_of(job)) {
    if (const tg_queued_job part = plugin.describe_queued(component); part.state != TG_RUNNING) {
      ids.push_back(part.id);
    }
  }
  // If it is short, this price stands while it waits, since its quote has proved too low.
  const auto locked = books.lock();
  MirroredJob& known = locked->queue.see(queued, current_instant());
  locked->queue.touch(known);
  locked->queue.set_claim(known, std::move(claim), now->number, current_instant());
  auto shortfall = locked->queue.shortfall(ids, allocation.partition, current_instant());
  if (!shortfall && !locked->allowances.admit(ids, allocation.partition, current_instant())) {
    ask_for_sweep();
    return Shortfall{.awaits_allowance = true};
  }
  return shortfall;
}

void BudgetKeeper::note_start(tg_record& job, Run run, std::chrono::minutes time_limit) {
  const auto now = terms_.get();
  if (!now->prices_jobs) {
    return;
  }
  const JobCopy copy{
      .uid = plugin.describe_run(&job).uid, .is_running = true, .run = std::move(run), .time_limit = time_limit};
  Claim claim = claim_for(copy, *now->policy, *now->cluster);
  const tg_queued_job queued = plugin.describe_queued(&job);
  books->queue.start(queued, std::move(claim), current_instant());
}

}  // namespace tollgate
