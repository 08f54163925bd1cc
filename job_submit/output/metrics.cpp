#include "job_submit/output/metrics.h"

#include <algorithm>
#include <numeric>

#include "state/prometheus.h"

namespace tollgate {

std::string_view name_of(Hook hook) {
  return std::array{"submit", "update", "start", "create"}.at(static_cast<std::size_t>(hook));
}

std::string_view name_of(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::refusal:
      return "refusal";
    case Finding::Kind::dropped_partition:
      return "dropped_partition";
    case Finding::Kind::warning:
      return "warning";
    case Finding::Kind::notice:
      return "notice";
    case Finding::Kind::audit:
      return "audit";
    case Finding::Kind::waived:
      return "waived";
    case Finding::Kind::forecast_miss:
      return "forecast_miss";
    case Finding::Kind::error:
      break;
  }
  return "error";
}

void Metrics::count_decision(Hook hook, bool accepted, std::chrono::nanoseconds took) {
  ++decisions_[static_cast<std::size_t>(hook)][accepted ? 1 : 0];
  nanoseconds_ += took.count();
  const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(took).count();
  ++buckets_[std::ranges::lower_bound(kBucketMicroseconds, microseconds) - kBucketMicroseconds.begin()];
}

void Metrics::count_start(bool accepted) { ++decisions_[static_cast<std::size_t>(Hook::start)][accepted ? 1 : 0]; }

void Metrics::count_findings(const std::vector<Finding>& findings) {
  const std::lock_guard guard(findings_mutex_);
  for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
    const auto same = [&](const Finding& other) { return other.kind == finding->kind && other.rule == finding->rule; };
    if (std::none_of(findings.begin(), finding, same)) {
      ++findings_[{finding->rule, finding->kind}];
    }
  }
}

StatusCounters Metrics::counters(std::uint64_t reload_failures) const {
  StatusCounters counters{.reload_failures = earlier_reload_failures_ + reload_failures,
                          .weight_repairs = weight_repairs,
                          .dropped_log_lines = dropped_log_lines,
                          .hook_nanoseconds = nanoseconds_,
                          .hook_buckets = {buckets_.begin(), buckets_.end()}};
  for (const Hook hook : {Hook::submit, Hook::update, Hook::start}) {
    const auto& [refused, accepted] = decisions_[static_cast<std::size_t>(hook)];
    if (hook != Hook::start || accepted + refused > 0) {
      counters.decisions[std::string(name_of(hook))] = {{"accept", accepted}, {"refuse", refused}};
    }
  }
  if (const auto calls = std::accumulate(buckets_.begin(), buckets_.end(), std::uint64_t{0}); calls > 0) {
    counters.mean_hook_microseconds = ((nanoseconds_ / calls) + 500) / 1000;
  }
  const auto findings = [&] {
    const std::lock_guard guard(findings_mutex_);
    return findings_;
  }();
  for (const auto& [key, count] : findings) {
    counters.rules[key.first][std::string(name_of(key.second))] = count;
  }
  return counters;
}

void Metrics::restore(StatusCounters counted) {
  for (const Hook hook : {Hook::submit, Hook::update, Hook::start}) {
    auto& [refused, accepted] = decisions_[static_cast<std::size_t>(hook)];
    refused += counted.decisions[std::string(name_of(hook))]["refuse"];
    accepted += counted.decisions[std::string(name_of(hook))]["accept"];
  }
  if (counted.hook_buckets.size() == buckets_.size()) {
    for (std::size_t index = 0; index < buckets_.size(); ++index) {
      buckets_[index] += counted.hook_buckets[index];
    }
    nanoseconds_ += counted.hook_nanoseconds;
  }
  earlier_reload_failures_ += counted.reload_failures;
  weight_repairs += counted.weight_repairs;
  dropped_log_lines += counted.dropped_log_lines;
  const std::lock_guard guard(findings_mutex_);
  for (const auto& [rule, kinds] : counted.rules) {
    for (int number = 0; number <= static_cast<int>(Finding::Kind::forecast_miss); ++number) {
      const auto kind = static_cast<Finding::Kind>(number);
      if (const auto count = kinds.find(std::string(name_of(kind))); count != kinds.end()) {
        findings_[{rule, kind}] += count->second;
      }
    }
  }
}

std::string Metrics::render(const Status& status) const {
  const StatusCounters& counted = *status.counters;
  PrometheusWriter out("tollgate_");
  const auto table = [&](const StatusCounters::Table& rows, std::string_view row_label, std::string_view column_label) {
    for (const auto& [row, columns] : rows) {
      for (const auto& [column, count] : columns) {
        out.sample(count, {{row_label, row}, {column_label, column}});
      }
    }
  };
  out.family("decisions_total", "counter", "Submissions, updates and starts judged.");
  table(counted.decisions, "hook", "verdict");
  out.family("rule_decisions_total", "counter", "Decisions in which a rule had a finding of this kind.");
  table(counted.rules, "rule", "kind");

  StatusCounters::Table by_rule = counted.rules;
  out.single("forecast_misses_total", "counter", "Allocations that the gate found outside their forecast.",
             by_rule[""][std::string(name_of(Finding::Kind::forecast_miss))]);

  out.family("hook_seconds", "histogram", "Time spent in the submit and update hooks.");
  std::uint64_t calls = 0;
  for (std::size_t index = 0; index < buckets_.size(); ++index) {
    calls += buckets_[index];
    const bool last = index == kBucketMicroseconds.size();
    const std::string bound = last ? "+Inf" : Fraction(kBucketMicroseconds[index], 1'000'000).decimal();
    out.sample(calls, {{"le", bound}}, "_bucket");
  }
  out.sample(Fraction(nanoseconds_.load(), 1'000'000'000).decimal(9), {}, "_sum");
  out.sample(calls, {}, "_count");

  const bool file_is_bad = status.last_failure && status.last_failure->current;
  out.single("policy_loaded", "gauge", "0 while every job is refused for want of a policy.", status.loaded ? 1 : 0);
  if (status.loaded) {
    out.family("policy_info", "gauge", "The hash of the policy in force.");
    out.sample(1, {{"hash", status.loaded->hash}});
  }
  out.single("policy_file_ok", "gauge", "0 while the policy file cannot be loaded.", file_is_bad ? 0 : 1);
  out.single("balances_ok", "gauge", "0 while jobs cannot start for want of balances.", has_balances ? 1 : 0);
  out.single("jobs_waiting_for_funds", "gauge", "Jobs and array tasks that wait for funds.", status.waiting_for_funds);
  out.single("problems", "gauge", "Other faults, which status.json lists.", status.problems.size());
  out.single("reload_failures_total", "counter", "Attempts to load the policy that failed.", counted.reload_failures);
  out.single("weight_repairs_total", "counter", "Times that a partition's billing weights were set.",
             counted.weight_repairs);
  out.single("dropped_log_lines_total", "counter", "Decisions missing from the decision log.",
             counted.dropped_log_lines);
  out.single("heartbeat_timestamp_seconds", "gauge", "When the controller last showed that it is running.",
             status.heartbeat.time_since_epoch().count());
  return std::move(out.text);
}

}  // namespace tollgate
