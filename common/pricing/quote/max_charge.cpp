#include "pricing/quote/max_charge.h"

#include <algorithm>
#include <set>

#include "core/work.h"
#include "expr/extent.h"
#include "forecast/bounds.h"
#include "pricing/run_view.h"

namespace tollgate {
namespace {

enum class Match : std::uint8_t { never, maybe, always };

/// A run's bounds as a card's conditions and expressions see them.
class RunBoundsView final : public Possibilities {
 public:
  RunBoundsView(const RunBounds& bounds, Instant start)
      : bounds_(bounds), most_(bounds.most), least_{.tres = bounds.least} {
    most_.start = start;
  }

  [[nodiscard]] Value read(Slot slot) const override { return RunView(most_, {}).read(slot); }

  [[nodiscard]] std::optional<Extent> extent(Slot slot) const override {
    const auto variable = static_cast<BillingSlot>(slot);
    const bool names_types =
        variable == BillingSlot::gpu_type || variable == BillingSlot::gpu_types || variable == BillingSlot::tres;
    if (variable == BillingSlot::state || variable == BillingSlot::start ||
        (variable == BillingSlot::user && most_.user.empty()) ||
        (bounds_.mixes_gpus && names_types && variable != BillingSlot::gpu_type)) {
      return std::nullopt;
    }
    if (variable == BillingSlot::gpu_type && bounds_.mixes_gpus) {
      return Extent{std::string(), std::string()};
    }
    const Value most = read(slot);
    if (!most.is_number() && !most.is_map()) {
      return Extent{most, most};
    }
    return Extent{RunView(least_, {}).read(slot), most};
  }

  [[nodiscard]] Match matches(const RunCondition& condition) const {
    const bool may_be_other_user = !condition.users.empty() && most_.user.empty();
    if (!RunView(most_, {}).meets_place_and_start(condition) ||
        !(condition.users.empty() || may_be_other_user || contains(condition.users, most_.user))) {
      return Match::never;
    }
    const auto truth = condition.when ? extent_of(*condition.when, *this) : Extent{true, true};
    if (truth && !truth->most.truth()) {
      return Match::never;
    }
    return truth && condition.states.empty() && !may_be_other_user ? Match::always : Match::maybe;
  }

  [[nodiscard]] Fraction most_of(const Expression& expression) const {
    const auto found = extent_of(expression, *this);
    if (!found) {
      throw NoMaxCharge("its price has no upper bound before the job has run");
    }
    return found->most.number();
  }

 private:
  const RunBounds& bounds_;
  Run most_;
  Run least_;
};

Expression fixed_at(const Fraction& value, const Expression& original) {
  return Expression::constant(value, Type::number, original.span());
}

/// One that may not apply counts only if it raises the charge.
std::vector<Factor> dearest_factors(const Card& card, const RunBoundsView& view) {
  std::vector<Factor> factors;
  for (const Factor& factor : card.factors) {
    const Match match = view.matches(factor.condition);
    if (const Fraction times = match == Match::never ? 1 : view.most_of(factor.times);
        match == Match::always || times > 1) {
      factors.push_back({.name = factor.name, .times = fixed_at(times, factor.times)});
    }
  }
  return factors;
}

Price dearest_form(const Price& original, const RunBoundsView& view) {
  Price price{.terms = original.terms, .rates = original.rates, .formula = original.formula};
  if (price.formula) {
    price.formula = fixed_at(view.most_of(*price.formula), *price.formula);
  }
  return price;
}

/// A rate that grows with a count of kCountless is beyond any real one.
void check_bounded(const Result<Charge>& charge, const RunBounds& bounds) {
  constexpr std::int64_t kBeyondAnyRate = kCountless >> 30;
  if (bounds.is_open && charge && charge->per_hour > kBeyondAnyRate) {
    throw NoMaxCharge("its size depends on its nodes, and its partition has none now");
  }
}

std::vector<Instant> distinct_starts(const Card& card) {
  std::vector<RunCondition> clocks;
  std::set<std::chrono::seconds> edges{std::chrono::seconds(0)};
  const auto add = [&](const RunCondition& condition) {
    if (!condition.times_of_day.empty() || !condition.weekdays.empty()) {
      clocks.push_back({.times_of_day = condition.times_of_day, .weekdays = condition.weekdays});
    }
    for (const DailyWindow& window : condition.times_of_day) {
      edges.insert({window.from, window.until});
    }
  };
  std::ranges::for_each(card.prices, add, &Price::condition);
  std::ranges::for_each(card.factors, add, &Factor::condition);

  std::vector<Instant> starts;
  std::set<std::vector<bool>> seen;
  const std::chrono::days cycle(clocks.empty() ? 1 : 7);
  for (std::chrono::days day{0}; day < cycle; ++day) {
    for (const std::chrono::seconds edge : edges) {
      const Run run{.start = Instant(day + edge)};
      std::vector<bool> matched;
      for (const RunCondition& clock : clocks) {
        matched.push_back(RunView(run, {}).meets(clock));
      }
      if (seen.insert(std::move(matched)).second) {
        starts.push_back(run.start);
      }
    }
  }
  return starts;
}

}  // namespace

MaxCharge::MaxCharge(const Policy& policy, const Card& card)
    : zone_(policy.zone), card_(&card), starts_(distinct_starts(card)) {}

// Rates, rounding and minimums all grow with what is held and for how long. So once each expression is fixed at its
// most, the largest run is the dearest, and the ledger's own arithmetic can price it.
std::vector<Result<Charge>> MaxCharge::charges(const RunBounds& bounds, Working working) const {
  Card card;  // with no places in the policy, which users cannot see
  std::vector<Result<Charge>> charges;
  for (const Instant start : starts_) {
    const RunBoundsView view(bounds, start);
    const std::size_t earlier = charges.size();
    bool is_covered = false;
    for (const Price& price : card_->prices) {
      spend(Work::price_tried, bounds.most.account.size() + bounds.most.qos.size());
      try {
        const Match match = view.matches(price.condition);
        if (match != Match::never) {
          spend(Work::charge, bounds.most.tres.size() + price.rates.size() + card_->factors.size());
          card.prices.clear();
          card.prices.push_back(dearest_form(price, view));
          card.factors = dearest_factors(*card_, view);
          charges.push_back(price_run(card, zone_, bounds.most, working));
          check_bounded(charges.back(), bounds);
        }
        if (match == Match::always) {
          is_covered = true;
          break;
        }
      } catch (const EvaluationError& error) {
        charges.emplace_back(Error{printable(error.what())});
      }
    }
    if (!is_covered) {
      charges.emplace_back(Error{charges.size() == earlier ? "no price matches it" : "no price is sure to match it"});
    }
  }
  return charges;
}

}  // namespace tollgate
