#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "admission/rules/conditions.h"
#include "admission/rules/rule_run.h"
#include "admission/rules/wording.h"
#include "core/work.h"

namespace tollgate {
namespace {

constexpr auto kChecking = TraceStep::Phase::check;
using Outcome = TraceStep::Outcome;

/// A maximum node count that keeps the job within a rule's limit.
struct NodeCap {
  std::int64_t nodes;
  const Rule* rule;
  const JobView* view;
};

/// What `unsure: fix` adds.
struct AddedOptions {
  Fix fix;
  const Rule* rule;
  const JobView* view;
  std::string cause;
};

struct Warning {
  const Rule* rule;
  const JobView* view;
  std::string message;
};

/// A branch with no action, which only keeps the later ones out.
bool only_stops(const Rule& rule) { return rule.place.is_branch() && !rule.checks_job() && !rule.rewrites_job(); }

/// One pass of all checks over the job.
class CheckPass {
 public:
  CheckPass(RuleRun& run, bool may_close, bool may_add) : run_(run), may_close_(may_close), may_add_(may_add) {}

  void run() {
    for (const std::uint32_t position : run_.candidates()) {
      const Rule& rule = run_.policy.rules[position];
      if ((rule.checks_job() || only_stops(rule)) && run_.takes(rule)) {
        check_in_each_view(rule);
      }
    }
  }

  [[nodiscard]] const std::optional<NodeCap>& cap() const { return cap_; }
  [[nodiscard]] std::optional<AddedOptions>& added() { return added_; }

  /// A warning about a partition that the job loses is left out.
  void report_warnings() {
    std::set<std::string_view> lost;
    if (!warnings_.empty() && run_.passes()) {
      for (const Violation& violation : run_.violations) {
        lost.insert(violation.partition);
      }
    }
    for (const Warning& warning : warnings_) {
      if (!lost.contains(warning.view->partition().name)) {
        run_.report(Finding::Kind::warning, *warning.rule, warning.message);
      }
    }
  }

 private:
  void check_in_each_view(const Rule& rule) {
    const std::vector<JobView>& views = run_.views(rule.lists);
    spend(Work::rule, views.size());
    for (const JobView& view : views) {
      try {
        check_rule(rule, view);
      } catch (const std::runtime_error& error) {
        run_.report_error(rule, kChecking, view, error);
      }
    }
  }

  void check_rule(const Rule& rule, const JobView& view) {
    if (!run_.concerns(rule) || !run_.applies(rule, view, kChecking)) {
      run_.trace(rule, kChecking, view, Outcome::not_matched);
      return;
    }
    if (const Exemption* exemption = find_exemption(rule, view)) {
      run_.note_exception(rule, *exemption);
      run_.trace(rule, kChecking, view, Outcome::exempt, exemption->reason);
      return;
    }
    if (only_stops(rule)) {
      run_.trace(rule, kChecking, view, Outcome::passed, "no later branch applies");
    }
    if (rule.refuse) {
      if (inherits_refusal(rule, view)) {
        run_.trace(rule, kChecking, view, Outcome::passed, "the update makes it no worse");
      } else {
        fail(rule, view, std::nullopt, std::string(rule.refuse->evaluate(view).text()));
      }
    }
    if (rule.warn && (!run_.is_update() || !rule.on_submit || update_touches(rule, view))) {
      warn(rule, view, rule.warn->evaluate(view).text());
    }
    for (const Limit& limit : rule.limits) {
      check_limit(rule, limit, view);
    }
  }

  [[nodiscard]] bool inherits_refusal(const Rule& rule, const JobView& view) const {
    if (!run_.is_update()) {
      return false;
    }
    const JobView before = run_.unchanged(view);
    return run_.applied_before(rule, before) && refusal_is_inherited(rule, view, before);
  }

  void check_limit(const Rule& rule, const Limit& limit, const JobView& view) {
    const Exemption* widened_by = nullptr;
    const auto breach = find_breach(rule, limit, view, &widened_by);
    if (!breach && widened_by != nullptr) {
      run_.note_exception(rule, *widened_by);
      run_.trace(rule, kChecking, view, Outcome::exempt, widened_by->reason);
      return;
    }
    if (!breach) {
      if (run_.submission.trace) {
        run_.trace(rule, kChecking, view, Outcome::passed, describe_within(limit, view));
      }
      return;
    }
    if (run_.inherits(rule, limit, *breach, view)) {
      run_.trace(rule, kChecking, view, Outcome::passed, "the update makes it no worse");
    } else if (!breach->is_certain && rule.unsure == Unsure::accept) {
      run_.trace(rule, kChecking, view, Outcome::passed, describe_breach(*breach, view));
    } else if (!breach->is_certain && rule.unsure == Unsure::warn) {
      warn(rule, view, describe_breach(*breach, view));
    } else if (!close_range(rule, *breach, view) && !settle_placement(rule, *breach, view)) {
      fail(rule, view, breach, describe_breach(*breach, view));
    }
  }

  bool close_range(const Rule& rule, const Breach& breach, const JobView& view) {
    const bool enforced = rule.mode != Mode::warn;
    const auto nodes = may_close_ || !enforced ? closing_node_count(breach, view, run_.views()) : std::nullopt;
    if (nodes && enforced && (!cap_ || *nodes < cap_->nodes)) {
      cap_ = {*nodes, &rule, &view};
    } else if (nodes && !enforced) {
      run_.trace(rule, kChecking, view, Outcome::passed, fmt::format("if enforced, at most {} nodes", *nodes));
    }
    return nodes.has_value();
  }

  bool settle_placement(const Rule& rule, const Breach& breach, const JobView& view) {
    if (breach.is_certain || rule.unsure != Unsure::fix || rule.mode == Mode::warn || !may_add_) {
      return false;
    }
    if (added_) {
      return true;  // the next pass looks again
    }
    auto fix = placement_fix(breach, view, run_.views());
    if (fix) {
      added_ = {*fix, &rule, &view, describe_breach(breach, view)};
    }
    return fix.has_value();
  }

  void warn(const Rule& rule, const JobView& view, std::string_view cause) {
    run_.trace(rule, kChecking, view, Outcome::warned, cause);
    warnings_.push_back({&rule, &view, sentences({cause, hint_of(rule, view)})});
  }

  void fail(const Rule& rule, const JobView& view, const std::optional<Breach>& breach, const std::string& cause) {
    if (rule.mode == Mode::warn) {
      warn(rule, view, cause);
    } else {
      run_.trace(rule, kChecking, view, Outcome::failed, cause);
      run_.add_violation({&rule, view.partition().name, breach, cause, hint_of(rule, view), rule.refuses_whole_list});
    }
  }

  RuleRun& run_;
  bool may_close_;
  bool may_add_;
  std::optional<NodeCap> cap_;
  std::optional<AddedOptions> added_;
  std::vector<Warning> warnings_;
};

void apply_node_cap(RuleRun& run, const NodeCap& cap) {
  const std::string text =
      fmt::format("The job is held to at most {}.", describe_amount(field_of(Quantity::nodes), cap.nodes));
  run.trace(*cap.rule, TraceStep::Phase::rewrite, *cap.view, Outcome::rewrote, text);
  run.note_rewrite({cap.rule->id, "at most " + describe_amount(field_of(Quantity::nodes), cap.nodes)});
  if (run.context.given.max_nodes) {
    run.report(Finding::Kind::notice, *cap.rule, text);
  }
  Request job = run.decision.job;
  cap_node_count(job, cap.nodes, run.context.memo.forecaster, cap.view->partition());
  run.replace_job(std::move(job), *cap.rule, *cap.view);
}

void add_options(RuleRun& run, AddedOptions added) {
  const std::string text = sentences({added.cause, fmt::format("So {} is added.", join(added.fix.add, " "))});
  run.trace(*added.rule, TraceStep::Phase::rewrite, *added.view, Outcome::rewrote, text);
  run.report(Finding::Kind::notice, *added.rule, text);
  run.note_rewrite({added.rule->id, join(added.fix.add, " ")});
  run.replace_job(std::move(added.fix.result), *added.rule, *added.view);
}

}  // namespace

void check_job(RuleRun& run) {
  bool may_close = !run.submission.by_operator;
  // One for each kind of resource on a node. Slurm lets no user change a waiting job's layout.
  int additions_left = run.is_update() ? 0 : 3;
  while (true) {
    const std::size_t violations = run.violations.size();
    const std::size_t findings = run.decision.findings.size();
    const std::size_t steps = run.decision.trace.size();
    CheckPass pass(run, may_close, additions_left > 0);
    pass.run();
    if (!pass.cap() && !pass.added()) {
      pass.report_warnings();
      return;
    }
    // The change makes it another job, so what this pass found no longer counts.
    run.violations.resize(violations);
    run.decision.findings.resize(findings);
    run.decision.trace.resize(steps);
    if (pass.added()) {
      add_options(run, std::move(*pass.added()));
      --additions_left;
    } else {
      apply_node_cap(run, *pass.cap());
      may_close = false;
    }
  }
}

}  // namespace tollgate
