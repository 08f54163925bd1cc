#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "admission/decision.h"
#include "pricing/quote/quote.h"

namespace tollgate {

/// A job's --max-cost. It borrows all that it is given.
class MaxCost {
 public:
  /// `others` are the other components of a heterogeneous job, which share the amount.
  MaxCost(const QuoteContext& context, const Fraction& amount, std::span<const PricedJob> others)
      : context_(context), amount_(amount), others_(others) {}

  /// A sentence that says why `job` could cost more, if it could.
  [[nodiscard]] std::optional<std::string> violation_by(const PricedJob& job) const;

  /// Whether `job` is within the amount. With a `limit`, it and the other components have that time limit.
  [[nodiscard]] bool fits(const PricedJob& job, std::optional<std::chrono::minutes> limit) const;

  /// Refuses an accepted update if `change`, or a part that Slurm may be left with, makes `job` dearer and takes it
  /// over the amount. `unforeseeable` is as for partial_updates.
  void check_update(const Request& job, const Request& change, bool unforeseeable, Decision& decision) const;

 private:
  [[nodiscard]] Result<Costs> total(const PricedJob& job) const;
  [[nodiscard]] bool covers(const Result<Costs>& costs, const Costs& tolerated = {}) const;
  [[nodiscard]] std::string describe_excess(const Result<Costs>& costs) const;

  const QuoteContext& context_;
  Fraction amount_;
  std::span<const PricedJob> others_;
};

}  // namespace tollgate
