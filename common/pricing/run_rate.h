#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/run.h"
#include "policy/billing/billing.h"
#include "policy/policy.h"

namespace tollgate {

/// All that a node needs of the policy for one run, as far as it is known at the run's start.
struct RunRate {
  std::uint32_t job_id = 0;
  /// What a run costs that completes after an hour. Absent if it has no price.
  std::optional<Fraction> per_hour;
  std::string unit;
  /// The charge is the rate times the time, however long the run takes and however it ends.
  bool is_whole_price = false;
  bool receipts = false;
  TresCounts tres;
  std::map<std::string, GpuType, std::less<>> gpu_types;
  /// The hash of the controller's policy. It is empty for a rate that a node has worked out from its own copy.
  std::string policy = {};
};

[[nodiscard]] RunRate rate_of(const Policy& policy, Run run);

/// One line of JSON.
[[nodiscard]] std::string format_run_rate(const RunRate& rate);
/// Nothing for any other text.
[[nodiscard]] std::optional<RunRate> parse_run_rate(std::string_view text);

/// Whether neither a run's final state nor its length decides this.
[[nodiscard]] bool is_known_at_start(const Price& price);
[[nodiscard]] bool is_known_at_start(const Factor& factor);

}  // namespace tollgate
