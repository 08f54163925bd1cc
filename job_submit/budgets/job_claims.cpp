#include "job_submit/budgets/job_claims.h"

#include <algorithm>

#include "model/defaults.h"
#include "pricing/charge.h"
#include "slurm/hook.h"
#include "slurm/start.h"

namespace tollgate {
namespace {

/// What a run with no time limit holds: Slurm's own year.
constexpr std::chrono::minutes kLongestHold = std::chrono::days(365);

void price_running(const JobCopy& job, const Policy& policy, Claim& claim) {
  Run run = job.run;
  run.elapsed = std::max<std::chrono::seconds>(
      std::min(job.time_limit.value_or(kLongestHold), kLongestHold) - job.before_resize, std::chrono::seconds(0));
  claim.start = run.start;
  claim.cpus = count_of(run.tres, "cpu").to_integer();
  std::ranges::for_each(gpus_by_type(run.tres), [&](const auto& kind) { claim.gpus += kind.second.to_integer(); });
  if (auto charge = price_run(policy, run, Working::omitted)) {
    claim.costs.push_back({run.partition, std::move(charge->unit), charge->amount});
  }
}

void price_waiting(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now, Claim& claim) {
  // Slurm has settled the account and the QOS by now.
  const KnownOwner owner(User{.name = job.run.user});
  Memo memo(cluster);
  if (const Partition* partition = first_partition(*job.request, cluster)) {
    const Forecast& forecast = memo.forecaster.of(*job.request).in(*partition);
    claim.cpus = forecast[Quantity::cpus].least.to_integer();
    claim.gpus = forecast[Quantity::gpus].least.to_integer();
  }
  if (policy.budgets() != nullptr) {
    claim.costs = PricedJob(*job.request).task_costs({policy, memo, owner, now});
  }
}

}  // namespace

JobCopy copy_job(tg_record& job) {
  using slurm::text_of;
  const tg_run facts = slurm::plugin.describe_run(&job);
  JobCopy copy{
      .queued = slurm::plugin.describe_queued(&job),
      .uid = facts.uid,
      .run = slurm::run_without_tres(facts),
      .time_limit = facts.time_limit >= 0 ? std::optional(std::chrono::minutes(facts.time_limit)) : std::nullopt,
      .before_resize = std::chrono::seconds(std::max(facts.start, facts.resized) - facts.start)};
  if (copy.queued.state == TG_RUNNING) {
    const auto tres = parse_tres_counts(text_of(facts.tres));
    copy.run.tres = tres ? *tres : TresCounts();
    complete_tres(copy.run.tres, static_cast<std::int64_t>(facts.memory), {facts.gpus, facts.shards, facts.mps});
  } else if (slurm::StoredJob stored = slurm::read_stored_job(job); stored.request) {
    copy.request = std::move(*stored.request);
    copy.request->array.reset();
  }
  return copy;
}

Claim claim_of(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now) {
  Claim claim{.uid = job.uid, .user = job.run.user, .account = job.run.account, .time_limit = job.time_limit};
  WorkBudget budget;
  try {
    const WorkScope scope(budget);
    if (job.queued.state == TG_RUNNING) {
      price_running(job, policy, claim);
    } else if (job.request) {
      price_waiting(job, policy, cluster, now, claim);
    }
  } catch (const OutOfWork&) {
    claim.costs = {{job.run.partition, policy.billing ? policy.billing->unit : "", std::nullopt}};
  }
  return claim;
}

}  // namespace tollgate
