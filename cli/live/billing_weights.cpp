#include "cli/live/billing_weights.h"

#include <fmt/format.h>

#include <algorithm>

#include "pricing/hourly_rate.h"

namespace tollgate::cli {
namespace {

/// One of TRESBillingWeights, such as "Mem=0.25G". Its suffix is the amount that the weight is for.
Result<std::pair<std::string, Fraction>> price_of_weight(const std::string& entry) {
  const auto equals = entry.find('=');
  const std::string tres = to_lower(entry.substr(0, equals));
  std::string number = equals == std::string::npos ? "" : to_lower(entry.substr(equals + 1));
  Fraction per = 1;
  // Slurm reads only the suffix's first letter, and counts sizes in MiB, so that K means the same as M to it.
  if (const auto suffix = number.find_first_of("kmgtp"); suffix != std::string::npos) {
    const int base = tres == "mem" || tres.starts_with("bb/") ? 2 : 0;
    const int power = static_cast<int>(std::string_view("kmgtp").find(number[suffix])) + 1;
    per = std::int64_t{1} << (10 * std::max(0, power - base));
    number.erase(suffix);
  }
  const auto weight = parse_fraction(number);
  if (!weight) {
    return Error{fmt::format("the weight {}: {}", printable(entry), weight.error().message)};
  }
  return std::pair(std::string(rate_key(tres)), *weight / per * (tres == "mem" ? kMebibytesInGibibyte : 1));
}

/// With a price for each kind of GPU that the partition has, and for no other.
PriceTable as_met_in(PriceTable prices, const Partition& partition) {
  PriceTable met;
  for (const std::string& type : gpu_types_of(partition)) {
    const std::string key = "gpu:" + to_lower(type);
    met[key] = prices.contains(key) ? prices.at(key) : prices.at("gpu");
  }
  std::erase_if(prices, [](const auto& entry) { return entry.first == "gpu" || entry.first.starts_with("gpu:"); });
  met.merge(prices);
  std::erase_if(met, [](const auto& entry) { return entry.second == 0; });
  return met;
}

/// tollgate raises some weights in their 13th digit.
bool nearly_equal(const Fraction& first, const Fraction& second) {
  constexpr std::int64_t kParts = 100'000'000'000;
  return (std::max(first, second) - std::min(first, second)) * kParts <= first;
}

}  // namespace

std::set<std::string> gpu_types_of(const Partition& partition) {
  const Names& types = partition.node_groups.gpu_types();
  return {types.begin(), types.end()};
}

std::string plain_gres_of(const std::string& key) {
  const auto colon = key.find(':');
  return colon != std::string::npos && (key.starts_with("gpu:") || key.starts_with("gres/")) ? key.substr(0, colon)
                                                                                             : "";
}

Result<PriceTable> parse_weights(const std::string& weights) {
  PriceTable prices;
  const Names entries = weights.empty() ? Names{"CPU=1"} : split(weights, ',');
  for (const std::string& entry : entries) {
    const auto price = price_of_weight(entry);
    if (!price) {
      return price.error();
    }
    prices[price->first] = price->second;
  }
  prices.erase("billing");
  return prices;
}

Result<PriceTable> prices_like(const std::string& weights, const Partition& partition, BillingMode mode) {
  auto parsed = parse_weights(weights);
  if (!parsed) {
    return parsed;
  }
  PriceTable prices = std::move(*parsed);
  if (!gpu_types_of(partition).empty()) {
    prices.try_emplace("gpu");
  }
  // Slurm weighs a typed GRES both as its type and as a plain one. In a rate card the typed price is the whole.
  for (auto& [key, price] : prices) {
    if (const auto plain = prices.find(plain_gres_of(key)); plain != prices.end()) {
      price = mode == BillingMode::max_tres ? std::max(price, plain->second) : price + plain->second;
    }
  }
  return prices;
}

bool bill_alike(const std::string& first, const std::string& second, const Partition& partition, BillingMode mode) {
  const auto left = prices_like(first, partition, mode);
  const auto right = prices_like(second, partition, mode);
  return left && right &&
         std::ranges::equal(as_met_in(*left, partition), as_met_in(*right, partition),
                            [](const auto& one, const auto& other) {
                              return one.first == other.first && nearly_equal(one.second, other.second);
                            });
}

}  // namespace tollgate::cli
