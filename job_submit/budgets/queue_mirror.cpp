#include "job_submit/budgets/queue_mirror.h"

#include <algorithm>

namespace tollgate {
namespace {

using Holds = MirroredJob::Holds;

Hold hold_of(const MirroredJob& job) {
  switch (job.holds) {
    case Holds::nothing:
      return {};
    case Holds::while_queued:
      return {job.claim, std::nullopt, job.tasks};
    case Holds::to_preempt:
    case Holds::for_run:
      return {job.claim, job.hold_start, 1};
  }
  return {};
}

std::uint32_t small(std::int64_t count) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(count, 0, INT32_MAX));
}

std::uint32_t bit_of(std::string_view partition) { return 1U << (std::hash<std::string_view>()(partition) % 32); }

/// Adds holds for as long as it lives.
class TrialHolds {
 public:
  TrialHolds() = default;
  TrialHolds(const TrialHolds&) = delete;
  TrialHolds& operator=(const TrialHolds&) = delete;
  ~TrialHolds() {
    for (const auto& [hold, sign] : added_) {
      AccountFunds::add(hold, -sign);
    }
  }

  void add(const Hold& hold, int sign) {
    AccountFunds::add(hold, sign);
    added_.emplace_back(hold, sign);
  }

  void lift_those_to_preempt(const std::vector<const MirroredJob*>& jobs) {
    for (const MirroredJob* job : jobs) {
      if (job->holds == Holds::to_preempt) {
        add(hold_of(*job), -1);
      }
    }
  }

 private:
  std::vector<std::pair<Hold, int>> added_;
};

}  // namespace

MirroredJob* QueueMirror::find(std::uint32_t id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

void QueueMirror::count(const MirroredJob& job, int sign) {
  if (!job.claim.costs) {
    return;
  }
  UserQueue& queue = owners_[job.uid].queue;
  JobCounts& counts = job.holds == Holds::for_run ? queue.running : queue.pending;
  const std::int64_t tasks = std::int64_t{sign} * job.tasks;
  counts = {counts.jobs + tasks, counts.cpus + (tasks * job.cpus), counts.gpus + (tasks * job.gpus)};
  AccountFunds::add(hold_of(job), sign);
}

void QueueMirror::choose_waiting_hold(MirroredJob& job, Instant now) const {
  if (job.is_preempting) {
    job.holds = Holds::to_preempt;
    job.hold_start = now;
  } else {
    job.holds = holds_queued ? Holds::while_queued : Holds::nothing;
  }
}

void QueueMirror::touch(MirroredJob& job) {
  job.revision = ++revisions_;
  job.priced_under = 0;
  job.cleared_partitions = 0;
}

/// The job is left with no claim.
void QueueMirror::end_run(std::uint32_t id, MirroredJob& job, Instant now) {
  count(job, -1);
  if (job.holds == Holds::for_run) {
    funds_.await_charge(id, hold_of(job), now);
  }
  job.claim = {};
  job.holds = Holds::nothing;
  touch(job);
}

MirroredJob& QueueMirror::see(const tg_queued_job& record, Instant now) {
  const auto [entry, is_new] = jobs_.try_emplace(record.id);
  MirroredJob& job = entry->second;
  // After a resize the old hold stands for the job until it is priced again.
  if (job.holds == Holds::for_run && record.state != TG_RUNNING) {
    end_run(record.id, job, now);
  }
  if (is_new || job.stamp != record.stamp || job.run != record.run || job.time_limit != record.time_limit) {
    touch(job);
  }
  if (job.tasks != record.tasks) {
    count(job, -1);
    job.tasks = record.tasks;
    count(job, 1);
  }
  job.run = record.run;
  job.stamp = record.stamp;
  job.het_id = record.het_id;
  job.time_limit = record.time_limit;
  if (record.state == TG_RUNNING && (is_new || job.state != TG_RUNNING)) {
    running_.insert(record.id);
  }
  job.state = record.state;
  job.parked = parking_of(record);
  job.has_lost_reason = job.parked != Parked::no && has_lost_reason(record);
  job.cause = job.parked != Parked::no ? std::hash<std::string_view>()(cause_of_parking(record)) : 0;
  job.listed_in = sweep_;
  // Without the gate, a job that has started keeps what it had set aside until it is priced.
  if (record.state != TG_RUNNING) {
    set_preempting(job, record.is_preempting, now);
  }
  return job;
}

void QueueMirror::end_sweep(Instant now) {
  for (auto entry = jobs_.begin(); entry != jobs_.end();) {
    if (entry->second.listed_in == sweep_) {
      ++entry;
    } else {
      end_run(entry->first, entry->second, now);
      entry = jobs_.erase(entry);
    }
  }
}

void QueueMirror::clear() {
  for (const auto& [id, job] : jobs_) {
    count(job, -1);
  }
  jobs_.clear();
  running_.clear();
  forget_unnamed(unnamed_.size());
}

void QueueMirror::set_claim(MirroredJob& job, Claim claim, std::uint32_t terms, Instant now) {
  count(job, -1);
  job.priced_under = terms;
  job.cleared_partitions = 0;
  job.covers_until = claim.covers_until;
  job.uid = claim.uid;
  job.cpus = small(claim.cpus);
  job.gpus = small(claim.gpus);
  const bool goes_on = claim.start && job.holds == Holds::for_run;
  const Budgets::Line* line_at_start = job.claim.line;
  if (claim.start) {
    job.holds = Holds::for_run;
    job.hold_start = *claim.start;
  } else {
    choose_waiting_hold(job, now);
  }
  job.claim = funds_.keep(std::move(claim));
  if (goes_on) {
    job.claim.line = line_at_start;
  }
  count(job, 1);
}

void QueueMirror::set_preempting(MirroredJob& job, bool is_preempting, Instant now) {
  if (job.is_preempting != is_preempting && job.holds != Holds::for_run) {
    count(job, -1);
    job.is_preempting = is_preempting;
    choose_waiting_hold(job, now);
    count(job, 1);
  }
}

void QueueMirror::start(const tg_queued_job& record, Claim claim, Instant now) {
  MirroredJob& job = jobs_[record.id];
  end_run(record.id, job, now);
  job = {
      .run = record.run, .het_id = record.het_id, .state = TG_RUNNING, .revision = job.revision, .listed_in = sweep_};
  running_.insert(record.id);
  set_claim(job, std::move(claim), 0, now);
}

void QueueMirror::settle(const FinishedRun& run) {
  if (run.state == "RESIZING") {
    return;
  }
  const auto id = static_cast<std::uint32_t>(run.raw_id);
  if (MirroredJob* job = find(id); job != nullptr && job->holds == Holds::for_run && hold_of(*job).is_for(run)) {
    end_run(id, *job, run.end);
  }
  funds_.settle(run);
}

void QueueMirror::add_unnamed(Claim claim, std::uint32_t tasks, Instant now) {
  set_claim(unnamed_.emplace_back(MirroredJob{.tasks = tasks}), std::move(claim), 0, now);
}

void QueueMirror::forget_unnamed(std::size_t how_many) {
  const auto end = unnamed_.begin() + static_cast<std::ptrdiff_t>(std::min(how_many, unnamed_.size()));
  std::for_each(unnamed_.begin(), end, [&](const MirroredJob& job) { count(job, -1); });
  unnamed_.erase(unnamed_.begin(), end);
}

bool QueueMirror::is_cleared(std::uint32_t id, std::string_view partition) {
  const MirroredJob* job = find(id);
  return job != nullptr && (job->cleared_partitions & bit_of(partition)) != 0;
}

void QueueMirror::note_cleared(std::uint32_t id, std::string_view partition) {
  if (MirroredJob* job = find(id)) {
    job->cleared_partitions |= bit_of(partition);
  }
}

std::vector<std::uint32_t> QueueMirror::runs_to_price(std::uint32_t terms, Instant now) {
  std::vector<std::uint32_t> ids;
  std::erase_if(running_, [&](std::uint32_t id) {
    const MirroredJob* job = find(id);
    const bool runs = job != nullptr && job->state == TG_RUNNING;
    if (runs && (job->priced_under != terms || job->covers_until <= now)) {
      ids.push_back(id);
    }
    return !runs;
  });
  return ids;
}

std::optional<bool> QueueMirror::is_priced(std::uint32_t id, std::uint32_t terms) {
  const MirroredJob* job = find(id);
  return job != nullptr ? std::optional(job->priced_under == terms) : std::nullopt;
}

std::vector<const MirroredJob*> QueueMirror::claimants(std::span<const std::uint32_t> ids) {
  std::vector<const MirroredJob*> found;
  for (const std::uint32_t id : ids) {
    if (const MirroredJob* job = find(id); job != nullptr && job->claim.costs && job->holds != Holds::for_run) {
      found.push_back(job);
    }
  }
  return found;
}

bool QueueMirror::draws_on_funds(std::span<const std::uint32_t> ids, Instant now) {
  for (const MirroredJob* job : claimants(ids)) {
    const auto& [user, line, costs] = job->claim;
    for (const TaskCost& cost : *costs) {
      if (cost.most != Fraction(0) && funds_.funds(line->front()->name, *user, cost.partition, cost.unit, now, false)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<Shortfall> QueueMirror::shortfall(std::span<const std::uint32_t> ids, std::string_view partition,
                                                Instant now) {
  const std::vector<const MirroredJob*> components = claimants(ids);
  TrialHolds trial;
  trial.lift_those_to_preempt(components);
  for (const MirroredJob* job : components) {
    if (auto found = funds_.shortfall(job->claim, 1, components.size() == 1 ? partition : "", now, false)) {
      return found;
    }
    if (job != components.back()) {
      trial.add({job->claim, now, 1}, 1);
    }
  }
  return std::nullopt;
}

bool QueueMirror::allows(std::span<const std::uint32_t> ids, const PotAmounts& needs, Instant now) {
  TrialHolds trial;
  trial.lift_those_to_preempt(claimants(ids));
  return funds_.allows(needs, now);
}

UserQueue QueueMirror::queue_of(std::uint32_t uid, Instant now) {
  OwnerCounts& owner = owners_[uid];
  std::erase_if(owner.submissions,
                [&](const auto& second) { return abs(now - second.first) >= std::chrono::minutes(1); });
  UserQueue queue = owner.queue;
  for (const auto& [second, submissions] : owner.submissions) {
    queue.submitted_last_minute += submissions;
  }
  return queue;
}

void QueueMirror::count_submission(std::uint32_t uid, Instant now) {
  std::ignore = queue_of(uid, now);
  auto& submissions = owners_[uid].submissions;
  if (submissions.empty() || submissions.back().first != now) {
    submissions.emplace_back(now, 0);
  }
  ++submissions.back().second;
}

}  // namespace tollgate
