#pragma once

#include <optional>
#include <string_view>

#include "core/fraction.h"
#include "core/result.h"

namespace tollgate {

// Without their dashes. Each is also the id under which its messages are shown and logged.
inline constexpr std::string_view kQuoteOption = "quote";
inline constexpr std::string_view kMaxCostOption = "max-cost";
inline constexpr std::string_view kGpuMemOption = "gpu-mem";

/// The options that the SPANK plugin adds to sbatch, srun and salloc. They can only narrow what a job may do.
struct UserOptions {
  bool quote = false;
  /// For the whole job: all tasks of an array, all components of a heterogeneous job.
  std::optional<Fraction> max_cost;
  /// The least memory of each GPU, in MiB.
  std::optional<Fraction> gpu_memory;

  /// Reads one option as typed. A name that is none of the three is ignored.
  Result<> set(std::string_view name, std::string_view value);
};

}  // namespace tollgate
