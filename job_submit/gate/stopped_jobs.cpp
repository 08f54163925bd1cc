#include "job_submit/gate/stopped_jobs.h"

#include "forecast/resources.h"

namespace tollgate {

void StoppedJobs::note(std::uint32_t id, Request job, std::string policy_hash, std::string cause) {
  stops_.insert_or_assign(id, Stop{std::move(job), std::move(policy_hash), std::move(cause)});
}

std::optional<std::string> StoppedJobs::lasting_cause(std::uint32_t id, const Request& job,
                                                      const std::string& policy_hash) const {
  const auto found = stops_.find(id);
  if (found == stops_.end() || found->second.policy_hash != policy_hash) {
    return std::nullopt;
  }
  const Request& was = found->second.job;
  const bool is_same = Resources(was) == Resources(job) && was.partition == job.partition &&
                       was.reservation == job.reservation && was.qos == job.qos && was.account == job.account &&
                       was.time_limit == job.time_limit;
  return is_same ? std::optional(found->second.cause) : std::nullopt;
}

}  // namespace tollgate
