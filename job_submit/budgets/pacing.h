#pragma once

#include <algorithm>
#include <span>
#include <thread>
#include <vector>

#include "slurm/plugin.h"

// How the chores for budgets keep from holding up Slurm and the hooks.
namespace tollgate {

/// Calls `visit` with stretches of `items`, each short enough for one hold of a lock, and lets other threads in
/// between.
template <typename Item>
void in_stretches(const std::vector<Item>& items, const auto& visit) {
  constexpr std::size_t kAtOnce = 250;
  for (std::size_t first = 0; first < items.size(); first += kAtOnce) {
    visit(std::span(items).subspan(first, std::min(kAtOnce, items.size() - first)));
    std::this_thread::yield();
  }
}

/// Follows each round of some work with a pause that is many times as long, within bounds.
class Pace {
 public:
  Pace(std::chrono::milliseconds shortest, std::chrono::milliseconds longest, int factor = 20)
      : shortest_(shortest), longest_(longest), factor_(factor) {}

  [[nodiscard]] bool is_due() const { return slurm::SteadyClock::now() >= due_; }

  void run(const auto& work) {
    const auto began = slurm::SteadyClock::now();
    work();
    const auto ended = slurm::SteadyClock::now();
    due_ = ended + std::clamp<std::chrono::nanoseconds>((ended - began) * factor_, shortest_, longest_);
  }

 private:
  std::chrono::milliseconds shortest_;
  std::chrono::milliseconds longest_;
  int factor_;
  slurm::SteadyClock::time_point due_;
};

}  // namespace tollgate
