#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "core/result.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/user.h"
#include "policy/billing/billing.h"
#include "policy/policy.h"
#include "pricing/charge.h"
#include "pricing/quote/amounts.h"
#include "pricing/quote/max_charge.h"
#include "pricing/quote/run_bounds.h"

namespace tollgate {

/// Who asks for a price, where and when.
struct QuoteContext {
  const Policy& policy;
  Memo& memo;
  const Owner& owner;
  Instant now;
};

struct Quote {
  /// The most for all tasks of an array together. There are several where the unit depends on the placement.
  Costs most;
  /// How the amounts come about, a step a line.
  Names working;
};

inline constexpr std::string_view kNoTimeLimit = "it has no time limit";

/// The most that one task may cost in one partition.
struct TaskCost {
  std::string partition;
  std::string unit;
  /// Absent if it has no bound.
  std::optional<Fraction> most;
  /// Why it has none, in words that follow "since".
  std::string cause = {};
  /// False if none of the runs that it may have there has a price.
  bool has_price = true;

  auto operator<=>(const TaskCost&) const = default;
};

/// A job or a component, with what it may hold and cost. Each is worked out when first asked for, and kept, so that
/// trying many time limits or adding up many components is cheap. It borrows the policy of its first QuoteContext.
class PricedJob {
 public:
  explicit PricedJob(Request job) : job_(std::move(job)) {}

  [[nodiscard]] const Request& job() const { return job_; }
  /// The most that it can cost if each task runs once, within its time limit, under the card in force at its earliest
  /// start. An error says why there is no such amount.
  [[nodiscard]] const Result<Costs>& costs(const QuoteContext& context) const;
  [[nodiscard]] Result<Costs> costs_for(const QuoteContext& context, std::chrono::minutes limit) const;
  /// What one task may cost in each partition. A cost has no bound if any run that it may have there has no price.
  /// A `limit` takes the place of the job's time limit.
  [[nodiscard]] std::vector<TaskCost> task_costs(const QuoteContext& context,
                                                 std::optional<std::chrono::minutes> limit = std::nullopt) const;
  /// How `costs`, which must be amounts, come about.
  [[nodiscard]] Names working(const QuoteContext& context) const;

 private:
  /// What it may hold, and the card that it pays by.
  struct ComponentBounds {
    const Card* card;
    MaxCharge max_charge;
    std::vector<RunBounds> runs;
    std::int64_t tasks;
  };

  [[nodiscard]] const Result<ComponentBounds>& bounds(const QuoteContext& context) const;

  Request job_;
  mutable std::optional<Result<ComponentBounds>> bounds_;
  mutable std::optional<Result<Costs>> costs_;
};

/// What an hour costs with the least that the job may get, were it to start now. Empty if it has no price.
[[nodiscard]] Costs least_rates(const QuoteContext& context, const Request& job);

/// `own` and the costs of the other components of a heterogeneous job, each at `limit` if that is given.
[[nodiscard]] Result<Costs> total_costs(const QuoteContext& context, Result<Costs> own,
                                        std::span<const PricedJob> others,
                                        std::optional<std::chrono::minutes> limit = std::nullopt);

}  // namespace tollgate
