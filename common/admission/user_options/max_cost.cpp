#include "admission/user_options/max_cost.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/wording.h"
#include "core/work.h"
#include "model/update.h"
#include "model/user_options.h"

namespace tollgate {
namespace {

using std::chrono::minutes;

/// No charge falls as the time limit grows, so halving finds the last that fits.
template <typename Fits>
std::optional<minutes> longest_that(Fits fits, minutes below) {
  minutes good{0};
  while (below - good > minutes(1)) {
    // Most answers are far below the first bound, which may be no limit at all.
    const minutes middle = std::min(good + (below - good) / 2, 8 * (good + minutes(8)));
    (fits(middle) ? good : below) = middle;
  }
  return good > minutes(0) ? std::optional(good) : std::nullopt;
}

}  // namespace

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

Result<Costs> MaxCost::total_for(const PricedJob& job, minutes limit) const {
  return total_costs(context_, job.costs_for(context_, limit), others_, limit);
}

std::optional<std::string> MaxCost::violation_by(const PricedJob& job) const {
  const Result<Costs> costs = total(job);
  return covers(costs) ? std::nullopt : std::optional(describe_excess(costs));
}

bool MaxCost::fits_at_its_time(const PricedJob& job) const {
  return covers(job.job().time_limit ? total_for(job, *job.job().time_limit) : total(job));
}

std::optional<minutes> MaxCost::longest_time(const PricedJob& job, minutes below) const {
  return longest_that([&](minutes limit) { return covers(total_for(job, limit)); }, below);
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
    const auto fits = [&](minutes limit) {
      return covers(total_costs(context_, after.costs_for(context_, limit), others_), *before);
    };
    std::string advice;
    try_advice([&] {
      const auto limit = longest_that(fits, after.job().time_limit.value_or(kUnlimitedTime));
      advice = limit ? fmt::format("It fits with TimeLimit={} or less.", format_slurm_duration(*limit))
                     : "Submit a new job instead.";
    });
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
