#pragma once

#include <vector>

#include "core/result.h"
#include "policy/billing/billing.h"
#include "pricing/charge.h"
#include "pricing/quote/run_bounds.h"

namespace tollgate {

/// The most that a card can charge for runs within these bounds, whenever they start and however they end.
class MaxCharge {
 public:
  /// Borrows the card.
  MaxCharge(const Policy& policy, const Card& card);

  /// The highest charge of each price that may apply, and the cause of each way to be left unpriced. Throws
  /// NoMaxCharge where an expression cannot be bounded.
  [[nodiscard]] std::vector<Result<Charge>> charges(const RunBounds& bounds, Working working) const;

 private:
  TimeZone zone_;
  const Card* card_;
  /// A start for each way in which the card's times of day and weekdays can match together, on a clock at UTC.
  std::vector<Instant> starts_;
};

struct NoMaxCharge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tollgate
