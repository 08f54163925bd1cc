#include "pricing/run_rate.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "pricing/charge.h"
#include "pricing/run_view.h"

namespace tollgate {
namespace {

constexpr int kRunRateVersion = 1;

bool reads_end(const std::optional<Expression>& expression) {
  return expression && (reads_slot(*expression, BillingSlot::state) || reads_slot(*expression, BillingSlot::elapsed));
}

bool is_whole_price(const Card& card, const RunView& run) {
  const auto is_plain = [&](const Price& price) {
    const Terms& terms = price.terms;
    return !run.meets_place_and_start(price.condition) ||
           (is_known_at_start(price) && terms.minimum_time.count() == 0 && terms.minimum_charge == 0 &&
            !terms.round_time && !terms.round_charge);
  };
  return std::ranges::all_of(card.prices, is_plain) && std::ranges::all_of(card.factors, [&](const Factor& factor) {
           return !run.meets_place_and_start(factor.condition) || is_known_at_start(factor);
         });
}

nlohmann::json exact_or_null(const std::optional<Fraction>& number) {
  return number ? nlohmann::json(number->exact()) : nlohmann::json();
}

std::optional<Fraction> fraction_in(const nlohmann::json& json) {
  const auto number = parse_fraction(json.is_null() ? "" : json.get<std::string>());
  return number ? std::optional(*number) : std::nullopt;
}

}  // namespace

bool is_known_at_start(const Price& price) {
  return price.condition.states.empty() && !reads_end(price.condition.when) && !reads_end(price.formula);
}

bool is_known_at_start(const Factor& factor) {
  return factor.condition.states.empty() && !reads_end(factor.condition.when) && !reads_end(factor.times);
}

RunRate rate_of(const Policy& policy, Run run) {
  RunRate rate{.receipts = policy.billing && policy.billing->receipts, .tres = run.tres, .gpu_types = policy.gpu_types};
  run.elapsed = std::chrono::hours(1);
  if (const auto charge = price_run(policy, run, Working::omitted)) {
    rate.per_hour = charge->per_hour;
    rate.unit = charge->unit;
    rate.is_whole_price = is_whole_price(*policy.billing->card_at(run.start), RunView(run, policy.zone));
  }
  return rate;
}

std::string format_run_rate(const RunRate& rate) {
  nlohmann::json gpus = nlohmann::json::object();
  for (const auto& [name, type] : rate.gpu_types) {
    gpus[name] = nlohmann::json::array({exact_or_null(type.memory), type.share.exact()});
  }
  const nlohmann::json json = {{"version", kRunRateVersion},
                               {"job", rate.job_id},
                               {"per_hour", exact_or_null(rate.per_hour)},
                               {"unit", rate.unit},
                               {"whole", rate.is_whole_price},
                               {"receipts", rate.receipts},
                               {"tres", format_tres_counts(rate.tres)},
                               {"gpus", gpus},
                               {"policy", rate.policy}};
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::optional<RunRate> parse_run_rate(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    const auto tres = parse_tres_counts(json.at("tres").get<std::string>());
    if (json.at("version") != kRunRateVersion || !tres) {
      return std::nullopt;
    }
    RunRate rate{json.at("job"),      fraction_in(json.at("per_hour")),
                 json.at("unit"),     json.at("whole"),
                 json.at("receipts"), *tres};
    rate.policy = json.value("policy", "");
    for (const auto& gpu : json.at("gpus").items()) {
      rate.gpu_types[gpu.key()] = {fraction_in(gpu.value().at(0)), fraction_in(gpu.value().at(1)).value_or(1)};
    }
    return rate;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace tollgate
