// The thread that keeps BudgetKeeper in step with the collector, the journal and Slurm's jobs.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/file.h"
#include "job_submit/budgets/budget_keeper.h"
#include "runs/failure.h"
#include "slurm/controller.h"
#include "state/prometheus.h"

namespace tollgate {
namespace {

/// So many jobs or accounts are handled under one hold of a lock, Slurm's or our own.
constexpr std::size_t kAtOnce = 250;
/// So many waiting jobs are priced in one step, so that a long queue holds up nothing else.
constexpr std::size_t kPricedInStep = 5'000;
/// A look at all jobs is followed by a pause this many times as long, within these bounds.
constexpr int kPauseFactor = 20;
constexpr std::chrono::milliseconds kShortestPause{200};
constexpr std::chrono::milliseconds kLongestPause{2000};
constexpr std::chrono::seconds kMetricsInterval{2};

/// Calls `visit` with stretches of `items`, and lets other threads in between.
template <typename Item>
void in_stretches(const std::vector<Item>& items, const auto& visit) {
  for (std::size_t first = 0; first < items.size(); first += kAtOnce) {
    visit(std::span(items).subspan(first, std::min(kAtOnce, items.size() - first)));
    std::this_thread::yield();
  }
}

/// One account's overflow must not hold up the jobs of the others.
std::optional<Shortfall> shortfall_if_known(JobHolds& jobs, std::span<const std::uint32_t> ids, Instant now) {
  try {
    return jobs.shortfall(ids, {}, now);
  } catch (const ArithmeticError&) {
    return std::nullopt;
  }
}

}  // namespace

void BudgetKeeper::ExtraCharge::add(int sign) const {
  Budgets::add_charge(line, {user, partition, charge.unit, start, charge.amount * sign});
}

PriceBook& BudgetKeeper::prices() {
  std::error_code absent;
  const auto written = std::filesystem::last_write_time(folder_.cards(), absent);
  const auto policy = terms_.get()->policy;
  if (!prices_ || std::exchange(cards_written_, written) != written || prices_->newest().policy != policy) {
    prices_.emplace(std::make_shared<const PolicySnapshot>(PolicySnapshot{policy}),
                    LocalCluster{slurm::cluster_name(), folder_});
  }
  return *prices_;
}

/// A card that cannot be read must not stop the sweep, so the hold is then by today's. `doctor` names that card.
std::shared_ptr<const Policy> BudgetKeeper::policy_at(Instant start, const Terms& terms) {
  try {
    return prices().snapshot_for({.start = start}).policy;
  } catch (const Failure&) {
    return terms.policy;
  }
}

std::vector<std::uint32_t> BudgetKeeper::known_ids() {
  const std::lock_guard guard(mutex_);
  return jobs_.ids();
}

void BudgetKeeper::read_balances() {
  BalancesReader::News news = reader_.read([this]() -> PriceBook& { return prices(); });
  has_news_ = has_news_ || news.published || !news.runs.empty();
  std::vector<std::shared_ptr<const Book>> books;
  std::ranges::for_each(news.accounts,
                        [&](AccountLine& it) { books.push_back(std::make_shared<const Book>(std::move(it.book))); });
  for (JournalCharge& it : news.runs) {
    const auto user = it.run.user.empty() ? names_->find(it.uid) : nullptr;
    it.run.user = user ? user->name : it.run.user;
  }

  // A run's hold, its charge here and its place in the books are swapped under one hold of the mutex.
  const std::lock_guard guard(mutex_);
  for (std::size_t index = 0; index < books.size(); ++index) {
    jobs_.budgets.set_book(news.accounts[index].account, books[index], news.accounts[index].parent);
  }
  if (news.published) {
    std::swap(published_, news.published);  // so that the old one is freed after the mutex
  }
  const auto is_published = [&](const auto& it) {
    const auto place = published_->place.find(it.segment);
    return place != published_->place.end() && it.position <= place->second;
  };
  if (news.published) {
    extra_.remove_if([&](const ExtraCharge& it) {
      // The file names a segment only while the journal has it.
      const bool is_in_books = is_published(it) || !reader_.has_segment(it.segment);
      if (is_in_books) {
        it.add(-1);
      }
      return is_in_books;
    });
  }
  for (const JournalCharge& it : news.runs) {
    const FinishedRun& run = it.run;
    if (it.amount != 0 && !is_published(it)) {
      extra_.push_back({it.segment,
                        it.position,
                        jobs_.budgets.line_of(run.account),
                        run.user,
                        run.partition,
                        run.start,
                        {run.label(), run.account, run.end, it.amount, it.unit}});
      extra_.back().add(1);
    }
    if (run.state != "RESIZING") {
      jobs_.settle(static_cast<std::uint32_t>(run.raw_id), run.end);
    }
  }
}

void BudgetKeeper::price_stale_jobs(const Terms& terms, const std::vector<std::uint32_t>& ids) {
  in_stretches(ids, [&](std::span<const std::uint32_t> some) {
    std::vector<JobCopy> copies;
    std::shared_ptr<const Cluster> cluster;
    std::uint64_t copied_at = 0;
    if (const slurm::JobLock lock(slurm::JobLock::Kind::read); lock) {
      cluster = cluster_->get(slurm::plugin.now());
      for (const std::uint32_t id : some) {
        if (tg_record* job = slurm::plugin.find_job(id);
            job != nullptr && slurm::plugin.describe_queued(job).state != TG_ENDED) {
          copies.push_back(copy_job(*job));
        }
      }
      const std::lock_guard guard(mutex_);
      copied_at = jobs_.changes();
    }
    for (const JobCopy& copy : copies) {
      learn_parents(copy.run.account);
      const bool has_card = copy.queued.state == TG_RUNNING && terms.policy->budgets() != nullptr;
      Claim claim = claim_for(copy, *(has_card ? policy_at(copy.run.start, terms) : terms.policy), *cluster);
      const std::lock_guard guard(mutex_);
      if (const JobHolds::Job* known = jobs_.find(copy.queued.id); known == nullptr || known->change <= copied_at) {
        jobs_.put(copy.queued.id, std::move(claim), copy.queued.tasks, copy.queued.stamp, current_instant());
      }
    }
  });
}

void BudgetKeeper::sweep(const Terms& terms) {
  const auto began = Clock::now();
  wants_sweep_ = false;
  swept_at_ = slurm::plugin.now();
  std::uint64_t listed_at = 0;
  bool ids_have_wrapped = false;
  if (const slurm::JobLock lock(slurm::JobLock::Kind::read); lock) {
    slurm::list_jobs(lock, listed_);
    has_gate_ = cluster_->get(swept_at_)->has_gate;
    const std::lock_guard guard(mutex_);
    listed_at = jobs_.changes();
    ids_have_wrapped = !listed_.empty() && listed_.back().id < next_id_ / 2 && jobs_.find(listed_.back().id) == nullptr;
  } else {
    return;
  }

  // What a hook has changed since the list was made is newer than the list.
  std::vector<std::uint32_t> stale_running;
  std::vector<std::uint32_t> stale_waiting;
  std::vector<std::uint32_t> live;
  in_stretches(
      terms.keeps_jobs ? listed_ : std::vector<slurm::QueuedJob>(), [&](std::span<const slurm::QueuedJob> some) {
        const std::lock_guard guard(mutex_);
        for (const slurm::QueuedJob& job : some) {
          live.push_back(job.id);
          const JobHolds::Job* known = jobs_.find(job.id);
          const bool runs = job.state == TG_RUNNING;
          if (known == nullptr || known->is_stale || known->stamp != job.stamp || known->start.has_value() != runs) {
            (runs ? stale_running : stale_waiting).push_back(job.id);
          } else if (known->change <= listed_at) {
            jobs_.set_tasks(job.id, job.tasks);
          }
        }
      });
  std::ranges::sort(live);
  std::erase_if(set_priorities_, [&](const auto& it) { return !std::ranges::binary_search(live, it.first); });
  std::vector<std::uint32_t> gone = known_ids();
  std::erase_if(gone, [&](std::uint32_t id) { return std::ranges::binary_search(live, id); });
  in_stretches(gone, [&](std::span<const std::uint32_t> some) {
    const std::lock_guard guard(mutex_);
    for (const std::uint32_t id : some) {
      if (const JobHolds::Job* known = jobs_.find(id); known != nullptr && known->change <= listed_at) {
        jobs_.remove(id, current_instant());
      }
    }
  });
  next_sweep_ =
      Clock::now() + std::clamp<Clock::duration>((Clock::now() - began) * kPauseFactor, kShortestPause, kLongestPause);

  price_stale_jobs(terms, stale_running);
  if (!is_ready_.exchange(terms.keeps_jobs)) {
    slurm::plugin.wake_scheduler();
  }
  if (stale_waiting.size() > kPricedInStep) {
    stale_waiting.resize(kPricedInStep);
    wants_sweep_ = true;
    next_sweep_ = Clock::now();
  }
  price_stale_jobs(terms, stale_waiting);
  has_news_ = true;
  // Only now, since the hooks take the jobs before `next_id_` to be counted.
  if (const std::lock_guard guard(mutex_); !listed_.empty()) {
    next_id_ = std::max(ids_have_wrapped ? 0 : next_id_, listed_.back().id + 1);
  }
}

void BudgetKeeper::hold_or_release(const Terms& terms) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> components;
  for (const slurm::QueuedJob& job : listed_) {
    if (job.het_id != 0) {
      components[job.het_id].push_back(job.id);
    }
  }
  // Each with its reason, or none to release it.
  std::vector<std::pair<slurm::QueuedJob*, std::string>> changes;
  const Instant now = current_instant();
  in_stretches(listed_, [&](std::span<const slurm::QueuedJob> some) {
    const std::lock_guard guard(mutex_);
    for (const slurm::QueuedJob& job : some) {
      JobHolds::Job* known = jobs_.find(job.id);
      const bool is_enforced = terms.makes_wait && has_gate_ && published_;
      if ((job.state != TG_PENDING && job.state != TG_WAITS_FOR_FUNDS) ||
          (is_enforced && (known == nullptr || known->is_stale))) {
        continue;
      }
      const auto ids = job.het_id != 0 ? std::span<const std::uint32_t>(components[job.het_id]) : std::span(&job.id, 1);
      const auto shortfall = is_enforced ? shortfall_if_known(jobs_, ids, now) : std::nullopt;
      std::string reason = shortfall ? shortfall->brief() : "";
      const std::size_t hash = std::hash<std::string>()(reason);
      const bool differs = shortfall && std::exchange(known->shown_hash, hash) != hash;
      if (differs || shortfall.has_value() != (job.state == TG_WAITS_FOR_FUNDS)) {
        changes.emplace_back(&listed_[&job - listed_.data()], std::move(reason));
      }
    }
  });
  in_stretches(changes, [&](auto some) {
    const slurm::JobLock lock(slurm::JobLock::Kind::write);
    for (const auto& [listed, reason] : some) {
      tg_record* job = lock ? slurm::plugin.find_job(listed->id) : nullptr;
      const tg_job_state state = job != nullptr ? slurm::plugin.describe_queued(job).state : TG_ENDED;
      if (state == TG_WAITS_FOR_FUNDS && reason.empty()) {
        const auto set = set_priorities_.extract(listed->id);
        slurm::plugin.end_wait_for_funds(job, set ? set.mapped() : 0);
      } else if ((state == TG_PENDING || state == TG_WAITS_FOR_FUNDS) && !reason.empty()) {
        if (const std::uint32_t set = slurm::plugin.wait_for_funds(job, reason.c_str()); set != 0) {
          set_priorities_[listed->id] = set;
        }
      }
      listed->state = job != nullptr ? slurm::plugin.describe_queued(job).state : TG_ENDED;
    }
  });
  if (std::ranges::any_of(changes, [](const auto& change) { return change.second.empty(); })) {
    slurm::plugin.wake_scheduler();
  }
}

void BudgetKeeper::write_metrics(const Terms& terms) {
  struct Row {
    std::string account;
    std::string unit;
    std::array<Fraction, 4> amounts;
  };
  std::vector<Row> rows;
  const Instant now = current_instant();
  for (const auto& [name, line] : published_->accounts) {
    const std::lock_guard guard(mutex_);
    Budgets::Account& account = jobs_.budgets.account(name);
    for (const std::string& unit : account.book->has_funds() ? account.book->units() : Names()) {
      const Balance& it = Budgets::balance(account, unit, now, terms.refuses);
      rows.push_back({name, unit, {it.granted, it.balance(), it.held, it.available()}});
    }
  }
  PrometheusWriter out("tollgate_budget_");
  constexpr std::array<std::pair<const char*, const char*>, 4> kFamilies{
      {{"granted", "What the grants that are valid now amount to."},
       {"balance", "What is left of them."},
       {"held", "What jobs hold of that."},
       {"available", "The balance plus any overdraft, less holds."}}};
  for (std::size_t index = 0; index < kFamilies.size(); ++index) {
    out.family(kFamilies.at(index).first, "gauge", kFamilies.at(index).second);
    std::ranges::for_each(rows, [&](const Row& row) {
      out.sample(row.amounts.at(index).decimal(), {{"account", row.account}, {"unit", row.unit}});
    });
  }
  const std::size_t hash = std::hash<std::string>()(out.text);
  if (hash != written_metrics_ && !replace_file(folder_.budget_metrics(), out.text, std::filesystem::perms{0640})) {
    written_metrics_ = hash;
  }
}

void BudgetKeeper::step() {
  const auto now = terms();
  if (!slurm::in_charge() || !now->policy) {
    is_ready_ = false;
    swept_terms_.reset();
    const std::lock_guard guard(mutex_);
    first_put_off_.reset();
    return;
  }
  const bool has_budgets = now->policy->budgets() != nullptr;
  const Card* card = has_budgets ? now->policy->billing->card_at(current_instant()) : nullptr;
  const bool has_new_terms = now != swept_terms_ || card != swept_card_;
  if (has_new_terms) {
    in_stretches(known_ids(), [&](std::span<const std::uint32_t> some) {
      const std::lock_guard guard(mutex_);
      std::ranges::for_each(some, [&](std::uint32_t id) { jobs_.mark_stale(id); });
    });
    std::error_code ignored;
    std::filesystem::remove(has_budgets ? "" : folder_.budget_metrics(), ignored);
    written_metrics_ = 0;
  }
  if (has_budgets) {
    read_balances();
  }
  {
    const std::lock_guard guard(mutex_);
    jobs_.drop_unsettled(current_instant());
  }
  has_balances_ = !has_budgets || reader_.has_read();
  problems_.set(std::make_shared<const Names>(has_budgets ? reader_.problems() : Names()));

  const bool is_due = (wants_sweep_ || slurm::plugin.last_job_change() >= swept_at_) && Clock::now() >= next_sweep_;
  // With no budgets there is one sweep, which releases any job that still waits for funds.
  if (has_new_terms || (now->keeps_jobs && is_due)) {
    sweep(*now);
    swept_terms_ = now;
    swept_card_ = card;
  }
  const Instant time = current_instant();
  if (has_new_terms || (has_budgets && (has_news_ || time != decided_at_) && Clock::now() >= next_decision_)) {
    const auto began = Clock::now();
    has_news_ = false;
    decided_at_ = time;
    hold_or_release(*now);
    next_decision_ = Clock::now() + std::min<Clock::duration>((Clock::now() - began) * kPauseFactor, kLongestPause / 2);
  }
  if (has_budgets && reader_.has_read() && Clock::now() >= next_metrics_) {
    const auto began = Clock::now();
    write_metrics(*now);
    next_metrics_ = Clock::now() + kMetricsInterval + ((Clock::now() - began) * 5 * kPauseFactor);
  }
}

}  // namespace tollgate
