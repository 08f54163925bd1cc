#include "job_submit/budgets/waiting_jobs.h"

#include <map>

#include "job_submit/budgets/pacing.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

struct Change {
  enum class Kind : std::uint8_t { none, park, show_reason, release };

  Kind kind = Kind::none;
  std::string cause = {};
  std::uint32_t id = 0;
  std::uint64_t revision = 0;
};

/// The jobs that may start or are parked.
struct Candidates {
  std::vector<std::uint32_t> ids;
  /// By the id of each heterogeneous job.
  std::map<std::uint32_t, std::vector<std::uint32_t>> components;
  std::set<std::string> accounts;
};

Candidates candidates_in(const QueueMirror& queue) {
  Candidates found;
  std::set<const Budgets::Line*> lines;
  for (const auto& [id, job] : queue.jobs()) {
    if (job.state == TG_PENDING || job.parked != Parked::no) {
      found.ids.push_back(id);
      lines.insert(job.claim.line);
    }
    if (job.het_id != 0) {
      found.components[job.het_id].push_back(id);
    }
  }
  for (auto& [het_id, ids] : found.components) {
    std::ranges::sort(ids);
  }
  lines.erase(nullptr);
  for (const Budgets::Line* line : lines) {
    found.accounts.insert(line->front()->name);
  }
  return found;
}

/// Empty if they fit. One account's overflow must not hold up the jobs of the others.
std::string lack_of_funds(Books& books, std::span<const std::uint32_t> ids, bool is_parked, Instant now) {
  try {
    auto shortfall = books.queue.shortfall(ids, {}, now);
    if (!shortfall && books.allowances.note_waiting(ids, is_parked, now)) {
      shortfall = Shortfall{.awaits_allowance = true};
    }
    return shortfall ? shortfall->without_amounts() : "";
  } catch (const ArithmeticError&) {
    return "the balance is too large to work out";
  }
}

Change change_for(const MirroredJob& job, std::span<const std::uint32_t> whole, Books& books, const KeeperTerms& terms,
                  bool has_holds) {
  using Kind = Change::Kind;
  Change as_it_is{job.has_lost_reason ? Kind::show_reason : Kind::none};
  if (job.parked != Parked::no && job.state != TG_HELD) {
    return {Kind::release};
  }
  if (job.parked == Parked::by_gate) {
    return as_it_is;
  }
  const auto is_priced = [&](std::uint32_t id) { return books.queue.is_priced(id, terms.number) != false; };
  if (terms.makes_wait && !(has_holds && std::ranges::all_of(whole, is_priced))) {
    return as_it_is;
  }
  std::string cause = terms.makes_wait ? lack_of_funds(books, whole, job.parked != Parked::no, current_instant()) : "";
  if (cause.empty()) {
    return {job.parked == Parked::no ? Kind::none : Kind::release};
  }
  if (job.parked == Parked::no || job.cause != std::hash<std::string>()(cause)) {
    return {Kind::park, std::move(cause)};
  }
  return as_it_is;
}

void apply(const Change& change, tg_record& job) {
  const tg_queued_job queued = slurm::plugin.describe_queued(&job);
  const Parked parked = parking_of(queued);
  const bool is_parked = parked != Parked::no && queued.state == TG_HELD;
  const bool was_stopped = is_parked && parked == Parked::by_gate;
  if (change.kind == Change::Kind::release && parked != Parked::no && !was_stopped) {
    unpark(job);
  } else if (change.kind == Change::Kind::park && (is_parked || queued.state == TG_PENDING) && !was_stopped) {
    park(job, Parked::for_funds, change.cause);
  } else if (change.kind == Change::Kind::show_reason && is_parked) {
    park(job, parked, std::string(cause_of_parking(queued)));
  }
}

void apply_all(BudgetKeeper& keeper, std::span<const Change> changes) {
  const slurm::JobLock lock(slurm::JobLock::Kind::write);
  for (const Change& change : changes) {
    tg_record* job = lock ? slurm::plugin.find_job(change.id) : nullptr;
    if (job == nullptr || slurm::plugin.describe_queued(job).state == TG_ENDED) {
      continue;
    }
    const tg_queued_job before = slurm::plugin.describe_queued(job);
    if (keeper.books->queue.see(before, current_instant()).revision == change.revision) {
      apply(change, *job);
      const tg_queued_job after = slurm::plugin.describe_queued(job);
      keeper.books->queue.see(after, current_instant());
    }
  }
}

}  // namespace

void park_or_release(BudgetKeeper& keeper, const KeeperTerms& terms) {
  const Candidates candidates = candidates_in(keeper.books->queue);
  if (terms.makes_wait) {
    std::ranges::for_each(candidates.accounts, [&](const std::string& account) { keeper.learn_line(account); });
  }
  keeper.books->allowances.begin_review();
  std::vector<Change> changes;
  std::uint64_t waiting = 0;
  in_stretches(candidates.ids, [&](std::span<const std::uint32_t> some) {
    const auto books = keeper.books.lock();
    for (const std::uint32_t& id : some) {
      const MirroredJob* job = books->queue.find(id);
      if (job == nullptr || (job->state != TG_PENDING && job->parked == Parked::no)) {
        continue;
      }
      const auto parts = candidates.components.find(job->het_id);
      const auto whole = parts != candidates.components.end() ? std::span(parts->second) : std::span(&id, 1);
      Change change = change_for(*job, whole, *books, terms, keeper.has_holds);
      if (change.kind == Change::Kind::park ||
          (job->parked == Parked::for_funds && change.kind != Change::Kind::release)) {
        waiting += job->tasks;
      }
      if (change.kind != Change::Kind::none) {
        change.id = id;
        change.revision = job->revision;
        changes.push_back(std::move(change));
      }
    }
  });
  keeper.books->allowances.end_review();
  std::ranges::sort(changes, {}, &Change::id);
  in_stretches(changes, [&](std::span<const Change> some) { apply_all(keeper, some); });
  keeper.waiting_for_funds = waiting;
  if (std::ranges::count(changes, Change::Kind::release, &Change::kind) > 0) {
    slurm::plugin.wake_scheduler();
  }
}

}  // namespace tollgate
