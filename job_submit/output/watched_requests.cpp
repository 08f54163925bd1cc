#include "job_submit/output/watched_requests.h"

#include <algorithm>
#include <utility>

namespace tollgate {

void WatchedRequests::add(Line line) {
  const std::lock_guard guard(mutex_);
  lines_.push_back(std::move(line));
}

bool WatchedRequests::withdraw(const Line& line) {
  const std::lock_guard guard(mutex_);
  return std::erase(lines_, line) > 0;
}

bool WatchedRequests::has_any_before(std::chrono::steady_clock::time_point time) {
  const std::lock_guard guard(mutex_);
  return std::ranges::any_of(lines_, [&](const Line& line) { return line->began < time; });
}

void WatchedRequests::log_refused(DecisionQueue& queue, std::chrono::steady_clock::time_point overdue) {
  const std::lock_guard guard(mutex_);
  for (Line& line : lines_) {
    if (line.use_count() == 1 || line->began < overdue) {
      line->findings = {{Finding::Kind::refusal, "", "Another job_submit plugin refused it."}};
      queue.push(std::move(*line));
      line.reset();
    }
  }
  std::erase(lines_, nullptr);
}

}  // namespace tollgate
