#include "admission/user_options/max_cost.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/fixes/shorter_time.h"
#include "admission/rules/wording.h"
#include "core/work.h"
#include "model/update.h"
#include "model/user_options.h"

namespace tollgate {

bool MaxCost::covers(const Result<Costs>& costs, const Costs& tolerated) const {
  return costs && std::ranges::all_of(*costs, [&](const auto& cost) {
           return cost.second <= std::max(amount_, count_of(tolerated, cost.first));
         });
}

std::string MaxCost::describe_excess(const Result<Costs>& costs) const {
  if (!costs) {
    return fmt::format("The job could cost more than --max-cost={}, since {}.", amount_.readable(),
                       costs.error().message);
  }
  return fmt::format("The job could cost {}, which is over --max-cost={}.",
                     describe_costs(*costs, others_.empty() ? "or" : "and"), amount_.readable());
}

Result<Costs> MaxCost::total(const PricedJob& job) const { return total_costs(context_, job.costs(context_), others_); }

std::optional<std::string> MaxCost::violation_by(const PricedJob& job) const {
  const Result<Costs> costs = total(job);
  return covers(costs) ? std::nullopt : std::optional(describe_excess(costs));
}

bool MaxCost::fits(const PricedJob& job, std::optional<std::chrono::minutes> limit) const {
  return covers(limit ? total_costs(context_, job.costs_for(context_, *limit), others_, limit) : total(job));
}

void MaxCost::check_update(const Request& job, const Request& change, bool unforeseeable, Decision& decision) const {
  // A price may have risen since the job was admitted. That is no reason to refuse what costs no more.
  const Result<Costs> before = total(PricedJob(job));
  if (!before) {
    return;
  }
  const auto refuse = [&](const std::string& cause, std::string_view advice) {
    decision.accepted = false;
    decision.findings = {{Finding::Kind::refusal, std::string(kMaxCostOption), sentences({cause, advice})}};
  };
  const PricedJob after(merge_update(job, change));
  if (const auto costs = total(after); !covers(costs, *before)) {
    const FitsAt fits_alone = [&](const PricedJob& it, std::optional<std::chrono::minutes> limit) {
      return covers(limit ? total_costs(context_, it.costs_for(context_, *limit), others_) : total(it), *before);
    };
    std::string advice;
    if (try_advice([&] { advice = time_advice_for_update(fits_alone, after); }) && advice.empty()) {
      advice = "Submit a new job instead.";
    }
    refuse(describe_excess(costs), advice);
    return;
  }
  for (const Request& part : partial_updates(job, change, unforeseeable)) {
    if (const auto costs = total(PricedJob(merge_update(job, part))); !covers(costs, *before)) {
      refuse("Slurm may apply only a part of this update. " + describe_excess(costs),
             "Change one thing at a time, beginning with what you are lowering.");
      return;
    }
  }
}

}  // namespace tollgate
