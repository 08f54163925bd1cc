#pragma once

#include <vector>

#include "forecast/forecast.h"
#include "policy/fields/job_view.h"

namespace tollgate {

/// What some components of a heterogeneous job may get between them.
struct Totals {
  Range nodes;
  Range cpus;
  Range gpus;
  Range memory;
  /// GPUs, each counted by its `share`.
  Range whole_gpus;

  /// `quantity` is one of the first four.
  [[nodiscard]] const Range& of(Quantity quantity) const;
  void add(const Totals& other);
};

/// What one component may get, in whichever of its partitions it runs. `memo` has the policy.
[[nodiscard]] Totals totals_of(const Request& component, Memo& memo);

/// Adds `whole_gpus`, and the fields that add up a heterogeneous job.
void add_total_fields(std::vector<Field>& fields);

}  // namespace tollgate
