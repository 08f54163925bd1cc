#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "job_submit/output/decision_queue.h"

namespace tollgate {

/// The requests that are between tollgate_before and tollgate. Slurm calls no further plugin after a refusal, so each
/// is kept as the line that such a refusal gets. Its thread holds it too, until it sees another request or ends.
class WatchedRequests {
 public:
  using Line = std::shared_ptr<LoggedDecision>;

  void add(Line line);
  /// The request has come through, and its line is the caller's. False if a controller that is stopping has logged it.
  [[nodiscard]] bool withdraw(const Line& line);
  /// Logs those that their thread has let go, and those that began before `overdue`.
  void log_refused(DecisionQueue& queue, std::chrono::steady_clock::time_point overdue = {});
  [[nodiscard]] bool has_any_before(std::chrono::steady_clock::time_point time);

 private:
  std::mutex mutex_;
  std::vector<Line> lines_;
};

}  // namespace tollgate
