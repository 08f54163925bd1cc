#include "pricing/charge.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/units.h"
#include "policy/billing/billing.h"
#include "pricing/hourly_rate.h"
#include "pricing/run_view.h"

namespace tollgate {
namespace {

constexpr std::int64_t kSecondsInHour = 3600;

Fraction rounded(const Fraction& value, const Rounding& rounding) {
  const Fraction steps = value / rounding.step;
  if (rounding.direction == Rounding::Direction::nearest) {
    return steps.round() * rounding.step;
  }
  return (rounding.direction == Rounding::Direction::up ? steps.ceil() : steps.floor()) * rounding.step;
}

std::string_view direction_words(const Rounding& rounding) {
  constexpr std::array<std::string_view, 3> kWords{"rounded down", "rounded up", "rounded"};
  return kWords.at(static_cast<std::size_t>(rounding.direction));
}

/// Works one run's charge out, step by step. Throws EvaluationError and ArithmeticError.
class ChargeCalculator {
 public:
  ChargeCalculator(const TimeZone& zone, const Run& run, Working working)
      : run_(&run), view_(run, zone), zone_(zone), shown_(working == Working::shown) {}

  Result<Charge> under(const Card& card) {
    const auto price = std::ranges::find_if(card.prices, [this](const Price& candidate) {
      place_ = &candidate.span;
      return view_.meets(candidate.condition);
    });
    if (price == card.prices.end()) {
      return Error{fmt::format("no price matches a run in partition `{}`{}", printable(run_->partition),
                               run_->qos.empty() ? "" : fmt::format(" with QOS `{}`", printable(run_->qos))),
                   card.span.source ? fmt::format("add one to the card on line {}", card.span.line()) : ""};
    }
    if (shown_ && price->span.source) {
      note(fmt::format("the price on line {}{}", price->span.line(),
                       card.from ? ", of the card from " + format_instant(*card.from, zone_) : ""));
    }
    charge_.unit = price->terms.unit;
    const auto rate = base_rate(*price);
    if (!rate) {
      return rate.error();
    }
    charge_.per_hour = *rate;
    apply_factors(card);
    total(price->terms);
    return std::move(charge_);
  }

  /// Of the price or factor that is being worked on.
  [[nodiscard]] std::string place() const { return place_->source ? fmt::format(" on line {}", place_->line()) : ""; }

 private:
  void note(std::string step) { charge_.working.push_back(std::move(step)); }

  [[nodiscard]] Fraction evaluate(const Expression& expression) const {
    const Fraction value = expression.evaluate(view_).number();
    if (value.numerator() < 0) {
      throw EvaluationError(fmt::format("it comes to {}, which is negative", value.readable()));
    }
    return value;
  }

  Result<Fraction> base_rate(const Price& price) {
    const std::string_view shared = shared_gpu_tres_in(run_->tres);
    const bool has_unpriced_shares = !shared.empty() && !prices_shares(price.rates, run_->tres);
    Fraction rate;
    if (price.formula) {
      if (has_unpriced_shares && run_->gpu_shares.empty() && reads_slot(*price.formula, BillingSlot::gpus) &&
          !reads_slot(*price.formula, BillingSlot::tres)) {
        return unknown_share(shared);
      }
      rate = evaluate(*price.formula);
      if (shown_) {
        note(fmt::format("its expression gives {}", rate.readable()));
      }
    } else if (!price.rates.empty() && !prices_gpus(price.rates) &&
               (has_unpriced_shares || !gpus_by_type(run_->tres).empty())) {
      charge_.caveat = fmt::format("GPUs (`{}`) have no price here and cost nothing; add `gpu: 0` if that is meant",
                                   shared.empty() ? kGpuTres : shared);
      if (shown_) {
        note(charge_.caveat);
      }
    }
    const auto table = table_rate(price.rates, price.terms.combine, *run_, shown_ ? &charge_.working : nullptr);
    if (!table) {
      return table.error();
    }
    return round(rate + *table, price.terms.round_per_hour, " an hour");
  }

  Fraction round(const Fraction& value, const std::optional<Rounding>& rounding, std::string_view suffix) {
    const Fraction result = rounding ? rounded(value, *rounding) : value;
    if (shown_ && result != value) {
      note(fmt::format("{}{} is {} to {}", value.readable(), suffix, direction_words(*rounding), result.readable()));
    }
    return result;
  }

  void apply_factors(const Card& card) {
    for (const Factor& factor : card.factors) {
      place_ = &factor.span;
      if (!view_.meets(factor.condition)) {
        continue;
      }
      const Fraction times = evaluate(factor.times);
      const Fraction before = std::exchange(charge_.per_hour, charge_.per_hour * times);
      if (shown_) {
        note(fmt::format("{}: {} x {} = {}", factor.name.empty() ? "the factor" + place() : printable(factor.name),
                         before.readable(), times.readable(), charge_.per_hour.readable()));
      }
    }
  }

  /// After a resize a run pays what it adds to the job's whole time, so that minimums and roundings count once.
  void total(const Terms& terms) {
    const std::chrono::seconds before = run_->before_resize;
    charge_.amount = amount_for(before + run_->elapsed, terms);
    if (before.count() == 0) {
      return;
    }
    const bool was_shown = std::exchange(shown_, false);
    const Fraction paid = amount_for(before, terms);
    charge_.amount = charge_.amount - paid;
    if (was_shown) {
      note(fmt::format("less {} for the {} before the resize = {}", paid.readable(), format_duration(before),
                       charge_.amount.readable()));
    }
  }

  Fraction amount_for(std::chrono::seconds elapsed, const Terms& terms) {
    std::chrono::seconds time = elapsed;
    if (terms.round_time) {
      time = std::chrono::seconds(rounded(time.count(), *terms.round_time).to_integer());
    }
    if (shown_ && std::max(time, terms.minimum_time) != elapsed) {
      note(time < terms.minimum_time ? fmt::format("{} counts as the minimum of {}", format_duration(elapsed),
                                                   format_duration(terms.minimum_time))
                                     : fmt::format("{} is {} to {}", format_duration(elapsed),
                                                   direction_words(*terms.round_time), format_duration(time)));
    }
    time = std::max(time, terms.minimum_time);
    Fraction amount = charge_.per_hour * Fraction(time.count(), kSecondsInHour);
    if (shown_) {
      note(fmt::format("{} an hour x {} = {} {}", charge_.per_hour.readable(), format_duration(time), amount.readable(),
                       printable(charge_.unit)));
    }
    amount = round(amount, terms.round_charge, "");
    if (charge_.per_hour != 0 && amount < terms.minimum_charge) {
      amount = terms.minimum_charge;
      if (shown_) {
        note(fmt::format("raised to the minimum charge of {}", amount.readable()));
      }
    }
    return amount;
  }

  const Run* run_;
  RunView view_;
  TimeZone zone_;
  bool shown_;
  const Span* place_ = nullptr;
  Charge charge_;
};

}  // namespace

Result<Charge> price_run(const Policy& policy, const Run& run, Working working) {
  if (!policy.billing) {
    return Error{"the policy has no prices", "add a `billing` section"};
  }
  const Card* card = policy.billing->card_at(run.start);
  if (card == nullptr) {
    return Error{fmt::format("no rate card is in force before {}",
                             format_instant(*policy.billing->cards.front().from, policy.zone)),
                 "add a card with an earlier `from`"};
  }
  if (TresCounts shares = policy.billing->gpu_shares_in(run.tres); !shares.empty()) {
    Run with_shares = run;
    with_shares.gpu_shares = std::move(shares);
    return price_run(*card, policy.zone, with_shares, working);
  }
  return price_run(*card, policy.zone, run, working);
}

Result<Charge> price_run(const Card& card, const TimeZone& zone, const Run& run, Working working) {
  ChargeCalculator calculator(zone, run, working);
  const auto failure = [&calculator](const std::exception& error) {
    // Users are shown only the message.
    return Error{fmt::format("a price or factor cannot be worked out: {}", error.what()),
                 "it is the one" + calculator.place()};
  };
  try {
    return calculator.under(card);
  } catch (const EvaluationError& error) {
    return failure(error);
  } catch (const ArithmeticError& error) {
    return failure(error);
  }
}

}  // namespace tollgate
