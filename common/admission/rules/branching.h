#pragma once

#include <cstddef>
#include <exception>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "admission/decision.h"
#include "policy/fields/job_view.h"
#include "policy/rule.h"
#include "policy/rule_index.h"

namespace tollgate {

/// Which way one job takes through the policy's groups, in each of its views. A group judges the job as it is, until a
/// rule inside rewrites it. From then on the group keeps its way, as a script's `if` block does.
class Branching {
 public:
  Branching(bool is_update, bool enforces_audit) : is_update_(is_update), enforces_audit_(enforces_audit) {}

  /// Whether the rule's condition and its groups' hold, and no earlier branch does. `view` must live until
  /// `forget_views`. Throws what evaluating an expression throws.
  [[nodiscard]] bool applies(const Rule& rule, const JobView& view, TraceStep::Phase phase);
  /// What keeps the job from a rule, if that is a group or an earlier branch.
  [[nodiscard]] std::string why_not(const Rule& rule, const JobView& view, TraceStep::Phase phase);

  /// Settles the groups around a rule that is about to rewrite the job for `cause`, which is one of `views`.
  void settle(const Rule& rule, const JobViews& views, const JobView& cause);
  /// Adds the rules of the settled groups, which apply whatever the job matches now.
  void add_settled(RuleIndex::Positions& candidates) const;
  void forget_views() { current_.clear(); }

 private:
  /// What a group does with a job that has reached it, whichever type of GPU the job gets.
  struct Way {
    bool enters = false;
    /// The number of branches if none holds.
    std::size_t branch = 0;
    /// A condition failed: that of `branch` if the job enters, and else the group's.
    std::exception_ptr error = nullptr;
  };

  /// A view's partition, QOS and reservation.
  using ViewName = std::tuple<std::string, std::string, std::string>;

  struct Settled {
    std::map<ViewName, Way> ways;
    /// The view that was rewritten. One that a rewrite adds takes its way.
    ViewName cause;
  };

  [[nodiscard]] static ViewName name_in(const Group& group, const JobView& view);
  [[nodiscard]] bool considers(const Branch& branch) const;
  [[nodiscard]] Way find_way(const Group& group, const JobView& view) const;
  [[nodiscard]] const Way& way_of(const Group& group, const JobView& view);
  [[nodiscard]] bool is_inside(const Group& group, const JobView& view, TraceStep::Phase phase);
  [[nodiscard]] bool reaches(const Place& place, const JobView& view, TraceStep::Phase phase);

  bool is_update_;
  bool enforces_audit_;
  std::map<std::pair<const Group*, const JobView*>, Way> current_;
  std::map<const Group*, Settled> settled_;
};

}  // namespace tollgate
