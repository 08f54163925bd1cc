#include "job_submit/budgets/claim.h"

#include <algorithm>

#include "core/work.h"
#include "forecast/admitted.h"
#include "model/defaults.h"
#include "pricing/charge.h"
#include "pricing/run_rate.h"
#include "slurm/hook.h"
#include "slurm/run_time.h"
#include "slurm/start.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// What a run with no time limit holds: Slurm's own year.
constexpr std::chrono::minutes kLongestHold = std::chrono::days(365);
/// A run that is past its limit holds this much more than it has used, and is priced again halfway there.
constexpr std::chrono::seconds kOverrunStep = 10s;

/// In whichever state it ends.
std::optional<Charge> dearest_charge(const Policy& policy, Run run) {
  const Card* card = policy.billing ? policy.billing->card_at(run.start) : nullptr;
  const auto is_known = [](const auto& it) { return is_known_at_start(it); };
  const bool has_one_price =
      card == nullptr || (std::ranges::all_of(card->prices, is_known) && std::ranges::all_of(card->factors, is_known));
  std::optional<Charge> dearest;
  for (const std::string_view state : kFinalStates) {
    run.state = state;
    if (auto charge = price_run(policy, run, Working::omitted);
        charge && (!dearest || charge->amount > dearest->amount)) {
      dearest = std::move(*charge);
    }
    if (has_one_price) {
      break;
    }
  }
  return dearest;
}

void price_running(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now, Claim& claim) {
  const Partition* partition = cluster.find_partition(job.run.partition);
  const std::chrono::minutes over_time = partition != nullptr ? partition->over_time : 0min;
  std::chrono::seconds covered = std::clamp(job.time_limit, kShortestLimit, kLongestHold) + over_time;
  claim.covers_until = now + (covered - job.used);
  if (covered <= job.used) {
    covered = job.used + kOverrunStep;
    claim.covers_until = now + kOverrunStep / 2;
  }
  Run run = job.run;
  run.before_resize = job.before_resize;
  run.elapsed = std::max(covered - job.before_resize, 0s);
  claim.cpus = count_of(run.tres, "cpu").to_integer();
  for (const auto& [type, count] : gpus_by_type(run.tres)) {
    claim.gpus += count.to_integer();
  }
  if (auto charge = dearest_charge(policy, std::move(run))) {
    claim.costs.push_back({job.run.partition, std::move(charge->unit), charge->amount});
  }
}

void price_waiting(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now,
                   const Allocation* allocation, Claim& claim) {
  // Slurm has settled the account and the QOS by now.
  const KnownOwner owner(User{.name = job.run.user});
  Memo memo(cluster);
  const Request& request = *job.request;
  const Partition* partition =
      allocation != nullptr ? cluster.find_partition(allocation->partition) : first_partition(request, cluster);
  if (partition != nullptr) {
    const Forecast& forecast = memo.forecaster.of(request).in(*partition);
    claim.cpus = forecast[Quantity::cpus].least.to_integer();
    claim.gpus = forecast[Quantity::gpus].least.to_integer();
    if (allocation != nullptr) {
      memo.forecaster.overrule(request, *partition, as_allocated(forecast, *allocation));
    }
  }
  if (policy.budgets() != nullptr) {
    claim.costs = PricedJob(request).task_costs({policy, memo, owner, now});
  }
}

}  // namespace

JobCopy copy_job(tg_record& job) {
  const tg_run facts = slurm::plugin.describe_run(&job);
  JobCopy copy{.uid = facts.uid,
               .is_running = slurm::plugin.describe_queued(&job).state == TG_RUNNING,
               .run = slurm::run_without_tres(facts)};
  if (copy.is_running) {
    const auto tres = parse_tres_counts(slurm::text_of(facts.tres));
    copy.run.tres = tres ? *tres : TresCounts();
    complete_tres(copy.run.tres, static_cast<std::int64_t>(facts.memory), {facts.gpus, facts.shards, facts.mps});
    // Backfill may leave a running job with no limit, though its end is right.
    copy.time_limit = facts.time_limit >= 0
                          ? std::chrono::minutes(facts.time_limit)
                          : std::chrono::ceil<std::chrono::minutes>(std::chrono::seconds(facts.end - facts.start));
    copy.used = slurm::run_time_so_far(facts);
    copy.before_resize = std::chrono::seconds(std::max(facts.start, facts.resized) - facts.start);
  } else if (slurm::StoredJob stored = slurm::read_stored_job(job); stored.request) {
    copy.request = std::move(*stored.request);
    copy.request->array.reset();
  }
  return copy;
}

Claim claim_of(const JobCopy& job, const Policy& policy, const Cluster& cluster, Instant now,
               const Allocation* allocation) {
  Claim claim{.uid = job.uid, .user = job.run.user, .account = job.run.account};
  const TaskCost no_bound{job.run.partition, policy.billing ? policy.billing->unit : "", std::nullopt};
  WorkBudget budget;
  try {
    const WorkScope scope(budget);
    if (job.is_running) {
      claim.start = job.run.start;
      price_running(job, policy, cluster, now, claim);
    } else if (job.request) {
      price_waiting(job, policy, cluster, now, allocation, claim);
    } else {
      claim.costs = {no_bound};
    }
  } catch (const OutOfWork&) {
    claim.costs = {no_bound};
  }
  return claim;
}

}  // namespace tollgate
