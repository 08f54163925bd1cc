#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admission/rules/judge.h"
#include "core/diagnostic.h"
#include "core/result.h"
#include "expr/type.h"
#include "expr/value.h"
#include "policy/fields/job_view.h"

namespace tollgate {

struct FieldValue {
  std::string_view name;
  Type type;
  const Field* field;
  /// What rules read as `job.NAME`, with Slurm's defaults filled in.
  Value value;
  /// What the request itself states; not present where Slurm's default will apply, or the field is only derived.
  Value stated;
};

/// Every field of `job` but its script, as seen in its first partition. `partition` holds the whole comma list.
[[nodiscard]] std::vector<FieldValue> describe_job(const Request& job, Memo& memo, const Owner& owner, Instant now);

/// One spelling for all values of the field that mean the same, which a test's `job` reads back. It is empty for a
/// value that is not set.
[[nodiscard]] std::string exact_text(const Value& value, const FieldValue& field, const TimeZone& zone = {});

struct Evaluated {
  Type type;
  Value value;
};

/// The value of one expression, as a check would see it after the policy's rewrites, in the job's first partition.
/// An error holds the rendered diagnostics, or the cause.
Result<Evaluated> evaluate_for_job(Source expression, const Policy& policy, const Cluster& cluster,
                                   const Submission& submission);

}  // namespace tollgate
