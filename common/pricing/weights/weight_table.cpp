#include "pricing/weights/weight_table.h"

#include <algorithm>

#include "pricing/hourly_rate.h"
#include "pricing/run_view.h"

namespace tollgate {
namespace {

Fraction gpu_price(const Rates& rates, std::string_view type) {
  const Rate* rate = find_gpu_rate(rates, type);
  return rate == nullptr ? Fraction(0) : rate->price;
}

/// Slurm counts a typed GPU under both of its names, so the plain weight must be a part of every typed price.
void add_gpu_weights(const Rates& rates, const Cluster& cluster, const Partition& partition, WeightTable& weights) {
  const Names types = gpu_types_in(partition);
  const bool has_typed_price =
      std::ranges::any_of(rates, [](const Rate& rate) { return rate.tres.starts_with(kTypedGpuTres); });
  const bool all_tracked = std::ranges::all_of(
      types, [&](const std::string& type) { return tracked_name(cluster, std::string(kTypedGpuTres) + type); });

  Fraction plain;
  if (const std::string* name = tracked_name(cluster, kGpuTres); name != nullptr && !(has_typed_price && all_tracked)) {
    plain = gpu_price(rates, types.empty() ? "" : types.front());
    for (const std::string& type : types) {
      plain = std::min(plain, gpu_price(rates, type));
    }
    weights.emplace_back(*name, plain);
  }
  for (const std::string& name : cluster.tracked_tres) {
    const std::string lower = to_lower(name);
    if (!lower.starts_with(kTypedGpuTres)) {
      continue;
    }
    if (const Fraction price = gpu_price(rates, lower.substr(kTypedGpuTres.size())); price > plain) {
      weights.emplace_back(name, cluster.billing_mode == BillingMode::max_tres ? price : price - plain);
    }
  }
}

}  // namespace

bool weights_can_follow(const Expression& expression) {
  return std::ranges::all_of(expression.variables(), [](const VariableUse& use) {
    const auto slot = static_cast<BillingSlot>(use.slot);
    return slot == BillingSlot::partition || slot == BillingSlot::start;
  });
}

bool weights_can_follow(const RunCondition& condition) {
  return condition.accounts.empty() && condition.qos.empty() && condition.users.empty() && condition.states.empty() &&
         condition.reservations.empty() && (!condition.when || weights_can_follow(*condition.when));
}

bool weights_can_follow(const Factor& factor) {
  return weights_can_follow(factor.condition) && weights_can_follow(factor.times);
}

const Rates* rates_for_slurm(const Price& price) {
  if (price.weights) {
    return &*price.weights;
  }
  // A price on Slurm's own billing count follows the weights, and so cannot set them.
  return price.formula || find_rate(price.rates, "billing") != nullptr ? nullptr : &price.rates;
}

std::optional<WeightBasis> weight_basis(const Card& card, const std::string& cluster, const std::string& partition,
                                        Instant at, const TimeZone& zone) {
  const Run run{.partition = partition, .start = at, .cluster = cluster};
  const RunView view(run, zone);
  const auto price = std::ranges::find_if(card.prices, [&view](const Price& candidate) {
    return weights_can_follow(candidate.condition) && view.meets(candidate.condition);
  });
  if (price == card.prices.end()) {
    return std::nullopt;
  }
  WeightBasis basis{&*price};
  for (const Factor& factor : card.factors) {
    if (weights_can_follow(factor) && view.meets(factor.condition)) {
      basis.factor *= factor.times.evaluate(view).number();
    }
  }
  if (basis.factor < 0) {
    throw EvaluationError("a factor is negative");
  }
  return basis;
}

Names gpu_types_in(const Partition& partition) {
  Names types;
  for (const std::string& type : partition.node_groups.gpu_types()) {
    add_once(types, to_lower(type));
  }
  return types;
}

const std::string* tracked_name(const Cluster& cluster, std::string_view tres) {
  const auto found = std::ranges::find(cluster.tracked_tres, tres, to_lower);
  return found == cluster.tracked_tres.end() ? nullptr : &*found;
}

WeightTable weight_table(const Rates& rates, const Cluster& cluster, const Partition& partition) {
  WeightTable weights;
  for (const Rate& rate : rates) {
    const std::string* name = tracked_name(cluster, rate.tres);
    if (name != nullptr && !is_gpu_tres(rate.tres) && rate.tres != "billing") {
      // Slurm counts a typed GRES under its plain name too.
      const std::string plain = rate.tres.substr(0, rate.tres.find(':'));
      const bool adds_up = plain != rate.tres && plain.starts_with("gres/") &&
                           cluster.billing_mode != BillingMode::max_tres && tracked_name(cluster, plain) != nullptr;
      const Rate* also = adds_up ? find_rate(rates, plain) : nullptr;
      weights.emplace_back(*name, std::max<Fraction>(rate.price - (also != nullptr ? also->price : 0), 0));
    }
  }
  add_gpu_weights(rates, cluster, partition, weights);
  std::erase_if(weights, [](const auto& weight) { return weight.second == 0; });
  return weights;
}

Fraction weighted(const WeightTable& weights, BillingMode mode, const TresCounts& held) {
  Fraction largest;
  Fraction added;
  for (const auto& [spelling, weight] : weights) {
    const std::string name = to_lower(spelling);
    const Fraction term = weight * count_of(held, name) / (name == "mem" ? kMebibytesInGibibyte : 1);
    if ((mode != BillingMode::sum && (name == "cpu" || name == "mem" || name == "node")) ||
        (mode == BillingMode::max_tres && name.starts_with("gres/"))) {
      largest = std::max(largest, term);
    } else {
      added += term;
    }
  }
  return largest + added;
}

}  // namespace tollgate
