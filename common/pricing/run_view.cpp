#include "pricing/run_view.h"

#include <algorithm>

namespace tollgate {

Value RunView::read(Slot slot) const {
  switch (static_cast<BillingSlot>(slot)) {
    case BillingSlot::partition:
      return Value::borrowing(run_->partition);
    case BillingSlot::start:
      return run_->start;
    case BillingSlot::account:
      return to_lower(run_->account);
    case BillingSlot::qos:
      return to_lower(run_->qos);
    case BillingSlot::user:
      return Value::borrowing(run_->user);
    case BillingSlot::reservation:
      return Value::borrowing(run_->reservation);
    case BillingSlot::state:
      return Value::borrowing(run_->state);
    case BillingSlot::cpus:
      return count_of(run_->tres, "cpu");
    case BillingSlot::memory:
      return count_of(run_->tres, "mem");
    case BillingSlot::nodes:
      return count_of(run_->tres, "node");
    case BillingSlot::gpus: {
      Fraction total;
      for (const auto& [type, count] : run_->gpus()) {
        total += count;
      }
      return total;
    }
    case BillingSlot::gpu_type: {
      const TresCounts gpus = run_->gpus();
      return gpus.size() == 1 ? gpus.begin()->first : std::string();
    }
    case BillingSlot::gpu_types: {
      Names types;
      for (const auto& [type, count] : run_->gpus()) {
        if (!type.empty()) {
          types.push_back(type);
        }
      }
      return types;
    }
    case BillingSlot::tres:
      return Value::Map(run_->tres.begin(), run_->tres.end());
    case BillingSlot::elapsed:
      return run_->elapsed;
  }
  return {};
}

bool RunView::starts_within(const RunCondition& condition) const {
  if (condition.times_of_day.empty() && condition.weekdays.empty()) {
    return true;
  }
  const cctz::civil_second local = cctz::convert(run_->start, zone_);
  const std::chrono::seconds time(local - cctz::civil_second(cctz::civil_day(local)));
  const auto covers = [time](const DailyWindow& window) {
    return window.from < window.until ? time >= window.from && time < window.until
                                      : time >= window.from || time < window.until;
  };
  return (condition.times_of_day.empty() || std::ranges::any_of(condition.times_of_day, covers)) &&
         (condition.weekdays.empty() ||
          std::ranges::count(condition.weekdays, cctz::get_weekday(cctz::civil_day(local))) > 0);
}

bool RunView::meets_place_and_start(const RunCondition& condition) const {
  if (!condition.clusters.empty() && run_->cluster.empty()) {
    throw EvaluationError("a price or factor is for some clusters, and the run's cluster is not known");
  }
  return (condition.clusters.empty() || contains(condition.clusters, to_lower(run_->cluster))) &&
         (condition.partitions.empty() || contains(condition.partitions, run_->partition)) &&
         (condition.accounts.empty() || contains(condition.accounts, to_lower(run_->account))) &&
         (condition.qos.empty() || contains(condition.qos, to_lower(run_->qos))) &&
         (condition.reservations.empty() || contains(condition.reservations, run_->reservation)) &&
         starts_within(condition);
}

bool RunView::meets(const RunCondition& condition) const {
  return meets_place_and_start(condition) && (condition.users.empty() || contains(condition.users, run_->user)) &&
         (condition.states.empty() || contains(condition.states, run_->state)) &&
         (!condition.when || condition.when->evaluate(*this).truth());
}

}  // namespace tollgate
