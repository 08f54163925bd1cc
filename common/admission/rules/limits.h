#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "admission/fixes/fixes.h"
#include "policy/fields/job_view.h"
#include "policy/rule.h"

namespace tollgate {

/// A limit that the job breaks, or may break.
struct Breach {
  const Field* field;
  bool is_maximum;
  /// It is broken wherever the job lands.
  bool is_certain;
  Fraction bound;
  /// If certain, the end of the job's range that is nearest the bound; else the far end.
  Fraction amount;
  /// How far past the bound the far end is.
  Fraction excess;
};

/// Compares the job with the widest bound that the rule or one of its exceptions gives it. An exception that it needed
/// is put in `widened_by`. Throws what evaluating an expression throws.
[[nodiscard]] std::optional<Breach> find_breach(const Rule& rule, const Limit& limit, const JobView& view,
                                                const Exemption** widened_by = nullptr);

/// The limit's maximum or minimum for this job, before any exception; null if it has none.
[[nodiscard]] Value bound_of(const Limit& limit, bool is_maximum, const JobView& view);

/// Whether the job broke the limit at least as far before an update. `unchanged` is the job as it was, and
/// the rule applies to it.
[[nodiscard]] bool breach_is_inherited(const Rule& rule, const Limit& limit, const Breach& breach,
                                       const JobView& unchanged);

/// The largest maximum node count under which the job keeps within the limit in `view` and still fits wherever it did.
[[nodiscard]] std::optional<std::int64_t> closing_node_count(const Breach& breach, const JobView& view,
                                                             const std::vector<JobView>& all_views);

/// Changes to the request of `view` that may mend the breach, the gentlest first.
[[nodiscard]] std::vector<Fix> fixes_for(const Breach& breach, const JobView& view);

/// Options that mend a breach which depends on the placement, and in no partition change the job's tasks or its least
/// CPUs, GPUs and memory.
[[nodiscard]] std::optional<Fix> placement_fix(const Breach& breach, const JobView& view,
                                               const std::vector<JobView>& all_views);

}  // namespace tollgate
