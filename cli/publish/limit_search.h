#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cli/publish/plain_job.h"

namespace tollgate::cli::publish {

/// A field of a job that users ask for by the number: minutes for a time, MiB for a size.
struct Measure {
  std::string_view field;
  std::string_view heading;
  /// The option that asks for {0} of it. {1} is the GPU's type and a colon, and {2} is one less than {0}.
  std::string_view option;
  /// A power of two that sbatch still takes. A job that may have this much has no limit.
  std::int64_t boundless;
  bool needs_gpu = false;
};

/// In the order of the page's columns; the time is first.
[[nodiscard]] std::span<const Measure> measures();

/// `gpu` is the job's type of GPU, and may be empty.
[[nodiscard]] std::string option_for(const Measure& measure, std::int64_t count, const std::string& gpu);

using Passes = std::function<bool(std::int64_t)>;

/// The last count that passes, on the way from one that does to one that does not.
[[nodiscard]] std::int64_t edge_between(std::int64_t passing, std::int64_t failing, const Passes& passes);

/// The highest count that passes; nothing if none does, or `boundless` does. `likely` is one that may.
[[nodiscard]] std::optional<std::int64_t> most_of(std::int64_t likely, std::int64_t boundless, const Passes& passes);

/// What a job may ask for. An absent end is open.
struct Allowed {
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
};

/// By field; one with no limit is left out.
using Limits = std::map<std::string_view, Allowed>;

/// Finds limits by submitting ever larger jobs, so it matters not whether `limit`, `refuse` or a cap sets them. It
/// borrows what it is given.
class LimitSearch {
 public:
  LimitSearch(const Policy& policy, const Submitter& submitter);

  /// For jobs that differ from `plain` in one measure. `gpu` is its type of GPU, if it has one.
  [[nodiscard]] Limits limits_of(const PlainJob& plain, const Partition& partition,
                                 const std::optional<std::string>& gpu) const;

 private:
  const Submitter* submitter_;
  /// By field, what to search under. A field that no rule checks has none.
  std::map<std::string_view, Policy> policies_;
};

}  // namespace tollgate::cli::publish
