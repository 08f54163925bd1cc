#include <fmt/format.h>

#include <algorithm>

#include "admission/admit.h"
#include "admission/funds.h"
#include "admission/rules/branching.h"
#include "admission/rules/conditions.h"
#include "admission/rules/wording.h"
#include "admission/user_options/max_cost.h"
#include "core/work.h"
#include "forecast/admitted.h"
#include "model/defaults.h"

namespace tollgate {
namespace {

/// "cpus is 64, above 1 to 4", for each quantity that is outside its range.
Names misses_of(const Forecast& allocated, const Forecast& expected) {
  Names misses;
  for (std::size_t index = 0; index < kQuantityCount; ++index) {
    const Fraction& value = allocated.ranges.at(index).least;
    if (const auto& [least, most] = expected.ranges.at(index); value < least || value > most) {
      const Field& field = field_of(static_cast<Quantity>(index));
      const auto shown = [&](const Fraction& amount) { return format_value(amount, field.type); };
      misses.push_back(fmt::format("{} is {}, {} {}{}", field.name, shown(value), value > most ? "above" : "below",
                                   least == most ? "" : shown(least) + " to ", shown(most)));
    }
  }
  return misses;
}

Request as_placed(Request job, const Allocation& allocation) {
  job.partition = allocation.partition;
  if (!allocation.qos.empty()) {
    job.qos = allocation.qos;
  }
  if (job.reservation && !allocation.reservation.empty()) {
    job.reservation = allocation.reservation;
  }
  return job;
}

/// The job as rules and prices see it, with one given forecast.
class JobWithForecast {
 public:
  JobWithForecast(const Policy& policy, const Cluster& cluster, const Start& start, const Request& job,
                  const Forecast& forecast)
      : memo_(cluster),
        context_(memo_, start.owner, job, start.now),
        view(context_, job, start.allocation.partition),
        quoting{policy, memo_, start.owner, start.now},
        priced(job) {
    memo_.policy = &policy;
    memo_.prices = job_prices(policy);
    memo_.forecaster.overrule(job, view.partition(), forecast);
  }

 private:
  Memo memo_;
  JobContext context_;

 public:
  const JobView view;
  const QuoteContext quoting;
  const PricedJob priced;
};

/// Only what the job breaks now and did not as it was admitted counts, so an edit of the policy stops nothing.
void check_rule_at_start(const Rule& rule, const JobView& expected, const JobView& allocated, bool has_other_terms,
                         Branching& branching, Decision& decision) {
  constexpr auto kPhase = TraceStep::Phase::check;
  const bool tolerates_doubt = rule.unsure == Unsure::accept || rule.unsure == Unsure::warn;
  if ((rule.limits.empty() && !rule.refuse) || rule.mode != Mode::enforce || !rule.on_submit ||
      !branching.applies(rule, allocated, kPhase) || find_exemption(rule, allocated) != nullptr) {
    return;
  }
  const bool was_exempt = find_exemption(rule, expected) != nullptr;
  if (!has_other_terms && (was_exempt || tolerates_doubt)) {
    return;
  }
  const bool applied = !was_exempt && branching.applies(rule, expected, kPhase);
  const auto refuse = [&](std::string_view cause) {
    decision.accepted = false;
    decision.findings.push_back({Finding::Kind::refusal, rule.id, one_line(cause)});
  };
  if (rule.refuse && has_other_terms && !applied) {
    refuse(rule.refuse->evaluate(allocated).text());
  }
  for (const Limit& limit : rule.limits) {
    const auto breach =
        limit.field->has_range() || has_other_terms ? find_breach(rule, limit, allocated) : std::nullopt;
    if (breach && breach->is_certain && !(applied && find_breach(rule, limit, expected))) {
      refuse(describe_breach(*breach, allocated));
    }
  }
}

/// A job that costs too much also as it was `expected` is excused, since then a price has risen. That may be null.
std::optional<std::string> excess_cost(const Policy& policy, const Cluster& cluster, const Start& start,
                                       const JobWithForecast* expected, const JobWithForecast& allocated) {
  Memo memo(cluster);
  std::vector<PricedJob> others;
  for (const Request& other : start.other_components) {
    std::ignore = others.emplace_back(other).costs({policy, memo, start.owner, start.now});  // by its own forecast
  }
  if (expected != nullptr && MaxCost(expected->quoting, *start.max_cost, others).violation_by(expected->priced)) {
    return std::nullopt;
  }
  return MaxCost(allocated.quoting, *start.max_cost, others).violation_by(allocated.priced);
}

/// `settle` gives what the job gets, from its forecast as it is today.
template <typename Settle>
Decision compare_with_admitted(const Policy& policy, const Cluster& cluster, const Start& start, Settle settle) {
  // The job is seen twice, so that whatever was admitted can be judged here too.
  WorkBudget budget{.limit = (2 * kMaxWork) + (kWorkPerComponent * start.other_components.size())};
  const WorkScope scope(budget);
  Decision decision;
  const Partition* partition = cluster.find_partition(start.allocation.partition);
  if (partition == nullptr) {
    return decision;
  }
  Forecast expected = forecast(start.job, cluster, *partition);
  const Forecast allocated = settle(expected);
  lower_to_admitted(expected, start.admitted, partition->name);
  const Names misses = misses_of(allocated, expected);
  const Request job = as_placed(start.job, start.allocation);
  const AdmittedTimes times = admitted_times(start.admitted, partition->name);
  Request admitted = job;
  if (std::string reservation = admitted_reservation(start.admitted); !job.reservation && !reservation.empty()) {
    admitted.reservation = std::move(reservation);
  }
  if (times.limit && *times.limit < effective_time(job, cluster, start.owner, *partition)) {
    admitted.time_limit = times.limit;
  }
  const bool has_other_terms = admitted != job;
  const bool has_more_over_time = start.max_cost && times.over_time && *times.over_time < partition->over_time;
  if (misses.empty() && !has_other_terms && !has_more_over_time) {
    return decision;
  }
  if (!misses.empty()) {
    decision.findings.push_back({Finding::Kind::forecast_miss, "", join(misses, "; ")});
  }

  const JobWithForecast as_expected(policy, cluster, start, admitted, expected);
  const JobWithForecast as_is(policy, cluster, start, job, allocated);
  Branching branching(false, false);
  for (const Rule& rule : policy.rules) {
    try {
      check_rule_at_start(rule, as_expected.view, as_is.view, has_other_terms, branching, decision);
    } catch (const UnknownTable&) {
      continue;
    } catch (const std::runtime_error& error) {
      decision.findings.push_back({Finding::Kind::error, rule.id, one_line(error.what())});
    }
  }
  if (!start.max_cost || !policy.billing) {
    return decision;
  }
  if (const auto excess = excess_cost(policy, cluster, start, has_more_over_time ? nullptr : &as_expected, as_is)) {
    decision.accepted = false;
    decision.findings.push_back({Finding::Kind::refusal, std::string(kMaxCostOption), *excess});
  }
  return decision;
}

}  // namespace

Decision admit_start(const Policy& policy, const Cluster& cluster, const Start& start) {
  return compare_with_admitted(policy, cluster, start,
                               [&](const Forecast& today) { return as_allocated(today, start.allocation); });
}

Decision admit_preemption(const Policy& policy, const Cluster& cluster, const Start& start) {
  return compare_with_admitted(policy, cluster, start, [](Forecast today) {
    // Of these the least is also the cheapest. A ratio can be anywhere in its range.
    for (const Quantity total : {Quantity::nodes, Quantity::cpus, Quantity::gpus, Quantity::memory}) {
      today[total].most = today[total].least;
    }
    return today;
  });
}

}  // namespace tollgate
