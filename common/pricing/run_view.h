#pragma once

#include "expr/vocabulary.h"
#include "model/run.h"
#include "policy/billing/billing.h"

namespace tollgate {

/// A run as a rate card sees it. It borrows the run.
class RunView final : public Bindings {
 public:
  RunView(const Run& run, TimeZone zone) : run_(&run), zone_(zone) {}

  [[nodiscard]] Value read(Slot slot) const override;
  /// Whether the run meets the condition's partitions, accounts, QOS, reservations and times, leaving the rest aside.
  [[nodiscard]] bool meets_place_and_start(const RunCondition& condition) const;
  /// Throws as Expression::evaluate does.
  [[nodiscard]] bool meets(const RunCondition& condition) const;

 private:
  [[nodiscard]] bool starts_within(const RunCondition& condition) const;

  const Run* run_;
  TimeZone zone_;
};

}  // namespace tollgate
