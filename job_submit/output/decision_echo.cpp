#include "job_submit/output/decision_echo.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate {
namespace {

/// Slurm puts the time and more before each line.
constexpr std::size_t kBytesOfPrefix = 48;

bool is_echoed(const Finding& finding, Hook hook) {
  using enum Finding::Kind;
  return (finding.kind == refusal && hook != Hook::submit) || finding.kind == waived || finding.kind == error ||
         finding.kind == forecast_miss;
}

std::string echo_of(const LoggedDecision& decision, const Finding& finding) {
  const std::string job =
      decision.hook == Hook::submit ? "job" : fmt::format("{} of job {}", name_of(decision.hook), decision.job_id);
  const std::string rule = finding.rule.empty() ? "" : fmt::format("[{}] ", finding.rule);
  return fmt::format("{} from uid {}: {}: {}{}", job, decision.caller_uid, name_of(finding.kind), rule,
                     finding.message);
}

}  // namespace

void DecisionEcho::begin_batch(Instant now) {
  of_user_.refill(now);
  of_all_.refill(now);
  if (left_out_.empty() || abs(now - reported_) < std::chrono::minutes(1)) {
    return;
  }
  std::uint64_t total = 0;
  for (const auto& [uid, count] : left_out_) {
    total += count;
  }
  const auto most = std::ranges::max_element(left_out_, {}, [](const auto& user) { return user.second; });
  log_.info(fmt::format("lines on decisions left out here: {}, {} of them from uid {}; see `tollgate log`", total,
                        most->second, most->first));
  left_out_.clear();
  reported_ = now;
}

void DecisionEcho::add(const LoggedDecision& decision) {
  for (const Finding& finding : decision.findings) {
    if (!is_echoed(finding, decision.hook)) {
      continue;
    }
    if (!of_user_.has_some(decision.sender()) || !of_all_.has_some(kEveryone)) {
      ++left_out_[decision.sender()];
      continue;
    }
    const std::string line = echo_of(decision, finding);
    of_user_.spend(decision.sender(), kBytesOfPrefix + line.size());
    of_all_.spend(kEveryone, kBytesOfPrefix + line.size());
    if (finding.kind == Finding::Kind::error) {
      log_.error(line);
    } else {
      log_.info(line);
    }
  }
}

}  // namespace tollgate
