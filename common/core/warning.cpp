#include "core/warning.h"

namespace tollgate {

// The switch has no default, so a kind that lacks a name does not compile.
std::string warning_name(WarningKind kind) {
  switch (kind) {
    case WarningKind::unknown_name:
      return "unknown-name";
    case WarningKind::missing_entry:
      return "missing-entry";
    case WarningKind::failing_jobs:
      return "failing-jobs";
    case WarningKind::over_partition_limit:
      return "over-partition-limit";
    case WarningKind::not_modelled:
      return "not-modelled";
    case WarningKind::never_fires:
      return "never-fires";
    case WarningKind::contradiction:
      return "contradiction";
    case WarningKind::evadable:
      return "evadable";
    case WarningKind::warning_rewrites:
      return "warning-rewrites";
    case WarningKind::no_old_job:
      return "no-old-job";
    case WarningKind::expired_exception:
      return "expired-exception";
    case WarningKind::idle_exception:
      return "idle-exception";
    case WarningKind::exact_exception:
      return "exact-exception";
    case WarningKind::replaced_rule:
      return "replaced-rule";
    case WarningKind::ignored_key:
      return "ignored-key";
    case WarningKind::stray_marks:
      return "stray-marks";
    case WarningKind::no_budgets:
      return "no-budgets";
    case WarningKind::no_gate:
      return "no-gate";
    case WarningKind::lost_billing:
      return "lost-billing";
    case WarningKind::smaller_log:
      return "smaller-log";
    case WarningKind::unused_price:
      return "unused-price";
    case WarningKind::unpriced_partition:
      return "unpriced-partition";
    case WarningKind::unpriced_gpu:
      return "unpriced-gpu";
    case WarningKind::free_gpu:
      return "free-gpu";
    case WarningKind::gpu_shares:
      return "gpu-shares";
    case WarningKind::untracked_tres:
      return "untracked-tres";
    case WarningKind::weights_differ:
      return "weights-differ";
    case WarningKind::weights_truncated:
      return "weights-truncated";
    case WarningKind::weights_unrounded:
      return "weights-unrounded";
    case WarningKind::weights_fail:
      return "weights-fail";
  }
  return "";
}

std::vector<std::string> warning_names() {
  std::vector<std::string> names;
  for (int number = 0; !warning_name(static_cast<WarningKind>(number)).empty(); ++number) {
    names.push_back(warning_name(static_cast<WarningKind>(number)));
  }
  return names;
}

std::string WarningId::text() const {
  return subject.empty() ? warning_name(kind) : warning_name(kind) + ':' + subject;
}

}  // namespace tollgate
