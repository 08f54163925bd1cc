#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"
#include "state/decision_record.h"

// A user's latest refusals, for `tollgate why` with no job id.
namespace tollgate::cli {

struct Refusals {
  std::uint32_t uid = 0;
  /// Of submissions, updates and starts, the oldest first. Each has a finding that gives its cause.
  std::vector<DecisionRecord> refused = {};
  /// The latest submission, if tollgate accepted it after the last refusal. Slurm may have refused it.
  std::optional<DecisionRecord> passed_on = std::nullopt;
  /// Where the search began, if the log has older files.
  std::optional<Instant> since = std::nullopt;
  /// How many of the user's decisions the log has lost, on the days that may have later refusals than these.
  std::uint64_t lost = 0;
};

/// Reads only the log's newest files. Audits and rules' errors are left out unless `for_operator` is set.
[[nodiscard]] Result<Refusals> find_refusals(const std::filesystem::path& log, std::uint32_t uid, bool for_operator);

void print_refusals(const Refusals& refusals, bool as_json);

}  // namespace tollgate::cli
