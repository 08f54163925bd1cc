#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tollgate {

/// Policies name these in `accept_warnings`, so a name is never changed or removed.
enum class WarningKind : std::uint8_t {
  unknown_name,
  missing_entry,
  failing_jobs,
  over_partition_limit,
  not_modelled,
  never_fires,
  contradiction,
  evadable,
  warning_rewrites,
  no_old_job,
  expired_exception,
  idle_exception,
  exact_exception,
  replaced_rule,
  ignored_key,
  stray_marks,
  no_budgets,
  no_gate,
  lost_billing,
  smaller_log,
  unused_price,
  unpriced_partition,
  unpriced_gpu,
  free_gpu,
  gpu_shares,
  untracked_tres,
  weights_differ,
  weights_truncated,
  weights_unrounded,
  weights_fail,
};

/// Such as "never-fires".
[[nodiscard]] std::string warning_name(WarningKind kind);
[[nodiscard]] std::vector<std::string> warning_names();

/// It has no line number, so that it outlasts edits to the policy.
struct WarningId {
  WarningKind kind;
  /// The rule, partition or other name that the warning is about; may be empty.
  std::string subject = {};

  /// Such as "never-fires:walltime".
  [[nodiscard]] std::string text() const;
  bool operator==(const WarningId&) const = default;
};

}  // namespace tollgate
