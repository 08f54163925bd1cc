#pragma once

#include <cstdint>
#include <map>

#include "job_submit/output/decision_queue.h"
#include "job_submit/output/log.h"
#include "job_submit/user_quota.h"

namespace tollgate {

/// Repeats errors, waivers, forecast misses, and refused updates and starts in slurmctld's log. Each user has a share
/// of that, and so have all together, since a faulty rule fails for everyone.
class DecisionEcho {
 public:
  explicit DecisionEcho(Log log) : log_(std::move(log)) {}

  /// Renews the shares. It says what was left out, once a minute at most.
  void begin_batch(Instant now);
  void add(const LoggedDecision& decision);

 private:
  static constexpr std::uint32_t kEveryone = 0;

  Log log_;
  UserQuota of_user_{128 << 10, 64};
  UserQuota of_all_{512 << 10, 256};
  std::map<std::uint32_t, std::uint64_t> left_out_;
  Instant reported_;
};

}  // namespace tollgate
