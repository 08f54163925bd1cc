#include "acct/ledger/identity.h"

#include <algorithm>
#include <tuple>

#include "core/text.h"

namespace tollgate::acct {
namespace {

/// A spreadsheet may drop a time's seconds.
constexpr std::chrono::seconds kTimePrecision{60};
using ZoneSteps = std::chrono::duration<std::int64_t, std::ratio<900>>;
/// A job that has ended can be requeued until Slurm forgets it.
constexpr std::chrono::hours kRequeuedWithin{1};
constexpr std::chrono::days kLongestWait{30};

/// Slurm adds the energy after a job has ended, and its database lacks the GRES that it does not track.
bool holds_the_same(const std::string& one, const std::string& other) {
  const bool both_have_gres = one.find("gres/") != std::string::npos && other.find("gres/") != std::string::npos;
  const auto compared = [&](const std::string& tres) {
    Names items = split(tres, ',');
    std::erase_if(items, [&](const std::string& item) {
      return item.starts_with("energy=") || (!both_have_gres && item.starts_with("gres/"));
    });
    return items;
  };
  return one == other || compared(one) == compared(other);
}

bool are_alike(const FinishedRun& one, const FinishedRun& other) {
  return one.elapsed == other.elapsed && holds_the_same(one.tres, other.tres);
}

bool overlap(const FinishedRun& one, const FinishedRun& other) {
  return std::min(one.end, other.end) - std::max(one.start, other.start) > kTimePrecision;
}

bool is_on_the_minute(Instant time) { return time == std::chrono::floor<std::chrono::minutes>(time); }

bool may_lack_seconds(const FinishedRun& run) { return run.local_times && is_on_the_minute(run.start); }

/// Whether `cut` may be a run that began `dropped` later. One run in 60 does begin on the minute, and the job's next
/// run may follow within that minute.
bool may_have_dropped(const FinishedRun& cut, std::chrono::seconds dropped) {
  // With no End column the end is worked out from Elapsed, so its seconds alone prove nothing.
  const bool has_next_run = cut.state == "RESIZING" || cut.state == "REQUEUED";
  const bool has_seconds =
      (cut.submit && !is_on_the_minute(*cut.submit)) || (has_next_run && !is_on_the_minute(cut.end));
  return dropped.count() >= 0 && dropped < kTimePrecision && !(has_seconds && cut.end <= cut.start + dropped);
}

/// Whether they would be the same if `one` were `shift` earlier, given that a spreadsheet may have dropped seconds.
bool match_to_the_minute(const FinishedRun& one, const FinishedRun& other, std::chrono::seconds shift) {
  if (one.state != other.state) {
    return false;
  }
  const std::chrono::seconds later = one.start - shift - other.start;
  if (may_lack_seconds(one) == may_lack_seconds(other)) {
    return later.count() == 0 && one.elapsed == other.elapsed;
  }
  return abs(one.elapsed - other.elapsed) < kTimePrecision &&
         (may_lack_seconds(one) ? may_have_dropped(one, -later) : may_have_dropped(other, later));
}

bool is_plainly_same(const FinishedRun& one, const FinishedRun& other) {
  const bool has_same_submit = one.submit && one.submit == other.submit;
  // `sacct --truncate` moves a run's start up to that of the period asked for.
  return one.start == other.start || (has_same_submit && one.end == other.end && one.state == other.state) ||
         (!one.started && !other.started && (has_same_submit || abs(one.end - other.end) < kTimePrecision)) ||
         ((one.other_start == other.start || other.other_start == one.start) && one.elapsed == other.elapsed) ||
         match_to_the_minute(one, other, {});
}

std::chrono::seconds nearest_offset(std::chrono::seconds shift) { return std::chrono::round<ZoneSteps>(shift); }

bool may_differ_by_zone(const FinishedRun& one, const FinishedRun& other) {
  const std::chrono::seconds offset = nearest_offset(one.start - other.start);
  const std::chrono::seconds of_submit = one.submit && other.submit ? *one.submit - *other.submit : offset;
  return (one.local_times || other.local_times) && offset.count() != 0 && abs(offset) <= kWidestZoneOffset &&
         match_to_the_minute(one, other, offset) && nearest_offset(of_submit).count() != 0 &&
         abs(of_submit - nearest_offset(of_submit)) < kTimePrecision;
}

}  // namespace

std::optional<SameRun> find_same_run(const FinishedRun& run, std::span<const Entry> near, std::int64_t read_alike) {
  const auto first = [&](const auto& test) -> const Entry* {
    const auto found = std::ranges::find_if(near, [&](const Entry& entry) {
      const std::string& cluster = entry.run.cluster;
      const bool is_anothers =
          entry.run.user != run.user && !entry.run.user.empty() && !run.user.empty() && entry.run.start != run.start;
      return (cluster == run.cluster || cluster.empty() || run.cluster.empty()) && !is_anothers && test(entry);
    });
    return found == near.end() ? nullptr : &*found;
  };
  if (const Entry* same = first([&](const Entry& entry) { return is_plainly_same(entry.run, run); })) {
    // Requeueing a job that has ended moves its end in Slurm's records.
    const bool was_requeued_later = run.state == "REQUEUED" && run.end >= same->run.end;
    // sacct counts the wait for nodes that never booted as a run.
    const bool never_booted = !same->run.started && same->run.start < same->run.end;
    return SameRun{.entry = same, .differs = !are_alike(same->run, run) && !was_requeued_later && !never_booted};
  }
  // The runs of a scrontab entry are alike, and whole hours apart.
  const bool repeats = std::ranges::count_if(near, [&](const Entry& it) { return are_alike(it.run, run); }) > 1;
  if (const Entry* shifted = first([&](const Entry& entry) {
        const bool has_same_zone = entry.number > read_alike && entry.run.local_times == run.local_times;
        return may_differ_by_zone(entry.run, run) && (overlap(entry.run, run) || !(repeats || has_same_zone));
      })) {
    return SameRun{.entry = shifted, .shift = nearest_offset(shifted->run.start - run.start)};
  }
  // No job runs twice at once.
  const Entry* overlapping = first([&](const Entry& entry) { return overlap(entry.run, run); });
  return overlapping == nullptr ? std::nullopt : std::optional(SameRun{.entry = overlapping, .differs = true});
}

std::vector<std::vector<Entry>> group_into_jobs(std::vector<Entry> runs) {
  const auto id_of = [](const Entry& entry) {
    const std::string_view job = entry.run.job;
    return std::tuple(std::string_view(entry.run.cluster), job.substr(0, job.find_first_of("_+")));
  };
  std::ranges::sort(runs, {}, [&](const Entry& entry) { return std::tuple(id_of(entry), entry.run.start); });
  std::vector<std::vector<Entry>> jobs;
  Instant last_end;
  for (Entry& entry : runs) {
    const FinishedRun& run = entry.run;
    const FinishedRun* earlier =
        jobs.empty() || id_of(jobs.back().back()) != id_of(entry) ? nullptr : &jobs.back().back().run;
    bool goes_on = earlier != nullptr && earlier->user == run.user;
    if (goes_on && run.submit && earlier->submit) {
      const bool has_to_go_on = earlier->state == "REQUEUED" || earlier->state == "RESIZING";
      goes_on = *run.submit <= last_end + (has_to_go_on ? kLongestWait : kRequeuedWithin);
    } else if (goes_on) {
      goes_on = earlier->account == run.account && run.start <= last_end + kLongestWait;
    }
    last_end = goes_on ? std::max(last_end, run.end) : run.end;
    (goes_on ? jobs.back() : jobs.emplace_back()).push_back(std::move(entry));
  }
  return jobs;
}

}  // namespace tollgate::acct
