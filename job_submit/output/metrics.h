#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admission/decision.h"
#include "state/status.h"

namespace tollgate {

/// `create` is when the gate sees a submission become a job. It is logged, but is no decision of its own to count.
enum class Hook : std::uint8_t { submit, update, start, create };

[[nodiscard]] std::string_view name_of(Hook hook);
[[nodiscard]] std::string_view name_of(Finding::Kind kind);

/// Counts since slurmctld was started. Any thread may add to them.
class Metrics {
 public:
  using Counter = std::atomic<std::uint64_t>;

  void count_decision(Hook hook, bool accepted, std::chrono::nanoseconds took);
  void count_start(bool accepted);
  /// A rule counts once for each kind of finding, however many partitions it made it in.
  void count_findings(const std::vector<Finding>& findings);

  [[nodiscard]] StatusCounters counters(std::uint64_t reload_failures) const;
  /// Prometheus's text format, with the counters that `status` must have.
  [[nodiscard]] std::string render(const Status& status) const;

  /// Adds those of the process that a reconfigure has replaced.
  void restore(StatusCounters counted);

  Counter weight_repairs = 0;
  Counter dropped_log_lines = 0;
  std::atomic<bool> has_balances = true;
  std::atomic<std::uint64_t> waiting_for_funds = 0;

 private:
  static constexpr std::array<std::int64_t, 10> kBucketMicroseconds{5,   10,  20,   50,     100,
                                                                    200, 500, 1000, 10'000, 100'000};

  /// By hook, then refused and accepted.
  std::array<std::array<Counter, 2>, 3> decisions_{};
  Counter earlier_reload_failures_ = 0;
  Counter nanoseconds_ = 0;
  std::array<Counter, kBucketMicroseconds.size() + 1> buckets_{};
  mutable std::mutex findings_mutex_;
  std::map<std::pair<std::string, Finding::Kind>, std::uint64_t> findings_;
};

}  // namespace tollgate
