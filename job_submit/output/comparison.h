#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "admission/decision.h"
#include "model/cluster.h"
#include "slurm/plugin.h"
#include "state/decision_record.h"

namespace tollgate {

/// The two outcomes of a request that tollgate_before has seen, as the hooks leave them. Each job is as Slurm would
/// store it, so that writing a default in is no change.
struct Comparison {
  struct Outcome {
    bool accepted = false;
    Names rules;
    std::string message;
    /// Null unless it is accepted, and is not as typed.
    std::unique_ptr<Request> job;

    void set_verdict(bool is_accepted, const std::vector<Finding>& findings, const std::vector<JobChange>& rewrites);
  };

  /// For an update, the job with the change that was typed.
  std::unique_ptr<Request> typed;
  Outcome now;
  Outcome alone;
  Names reached;
  /// The fields that no rule knows: first all of them as typed, and then those that another plugin has changed.
  std::vector<tg_other_field> other_fields;
  /// See kTrialMark.
  bool is_trial = false;
};

/// Names the fields that the outcomes change. Its work is bounded, like a submission's.
[[nodiscard]] RecordedComparison record_of(const Comparison& comparison, const Cluster& cluster, Instant at);

}  // namespace tollgate
