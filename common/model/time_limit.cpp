#include "model/time_limit.h"

#include <algorithm>

namespace tollgate {

std::chrono::seconds forgiven_time(const Ending& ending) {
  using namespace std::chrono_literals;
  if (!ending.limit) {
    return 0s;
  }
  // Slurm looks at limits every 30 s, and may miss a turn.
  const std::chrono::seconds most = 60s + ending.kill_wait;
  std::chrono::seconds late = ending.run_time - std::max(*ending.limit, kShortestLimit);
  if (ending.state != "TIMEOUT") {
    late = std::min(late - ending.over_time, ending.run_time - ending.used_when_lowered);
    if (late > most) {
      return 0s;  // Slurm was not about to stop it
    }
  }
  return std::max(std::min({late, most, ending.run_time - ending.used_when_lowered}), 0s);
}

}  // namespace tollgate
