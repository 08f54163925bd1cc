// slurm/ translates between the plain structs of boundary/ and those of model/. Like all of the engine, it knows
// nothing of Slurm's own. The C files of shim/ are the other side of the boundary, and are built into the plugins.
#pragma once

#include <chrono>
#include <string>

#include "model/cluster.h"
#include "slurm/boundary/controller.h"

namespace tollgate::slurm {

/// The way into the controller that has started the engine.
inline tg_slurm plugin{};

[[nodiscard]] inline std::string text_of(const char* text) { return text == nullptr ? "" : text; }

[[nodiscard]] inline SlurmRelease release() {
  return {static_cast<int>(plugin.release >> 16U), static_cast<int>((plugin.release >> 8U) & 0xffU)};
}

/// For pauses and deadlines.
struct SteadyClock {
  using duration = std::chrono::nanoseconds;
  using time_point = std::chrono::time_point<std::chrono::steady_clock, duration>;

  [[nodiscard]] static time_point now() { return time_point(duration(plugin.steady_now())); }
};

}  // namespace tollgate::slurm
