#include <fmt/format.h>

#include <algorithm>

#include "cli/diff/contrasts.h"
#include "pricing/charge.h"
#include "pricing/quote/amounts.h"
#include "pricing/quote/run_bounds.h"
#include "pricing/run_view.h"

namespace tollgate::cli::diff {
namespace {

/// What a run's charge rests on, in one policy.
struct ChargeBasis {
  /// The position of the card and of the price in it.
  std::string price;
  /// The rates for what the run holds, and its factors, each with its amount.
  std::set<std::pair<std::string, Fraction>> amounts;
};

ChargeBasis basis_of(const Policy& policy, const Run& run) {
  const Card* card = policy.billing ? policy.billing->card_at(run.start) : nullptr;
  if (card == nullptr) {
    return {};
  }
  const RunView view(run, policy.zone);
  ChargeBasis basis;
  try {
    const auto price = std::ranges::find_if(card->prices, [&](const Price& it) { return view.meets(it.condition); });
    basis.price = fmt::format("{} {}", card - policy.billing->cards.data(), price - card->prices.begin());
    if (price != card->prices.end()) {
      for (const Rate& rate : price->rates) {
        if (count_of(run.tres, rate.tres) > 0) {
          basis.amounts.emplace(rate.tres, rate.price);
        }
      }
    }
    for (const Factor& factor : card->factors) {
      if (view.meets(factor.condition)) {
        basis.amounts.emplace(fmt::format("*{}", &factor - card->factors.data()), factor.times.evaluate(view).number());
      }
    }
  } catch (const std::runtime_error&) {
    return {.price = "failing"};
  }
  return basis;
}

std::vector<Cause> price_causes(const ChargeBasis& before, const ChargeBasis& after) {
  std::vector<std::pair<std::string, Fraction>> edited;
  std::ranges::set_symmetric_difference(before.amounts, after.amounts, std::back_inserter(edited));
  const std::string prices = before.price + "," + after.price;
  if (edited.empty() || before.price.empty() || after.price.empty()) {
    return {{Difference::Kind::repriced, "", prices}};
  }
  std::vector<Cause> causes;
  for (const auto& [name, amount] : edited) {
    causes.push_back({Difference::Kind::repriced, "", name.starts_with('*') ? name : prices + name});
  }
  return causes;
}

bool is_same_charge(const Result<Charge>& one, const Result<Charge>& other) {
  if (!one || !other) {
    return !one && !other;
  }
  return one->amount == other->amount && (one->unit == other->unit || one->amount == 0);
}

Treatment charged(const Result<Charge>& charge, const Run& run) {
  return {.text =
              fmt::format("{} for {} in {} with {}", charge ? describe_cost(charge->amount, charge->unit) : "no price",
                          format_duration(run.elapsed), printable(run.partition), describe_allocation(run.tres))};
}

}  // namespace

Contrast contrast_prices(const SimulationResult& before, const SimulationResult& after, const DiffExample& example) {
  if (!before.policy->billing && !after.policy->billing) {
    return {};
  }
  Forecaster forecaster(*after.cluster);
  const Request& job = after.components.front().decision.job;
  for (RunBounds& bounds : run_bounds_of(job, forecaster, after.owner)) {
    Run& run = bounds.most;
    run.start = std::max(example.at, job.begin.value_or(example.at));
    if (!example.state.empty()) {
      run.state = example.state;
    }
    const std::chrono::seconds whole = run.elapsed < kUnlimitedTime ? run.elapsed : std::chrono::hours(1);
    run.elapsed = std::min(run.elapsed, example.elapsed.value_or(whole));
    const auto old_charge = price_run(*before.policy, run, Working::omitted);
    const auto new_charge = price_run(*after.policy, run, Working::omitted);
    if (!is_same_charge(old_charge, new_charge)) {
      return {price_causes(basis_of(*before.policy, run), basis_of(*after.policy, run)), charged(old_charge, run),
              charged(new_charge, run)};
    }
  }
  return {};
}

}  // namespace tollgate::cli::diff
