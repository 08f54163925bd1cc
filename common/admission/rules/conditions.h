#pragma once

#include "admission/decision.h"
#include "policy/fields/job_view.h"
#include "policy/rule.h"

// All of these throw what evaluating an expression throws.
namespace tollgate {

/// A match on `gpu_type` holds for a request that names none if it may get the type (for a check), or can get no
/// other (for a rewrite).
[[nodiscard]] bool holds(const Condition& condition, const JobView& view, TraceStep::Phase phase);

[[nodiscard]] bool applies(const Exemption& exemption, const JobView& view);

/// The first exception that frees the job of all the rule's checks; null if there is none.
[[nodiscard]] const Exemption* find_exemption(const Rule& rule, const JobView& view);

/// Whether an update changes anything that the rule reads or writes.
[[nodiscard]] bool update_touches(const Rule& rule, const JobView& view);

/// Whether the rule's `refuse`, which holds for the updated job, held before and the update takes the job no further
/// past it. `unchanged` is the job under an update that changes nothing, and the rule applies to it.
[[nodiscard]] bool refusal_is_inherited(const Rule& rule, const JobView& view, const JobView& unchanged);

}  // namespace tollgate
