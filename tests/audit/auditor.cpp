#include "audit/auditor.h"

#include <algorithm>
#include <utility>

namespace audit {
namespace {

constexpr Number kMinute = 60;
constexpr Number kMostStateBytes = 20'000'000;
constexpr Number kBytesForRun = 1'000;

std::string text(Number number) { return std::to_string(number); }

std::string describe(const Run& run) {
  return run.state + " after " + text(run.end - run.start) + " s on " + text(run.cpus) + " CPUs, with a limit of " +
         text(run.time_limit) + " s that was lowered after " + text(run.used_when_lowered) + " s";
}

bool has_ended_by(const Run& run, Number time) { return !run.state.empty() && run.end <= time; }

}  // namespace

void Auditor::report(int guarantee, Number job, const std::string& what) {
  breaches_.push_back(text(guarantee) + ": " + (job != 0 ? "job " + text(job) + " " : "") + what);
}

std::vector<std::string> Auditor::line_of(std::string account) const {
  std::vector<std::string> line{account};
  while (site_.parents.contains(account)) {
    account = site_.parents.at(account);
    line.push_back(account);
  }
  return line;
}

Number Auditor::rate_of(const Run& run) const { return run.partition == site_.free_partition ? 0 : run.cpus; }

Number Auditor::charge_of(const Run& run) const {
  const Number elapsed = run.end - run.start;
  const Number grace = kMinute + site_.kill_wait;
  const Number limit = std::max({run.time_limit, kMinute, run.used_when_lowered});
  if (run.state == "TIMEOUT") {
    return rate_of(run) * (elapsed - std::clamp<Number>(elapsed - limit, 0, grace));
  }
  const Number allowed = std::max(std::max(run.time_limit, kMinute) + site_.over_time, run.used_when_lowered);
  return rate_of(run) * (elapsed <= allowed + grace ? std::min(elapsed, allowed) : elapsed);
}

/// The least that it may have held at that time, since only its last limit is known.
Number Auditor::hold_of(const Run& run, Number at) const {
  const Number used = std::min(at - run.start, run.used_when_lowered);
  return rate_of(run) * std::max(std::max(run.time_limit, kMinute) + site_.over_time, used);
}

std::optional<Number> Auditor::available(const Snapshot& seen, const std::string& account, Number at) const {
  std::optional<Number> left;
  for (const Grant& grant : seen.grants) {
    if (grant.account == account && grant.at <= at) {
      left = left.value_or(0) + grant.amount;
    }
  }
  if (!left) {
    return std::nullopt;
  }
  for (const Run& run : seen.runs) {
    if (run.start > at || (run.account != account && std::ranges::count(line_of(run.account), account) == 0)) {
      continue;
    }
    *left -= has_ended_by(run, at) ? charge_of(run) : hold_of(run, at);
  }
  return left;
}

void Auditor::audit_start(const Snapshot& seen, const Run& run) {
  if (run.time_limit > site_.most_time) {
    report(1, run.job, "has a limit of " + text(run.time_limit) + " s");
  }
  if (run.cpus > site_.most_cpus && !run.is_reserved) {
    report(2, run.job, "has " + text(run.cpus) + " CPUs outside a reservation");
  }
  if (run.max_cost && hold_of(run, run.start) > *run.max_cost) {
    report(2, run.job, "may cost " + text(hold_of(run, run.start)) + ", over its --max-cost");
  }
  for (const std::string& account : line_of(run.account)) {
    const std::optional<Number> left = available(seen, account, run.start);
    if (left && run.is_unpriced) {
      report(4, run.job, "has no price, and draws on " + account);
    } else if (left && *left < 0 && rate_of(run) > 0) {
      report(2, run.job, "started with " + account + " " + text(-*left) + " short");
    }
  }
}

void Auditor::audit_charges(const Snapshot& seen) {
  std::map<std::pair<Number, Number>, Number> unexplained;
  for (const Charge& charge : seen.charges) {
    unexplained[{charge.job, charge.start}] += charge.amount;
  }
  for (const Run& run : seen.runs) {
    if (run.state.empty() || run.is_unpriced) {
      continue;
    }
    const auto paid = unexplained.extract({run.job, run.start});
    if (!paid) {
      report(3, run.job, "is not in the ledger");
    } else if (paid.mapped() != charge_of(run)) {
      report(3, run.job,
             "paid " + text(paid.mapped()) + " for what costs " + text(charge_of(run)) + ": " + describe(run));
    } else if (run.max_cost && paid.mapped() > *run.max_cost) {
      report(3, run.job, "paid " + text(paid.mapped()) + ", over its --max-cost");
    }
  }
  for (const auto& [run, amount] : unexplained) {
    if (amount != 0) {
      report(3, run.first, "paid " + text(amount) + " for no run");
    }
  }
}

void Auditor::audit_holds(const Snapshot& seen) {
  for (const auto& [account, held] : seen.held) {
    Number least = 0;
    for (const Run& run : seen.runs) {
      if (run.state.empty() && std::ranges::count(line_of(run.account), account) > 0) {
        least += hold_of(run, seen.now);
      }
    }
    if (held < least) {
      report(3, 0, account + " holds " + text(held) + " for runs that need " + text(least));
    }
  }
}

void Auditor::audit_waiting(const Snapshot& seen, const WaitingJob& job) {
  using Held = WaitingJob::Held;
  if (job.asked_time && job.time_limit != job.asked_time) {
    report(1, job.job, "has lost its time limit of " + text(*job.asked_time) + " s");
  }
  if (job.held == Held::by_nobody) {
    report(5, job.job, "is held, and nobody will release it");
  }
  if (job.held == Held::for_funds && job.has_preempted && !job.has_changed_since) {
    report(2, job.job, "has preempted others, and has no funds");
  }
  if (job.held != Held::for_funds || !seen.is_settled || !job.most_cost) {
    return;
  }
  // Holds may be larger than the auditor can tell: a run past its limit holds a little more, and so may a preemptor.
  const auto is_in_doubt = [&](const std::string& account) {
    const auto is_under = [&](const std::string& own) { return std::ranges::count(line_of(own), account) > 0; };
    return std::ranges::any_of(seen.runs,
                               [&](const Run& run) {
                                 return run.state.empty() && is_under(run.account) &&
                                        seen.now - run.start >= run.time_limit + site_.over_time;
                               }) ||
           std::ranges::any_of(seen.waiting,
                               [&](const WaitingJob& it) { return it.has_preempted && is_under(it.account); });
  };
  const bool fits = std::ranges::all_of(line_of(job.account), [&](const std::string& account) {
    const std::optional<Number> left = available(seen, account, seen.now);
    return !left || (*left >= *job.most_cost && !is_in_doubt(account));
  });
  if (fits) {
    report(5, job.job, "waits for funds that it has");
  }
}

void Auditor::audit_disk(const Snapshot& seen) {
  if (seen.log_lines > seen.requests) {
    report(6, 0, "the log has " + text(seen.log_lines) + " lines for " + text(seen.requests) + " requests");
  }
  if (seen.state_bytes > kMostStateBytes + (kBytesForRun * std::ssize(seen.runs))) {
    report(6, 0, "the state folder has " + text(seen.state_bytes) + " bytes");
  }
}

std::vector<std::string> Auditor::audit(const Snapshot& seen) {
  for (const Run& run : seen.runs) {
    if (judged_.emplace(run.job, run.start).second) {
      audit_start(seen, run);
    }
  }
  for (const WaitingJob& job : seen.waiting) {
    audit_waiting(seen, job);
  }
  if (seen.is_settled) {
    audit_charges(seen);
    audit_holds(seen);
  }
  audit_disk(seen);
  return std::exchange(breaches_, {});
}

}  // namespace audit
