#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admission/rules/branching.h"
#include "admission/rules/conditions.h"
#include "admission/rules/judge.h"
#include "admission/rules/limits.h"
#include "policy/fields/job_view.h"

namespace tollgate {

/// A failed check of an enforced rule, in one partition.
struct Violation {
  const Rule* rule;
  std::string partition;
  /// Absent for `refuse`, and for a rule that could not be evaluated.
  std::optional<Breach> breach;
  std::string cause;
  std::string hint;
  /// It refuses the job in all of its partitions.
  bool is_final = false;
  /// A sentence that says what to change, once one is known.
  std::string fix = {};
};

/// The violations in which one rule says the same, in the order of the first of each.
[[nodiscard]] std::vector<std::vector<Violation*>> group_violations(std::vector<Violation>& violations);

/// The job as submitted or updated, before any rule has seen it.
[[nodiscard]] Decision opening_decision(const Submission& submission);

/// The state of judging one job once. It cannot be copied or moved, since its views point into it.
class RuleRun {
 public:
  /// `outcome` comes from `opening_decision`, and is filled in.
  RuleRun(const Policy& rules, Memo& memo, const Submission& submitted, Decision& outcome, bool enforces_audit = false);
  RuleRun(const RuleRun&) = delete;
  RuleRun& operator=(const RuleRun&) = delete;

  /// Makes the views and the candidates anew.
  void replace_job(Request&& job);
  /// The same for a rule's rewrite in the view `cause`, which settles the rule's groups.
  void replace_job(Request&& job, const Rule& rule, const JobView& cause);
  [[nodiscard]] const std::vector<JobView>& views(Lists lists = {}) const { return views_->of(lists); }
  /// The positions of the rules worth trying, ascending.
  [[nodiscard]] const RuleIndex::Positions& candidates() const { return candidates_; }
  /// What `view` would be under an update that changes nothing. Only during an update.
  [[nodiscard]] JobView unchanged(const JobView& view) const;

  [[nodiscard]] bool is_update() const { return submission.old != nullptr; }
  /// Whether the rule's `during` includes this submission or update.
  [[nodiscard]] bool concerns(const Rule& rule) const { return is_update() ? rule.on_update : rule.on_submit; }
  /// Whether the rule's condition holds in one of `views()`, and its groups lead to it.
  [[nodiscard]] bool applies(const Rule& rule, const JobView& view, TraceStep::Phase phase) {
    return rule.place.group ? branching_.applies(rule, view, phase) : holds(rule.condition, view, phase);
  }
  /// The same for a check of the job before an update.
  [[nodiscard]] bool applied_before(const Rule& rule, const JobView& unchanged_view) const {
    return Branching(true, enforces_audit_).applies(rule, unchanged_view, TraceStep::Phase::check);
  }
  /// Whether this is an update, and the job broke the limit at least as far before it.
  [[nodiscard]] bool inherits(const Rule& rule, const Limit& limit, const Breach& breach, const JobView& view) const;
  /// Whether some partition is left, and no violation is final.
  [[nodiscard]] bool passes() const;
  [[nodiscard]] bool has_partition_left() const;
  [[nodiscard]] bool has_violation_in(std::string_view partition) const;

  /// A rule in audit mode is left out, unless this is the run that finds what enforcing it would do.
  bool takes(const Rule& rule) {
    if (rule.mode != Mode::audit || enforces_audit_) {
      return true;
    }
    has_left_out_rule = true;
    return false;
  }

  void note_rewrite(JobChange change);
  void note_exception(const Rule& rule, const Exemption& exemption);
  /// Adds a violation, unless the rule has just raised the same one under another QOS or reservation.
  void add_violation(Violation violation);
  /// Adds a finding, unless the same one is there.
  void report(Finding::Kind kind, const Rule& rule, std::string_view message);
  /// Logs that a rule could not be evaluated. That is a violation, unless the rule has `on_error: accept` and the cause
  /// is not in the request.
  void report_error(const Rule& rule, TraceStep::Phase phase, const JobView& view, const std::runtime_error& error);
  void trace(const Rule& rule, TraceStep::Phase phase, const JobView& view, TraceStep::Outcome outcome,
             std::string_view detail = {});

  const Policy& policy;
  const Submission& submission;
  const JobContext context;
  Decision& decision;
  std::vector<Violation> violations;
  /// The fields that rules in groups have changed.
  std::vector<std::pair<const Rule*, const Field*>> written_in_groups;
  bool has_left_out_rule = false;
  /// The first rule that needs what the name service has not yet said of the owner.
  const Rule* waits_for_owner = nullptr;

 private:
  void view_anew();
  void spend_on_finding(std::size_t bytes) const;

  bool enforces_audit_;
  Branching branching_;

  std::optional<JobContext> unchanged_context_;
  std::optional<JobViews> old_views_;
  std::optional<JobViews> views_;
  RuleIndex::Positions candidates_;
};

/// Phase one: `default`, `set`, `add` and `over: cap`, in file order.
void rewrite_job(RuleRun& run);

/// Phase two: every check, on the final job. Sets a maximum node count where that keeps the job within a limit.
void check_job(RuleRun& run);

/// Finds command-line changes that clear the violations of a new job, and proves each by judging its result.
void find_fixes(RuleRun& run);

}  // namespace tollgate
