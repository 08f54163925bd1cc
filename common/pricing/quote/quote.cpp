#include "pricing/quote/quote.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/defaults.h"
#include "policy/fields/readers.h"
#include "pricing/quote/max_charge.h"

namespace tollgate {
namespace {

constexpr std::string_view kTooLargeToQuote = "the amount is too large to work out";

/// The dearest run in one unit.
struct CostliestRun {
  Charge charge;
  const RunBounds* bounds;
};

Result<std::map<std::string, CostliestRun>> dearest_runs(const MaxCharge& max_charge, std::span<const RunBounds> runs,
                                                         Working working) {
  std::map<std::string, CostliestRun> dearest;
  for (const RunBounds& bounds : runs) {
    for (Result<Charge>& charge : max_charge.charges(bounds, working)) {
      if (!charge && bounds.may_happen) {
        return Error{charge.error().message};
      }
      if (!charge) {
        continue;
      }
      if (bounds.most.elapsed >= kUnlimitedTime && charge->per_hour != 0) {
        return Error{std::string(kNoTimeLimit)};
      }
      const auto [found, is_first] = dearest.try_emplace(charge->unit);
      if (is_first || charge->amount > found->second.charge.amount) {
        found->second = {std::move(*charge), &bounds};
      }
    }
  }
  return dearest;
}

void add_working(const CostliestRun& dearest, std::int64_t tasks, Names& lines) {
  const Run& run = dearest.bounds->most;
  lines.push_back(fmt::format("up to {} in {}, with up to {}", format_duration(run.elapsed), printable(run.partition),
                              describe_allocation(run.tres)));
  if (const auto over_time = dearest.bounds->over_time; over_time.count() > 0 && run.elapsed < kUnlimitedTime) {
    lines.push_back(fmt::format("that includes the OverTimeLimit of {}", format_duration(over_time)));
  }
  lines.insert(lines.end(), dearest.charge.working.begin(), dearest.charge.working.end());
  if (tasks > 1) {
    lines.push_back(fmt::format("{} x {} array tasks = {}", dearest.charge.amount.readable(), tasks,
                                (dearest.charge.amount * tasks).readable()));
  }
}

Result<Costs> costs_of(const MaxCharge& max_charge, std::span<const RunBounds> runs, std::int64_t tasks) {
  try {
    const auto dearest = dearest_runs(max_charge, runs, Working::omitted);
    if (!dearest) {
      return dearest.error();
    }
    Costs costs;
    for (const auto& [unit, run] : *dearest) {
      costs[unit] = run.charge.amount * tasks;
    }
    return costs;
  } catch (const NoMaxCharge& error) {
    return Error{error.what()};
  } catch (const ArithmeticError&) {
    return Error{std::string(kTooLargeToQuote)};
  }
}

std::vector<RunBounds> with_time_limit(std::vector<RunBounds> runs, std::chrono::minutes limit) {
  for (RunBounds& bounds : runs) {
    bounds.set_limit(limit);
  }
  return runs;
}

/// Keeps the highest for each partition and unit.
void raise_cost(std::vector<TaskCost>& costs, TaskCost cost) {
  const auto same = std::ranges::find_if(
      costs, [&](const TaskCost& it) { return it.partition == cost.partition && it.unit == cost.unit; });
  if (same == costs.end()) {
    costs.push_back(std::move(cost));
    return;
  }
  cost.has_price = same->has_price = same->has_price || cost.has_price;
  // A time limit would not mend any other cause.
  if (cost.most ? same->most && *cost.most > *same->most : same->most || same->cause == kNoTimeLimit) {
    *same = std::move(cost);
  }
}

}  // namespace

const Result<PricedJob::ComponentBounds>& PricedJob::bounds(const QuoteContext& context) const {
  context.memo.has_read_time = true;
  if (bounds_) {
    return *bounds_;
  }
  const Billing* billing = context.policy.billing.get();
  const Card* card =
      billing != nullptr ? billing->card_at(std::max(context.now, job_.begin.value_or(context.now))) : nullptr;
  if (card == nullptr) {
    return bounds_.emplace(Error{"no prices are in force on this cluster"});
  }
  try {
    ComponentBounds bounds{card, MaxCharge(context.policy, *card),
                           run_bounds_of(job_, context.memo.forecaster, context.owner),
                           std::max<std::int64_t>(readers::array_size(job_, context.memo), 1)};
    for (RunBounds& run : bounds.runs) {
      run.most.gpu_shares = billing->gpu_shares_in(run.most.tres);
    }
    if (bounds.runs.empty()) {
      return bounds_.emplace(Error{"it names no partition that the cluster has"});
    }
    return bounds_.emplace(std::move(bounds));
  } catch (const ArithmeticError&) {
    return bounds_.emplace(Error{std::string(kTooLargeToQuote)});
  }
}

const Result<Costs>& PricedJob::costs(const QuoteContext& context) const {
  if (!costs_) {
    const Result<ComponentBounds>& ahead = bounds(context);
    costs_ = ahead ? costs_of(ahead->max_charge, ahead->runs, ahead->tasks) : ahead.error();
  }
  return *costs_;
}

Result<Costs> PricedJob::costs_for(const QuoteContext& context, std::chrono::minutes limit) const {
  const Result<ComponentBounds>& ahead = bounds(context);
  if (!ahead) {
    return ahead.error();
  }
  return costs_of(ahead->max_charge, with_time_limit(ahead->runs, limit), ahead->tasks);
}

std::vector<TaskCost> PricedJob::task_costs(const QuoteContext& context,
                                            std::optional<std::chrono::minutes> limit) const {
  std::vector<TaskCost> costs;
  if (!context.policy.billing) {
    return costs;
  }
  const std::string& usual_unit = context.policy.billing->unit;
  const Result<ComponentBounds>& ahead = bounds(context);
  if (!ahead) {
    for (const std::string& name : effective_partitions(job_, context.memo.forecaster.cluster())) {
      costs.push_back({name, usual_unit, std::nullopt, ahead.error().message, false});
    }
    return costs;
  }
  const std::vector<RunBounds> limited = limit ? with_time_limit(ahead->runs, *limit) : std::vector<RunBounds>();
  const std::vector<RunBounds>& runs = limit ? limited : ahead->runs;
  for (const RunBounds& run : runs) {
    const std::string& partition = run.most.partition;
    try {
      for (Result<Charge>& charge : ahead->max_charge.charges(run, Working::omitted)) {
        if (charge && (run.most.elapsed < kUnlimitedTime || charge->per_hour == 0)) {
          raise_cost(costs, {partition, std::move(charge->unit), charge->amount});
        } else if (charge) {
          raise_cost(costs, {partition, std::move(charge->unit), std::nullopt, std::string(kNoTimeLimit)});
        } else if (run.may_happen) {
          raise_cost(costs, {partition, usual_unit, std::nullopt, charge.error().message, false});
        }
      }
    } catch (const NoMaxCharge& error) {
      raise_cost(costs, {partition, usual_unit, std::nullopt, error.what()});
    } catch (const ArithmeticError&) {
      raise_cost(costs, {partition, usual_unit, std::nullopt, std::string(kTooLargeToQuote)});
    }
  }
  return costs;
}

Names PricedJob::working(const QuoteContext& context) const {
  const ComponentBounds& ahead = *bounds(context);
  const auto dearest = dearest_runs(ahead.max_charge, ahead.runs, Working::omitted);
  Names lines;
  for (const auto& [unit, run] : *dearest) {
    add_working(dearest_runs(ahead.max_charge, {run.bounds, 1}, Working::shown)->at(unit), ahead.tasks, lines);
  }
  if (ahead.card != &context.policy.billing->cards.back()) {
    lines.push_back(fmt::format("other prices apply if it starts at {} or later",
                                format_instant(*std::next(ahead.card)->from, context.policy.zone)));
  }
  return lines;
}

Costs least_rates(const QuoteContext& context, const Request& job) {
  Costs rates;
  if (!context.policy.billing) {
    return rates;
  }
  try {
    for (RunBounds& bounds : run_bounds_of(job, context.memo.forecaster, context.owner)) {
      Run& run = bounds.most;
      run.tres = std::move(bounds.least);
      run.start = context.now;
      run.elapsed = std::chrono::hours(1);
      if (const auto charge = price_run(context.policy, run, Working::omitted)) {
        Fraction& rate = rates.try_emplace(charge->unit, charge->per_hour).first->second;
        rate = std::min(rate, charge->per_hour);
      }
    }
  } catch (const ArithmeticError&) {
    rates.clear();
  }
  return rates;
}

Result<Costs> total_costs(const QuoteContext& context, Result<Costs> own, std::span<const PricedJob> others,
                          std::optional<std::chrono::minutes> limit) {
  if (!own) {
    return own;
  }
  for (const PricedJob& other : others) {
    Result<Costs> costs = limit ? other.costs_for(context, *limit) : other.costs(context);
    if (!costs) {
      return costs;
    }
    try {
      for (const auto& [unit, amount] : *costs) {
        (*own)[unit] += amount;
      }
    } catch (const ArithmeticError&) {
      return Error{std::string(kTooLargeToQuote)};
    }
  }
  return own;
}

}  // namespace tollgate
