#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/fraction.h"
#include "core/instant.h"
#include "core/result.h"

namespace tollgate {

inline constexpr std::string_view kGpuTres = "gres/gpu";
/// The name of a typed GPU's TRES is this and then the type.
inline constexpr std::string_view kTypedGpuTres = "gres/gpu:";

/// What a job holds, by Slurm's names in lower case: "cpu", "mem" (MiB), "node", "gres/gpu:h100", "license/solver".
using TresCounts = std::map<std::string, Fraction, std::less<>>;

/// Reads sacct's AllocTRES form: "cpu=4,mem=16G,gres/gpu:a100=1".
Result<TresCounts> parse_tres_counts(std::string_view text);

/// The same form, sorted by name and with memory in MiB, so that equal allocations have equal texts.
[[nodiscard]] std::string format_tres_counts(const TresCounts& tres);

/// 0 for what the job does not hold.
[[nodiscard]] Fraction count_of(const TresCounts& tres, std::string_view name);

[[nodiscard]] inline bool is_gpu_tres(std::string_view name) {
  return name == kGpuTres || name.starts_with(kTypedGpuTres);
}

/// A job's count of a GRES, such as "gres/shard", by type. What only the plain count accounts for is under "".
[[nodiscard]] TresCounts counts_by_type(const TresCounts& tres, std::string_view gres);
[[nodiscard]] inline TresCounts gpus_by_type(const TresCounts& tres) { return counts_by_type(tres, kGpuTres); }

/// The GRES that stand for parts of a GPU.
inline constexpr std::array<std::string_view, 2> kSharedGpuTres{"gres/shard", "gres/mps"};

/// The one of kSharedGpuTres that a job holds in place of whole GPUs; empty if there is none.
[[nodiscard]] std::string_view shared_gpu_tres_in(const TresCounts& tres);

/// The GPUs, or else the shards or MPS, that a job really holds.
struct HeldGpus {
  std::uint64_t whole = 0;
  std::uint64_t shards = 0;
  std::uint64_t mps = 0;

  /// Adds those that AccountingStorageTRES has kept out of `tres`.
  void add_to(TresCounts& tres) const;
};

/// Slurm's text may have the memory rounded, and has only the GRES that it tracks.
void complete_tres(TresCounts& tres, std::int64_t mebibytes, const HeldGpus& gpus);

/// The states in which a run ends, as sacct names them.
inline constexpr std::array<std::string_view, 12> kFinalStates{"COMPLETED",     "FAILED",    "CANCELLED", "TIMEOUT",
                                                               "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "REQUEUED",
                                                               "RESIZING",      "BOOT_FAIL", "DEADLINE",  "REVOKED"};

/// The one of kFinalStates that `word` spells, in either case.
[[nodiscard]] std::optional<std::string_view> final_state(std::string_view word);

/// One stretch of time for which a job held one allocation: what a price applies to.
struct Run {
  std::string partition;
  std::string account;
  std::string qos;
  std::string user;
  /// As sacct names it.
  std::string state = "COMPLETED";
  TresCounts tres;
  Instant start;
  std::chrono::seconds elapsed{0};
  /// The GPUs that its shards or MPS amount to, by type. Empty if it has none, or the policy does not say.
  TresCounts gpu_shares = {};
  std::string cluster = {};
  /// How long the job had run before the resize with which this run began.
  std::chrono::seconds before_resize{0};
  /// Empty outside one.
  std::string reservation = {};

  /// The run's GPUs by type, whole ones or shares.
  [[nodiscard]] TresCounts gpus() const { return gpu_shares.empty() ? gpus_by_type(tres) : gpu_shares; }
};

}  // namespace tollgate
