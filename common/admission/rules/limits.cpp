#include "admission/rules/limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/conditions.h"
#include "core/work.h"
#include "policy/fields/totals.h"

namespace tollgate {
namespace {

bool is_per_gpu(const Field& field) {
  return field.quantity == Quantity::cpus_per_gpu || field.quantity == Quantity::memory_per_gpu;
}

Forecaster::Forecasts& forecasts_on_at_most(std::int64_t nodes, const JobView& view) {
  Forecaster& forecaster = view.context().memo.forecaster;
  Request request = view.request();
  cap_node_count(request, nodes, forecaster, view.partition());
  return forecaster.of(request);
}

/// Slurm refuses a time limit that cannot meet --deadline, and a little of that time passes before the next try.
Fraction within_deadline(const Fraction& seconds, const JobView& view) {
  const Request& request = view.request();
  if (!request.deadline || request.time_min) {
    return seconds;
  }
  const auto left = *request.deadline - std::max(view.context().now, request.begin.value_or(Instant()));
  constexpr std::int64_t kMargin = 300;
  return left.count() > 2 * kMargin ? std::min(seconds, Fraction(((left.count() / kMargin) - 1) * kMargin)) : seconds;
}

Fix fix_by_option(const Breach& breach, const JobView& view) {
  const Field& field = *breach.field;
  const bool is_time = field.type.is(Type::duration);
  const Fraction step = is_time ? 60 : 1;
  const Fraction steps = (is_time && breach.is_maximum ? within_deadline(breach.bound, view) : breach.bound) / step;
  const Fraction target = (breach.is_maximum ? steps.floor() : steps.ceil()) * step;
  const std::string text = is_time ? format_slurm_duration(std::chrono::seconds(target.to_integer())) : target.exact();
  Fix fix{{}, {}, view.request()};
  field.write(fix.result, target, view);
  fix.add = {fmt::format("{}={}", field.option,
                         field.content == Field::Content::array_throttle ? fix.result.array.value_or("") : text)};
  if (field.content == Field::Content::time_limit && fix.result.time_min != view.request().time_min) {
    fix.add.push_back("--time-min=" + text);
  }
  return fix;
}

/// The maximum or minimum that `amount` is beyond; nothing if it is within.
std::optional<Fraction> broken_bound(const Rule& rule, const Limit& limit, bool is_maximum, const Fraction& amount,
                                     const JobView& view, const Exemption** widened_by) {
  const auto is_beyond = [&](const Fraction& it, const Fraction& bound) {
    return is_maximum ? it > bound : it < bound;
  };
  const Value own = bound_of(limit, is_maximum, view);
  if (own.is_null() || !is_beyond(amount, own.number())) {
    return std::nullopt;
  }
  Fraction widest = own.number();
  for (const Exemption& exemption : rule.exemptions) {
    const auto wider = std::ranges::find(exemption.limits, limit.field, &Limit::field);
    const Value bound =
        wider != exemption.limits.end() && applies(exemption, view) ? bound_of(*wider, is_maximum, view) : Value();
    if (!bound.is_null() && is_beyond(bound.number(), widest)) {
      widest = bound.number();
      if (widened_by != nullptr) {
        *widened_by = &exemption;
      }
    }
  }
  return is_beyond(amount, widest) ? std::optional(widest) : std::nullopt;
}

/// A breach of a total as one of this component's own quantity, of which the other components leave it less.
Breach own_part(Breach breach, const JobView& view) {
  if (const auto quantity = breach.field->sums) {
    breach.field = &field_of(*quantity);
    breach.bound = breach.bound - view.context().memo.other_components->of(*quantity).most;
  }
  return breach;
}

}  // namespace

Value bound_of(const Limit& limit, bool is_maximum, const JobView& view) {
  const std::optional<Expression>& bound = is_maximum ? limit.max : limit.min;
  return bound ? bound->evaluate(view) : Value();
}

std::optional<Breach> find_breach(const Rule& rule, const Limit& limit, const JobView& view,
                                  const Exemption** widened_by) {
  const Value least = limit.field->value(view);
  if (least.is_null() || (is_per_gpu(*limit.field) && view.forecast()[Quantity::gpus].most == 0)) {
    return std::nullopt;
  }
  const Fraction& low = least.number();
  const Fraction high = limit.field->has_range() ? limit.field->most(view).number() : low;
  const Field* field = limit.field;
  if (field->sums && view.context().memo.other_components == nullptr) {
    field = &field_of(*field->sums);
  }
  if (const auto max = broken_bound(rule, limit, true, high, view, widened_by)) {
    const bool is_certain = low > *max;
    return Breach{field, true, is_certain, *max, is_certain ? low : high, high - *max};
  }
  if (const auto min = broken_bound(rule, limit, false, low, view, widened_by)) {
    const bool is_certain = high < *min;
    return Breach{field, false, is_certain, *min, is_certain ? high : low, *min - low};
  }
  return std::nullopt;
}

bool breach_is_inherited(const Rule& rule, const Limit& limit, const Breach& breach, const JobView& unchanged) {
  const auto before = find_breach(rule, limit, unchanged);
  if (!before || before->is_maximum != breach.is_maximum || before->excess < breach.excess) {
    return false;
  }
  // A breach is new if an exception covered it before, or if it was only possible and is now certain.
  const Exemption* exemption = find_exemption(rule, unchanged);
  return exemption == nullptr && (before->is_certain || !breach.is_certain);
}

std::optional<std::int64_t> closing_node_count(const Breach& breach, const JobView& view,
                                               const std::vector<JobView>& all_views) {
  if (breach.field->sums) {
    return closing_node_count(own_part(breach, view), view, all_views);
  }
  // A lower maximum makes Slurm forget a list of node counts.
  if (breach.is_certain || !breach.is_maximum || !breach.field->quantity || view.request().lists_node_counts) {
    return std::nullopt;
  }
  const Range& nodes = view.forecast()[Quantity::nodes];
  std::optional<std::int64_t> best;
  for (std::int64_t low = nodes.least.to_integer(), high = nodes.most.to_integer() - 1; low <= high;) {
    const std::int64_t middle = low + ((high - low) / 2);
    const Forecast& capped = forecasts_on_at_most(middle, view).in(view.partition());
    if (capped.fits && capped[*breach.field->quantity].most > breach.bound) {
      high = middle - 1;
    } else {
      if (capped.fits) {
        best = middle;
      }
      low = middle + 1;
    }
  }
  if (!best || all_views.size() == 1) {
    return best;
  }
  Forecaster::Forecasts& capped = forecasts_on_at_most(*best, view);
  const auto is_spoilt = [&](const JobView& other) {
    return other.forecast().fits && !capped.in(other.partition()).fits;
  };
  return std::ranges::none_of(all_views, is_spoilt) ? best : std::nullopt;
}

std::vector<Fix> fixes_for(const Breach& breach, const JobView& view) {
  if (breach.field->sums) {
    return fixes_for(own_part(breach, view), view);
  }
  if (const auto quantity = breach.field->quantity) {
    return (breach.is_maximum ? fixes_to_lower : fixes_to_raise)(*quantity, breach.bound, view.request(),
                                                                 view.context().memo.forecaster, view.partition());
  }
  const Fraction smallest = breach.field->type.is(Type::duration) ? 60 : 1;
  if (breach.field->option.empty() || breach.bound < smallest) {
    return {};
  }
  return {fix_by_option(breach, view)};
}

std::optional<Fix> placement_fix(const Breach& breach, const JobView& view, const std::vector<JobView>& all_views) {
  std::vector<Fix> fixes;
  try_advice([&] { fixes = fixes_for(breach, view); });
  for (Fix& fix : fixes) {
    Forecaster::Forecasts& fixed = view.context().memo.forecaster.of(fix.result);
    const auto keeps_job = [&](const JobView& other) {
      const Forecast& before = other.forecast();
      const Forecast& after = fixed.in(other.partition());
      const auto is_kept = [&](Quantity quantity) { return after[quantity].least == before[quantity].least; };
      return !before.fits || (after.fits && std::ranges::all_of(std::array{Quantity::tasks, Quantity::cpus,
                                                                           Quantity::gpus, Quantity::memory},
                                                                is_kept));
    };
    if (fix.drop.empty() && std::ranges::all_of(all_views, keeps_job)) {
      return std::move(fix);
    }
  }
  return std::nullopt;
}

}  // namespace tollgate
