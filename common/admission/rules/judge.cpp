#include "admission/rules/judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/audit.h"
#include "admission/rules/rule_run.h"
#include "admission/rules/wording.h"
#include "core/work.h"
#include "model/defaults.h"
#include "policy/billing/billing.h"

namespace tollgate {
namespace {

/// Violations that say the same of several partitions become one finding.
void report_violations(RuleRun& run) {
  const bool passes = run.passes();
  const bool none_is_left = !run.has_partition_left();
  for (const std::vector<Violation*>& group : group_violations(run.violations)) {
    const Violation& violation = *group.front();
    Names partitions;
    std::string_view fix;
    for (const Violation* alike : group) {
      add_once(partitions, alike->partition);
      if (fix.empty()) {
        fix = alike->fix;
      }
    }
    const std::string text = sentences({violation.cause, fix, violation.hint});
    if (run.submission.by_operator) {
      run.report(Finding::Kind::waived, *violation.rule, violation.cause);
    } else if (passes || (!violation.is_final && !none_is_left)) {
      run.report(Finding::Kind::dropped_partition, *violation.rule,
                 fmt::format("The job cannot run in {}: {}", join(partitions, ", "), text));
    } else {
      const bool is_everywhere = std::ranges::all_of(
          run.views(), [&](const JobView& view) { return contains(partitions, view.partition().name); });
      run.report(Finding::Kind::refusal, *violation.rule,
                 is_everywhere ? text : fmt::format("In {}: {}", join(partitions, ", "), text));
    }
  }
}

/// True if the job has lost the partition whose DefaultTime or association it was judged with.
bool drop_partitions(RuleRun& run) {
  Names kept;
  for (const JobView& view : run.views()) {
    if (!run.has_violation_in(view.partition().name)) {
      add_once(kept, view.partition().name);
    }
  }
  const Cluster& cluster = run.context.cluster;
  Request job = run.decision.job;
  job.partition = join(kept, ",");
  const bool has_other_defaults = (!job.time_limit || !cluster.enforces_associations) &&
                                  first_partition(job, cluster) != first_partition(run.decision.job, cluster);
  run.violations.clear();
  run.replace_job(std::move(job));
  return has_other_defaults;
}

void apply_rules(RuleRun& run, bool seeks_fix) {
  const bool by_operator = run.submission.by_operator;
  if (!by_operator) {
    rewrite_job(run);
  }
  for (bool again = true; again;) {
    check_job(run);
    if (run.waits_for_owner != nullptr && !by_operator) {
      // What the other rules found may rest on a rewrite that was missed, so this is all that is said.
      run.decision.accepted = false;
      run.decision.findings = {{Finding::Kind::refusal, run.waits_for_owner->id,
                                "Your name and groups are still being looked up. Please try again in a moment."}};
      break;
    }
    if (run.violations.empty()) {
      break;
    }
    run.decision.accepted = by_operator || run.passes();
    if (!run.decision.accepted && seeks_fix) {
      find_fixes(run);
    }
    report_violations(run);
    again = run.decision.accepted && !by_operator && drop_partitions(run);
  }
}

/// Slurm merges a job with `--dependency=expand:ID` into that running job, and no hook sees the sum of the two.
void refuse_expansion(const Policy& policy, const Submission& submission, Decision& decision) {
  const Request::Text& dependency = submission.request.dependency;
  if (!dependency || to_lower(*dependency).find("expand") == std::string::npos) {
    return;
  }
  const auto can_refuse = [](const Rule& rule) {
    return rule.mode == Mode::enforce && (!rule.limits.empty() || rule.refuse);
  };
  const BudgetTerms* budgets = policy.budgets();
  if (std::ranges::any_of(policy.rules, can_refuse) ||
      (budgets != nullptr && budgets->when_short != BudgetTerms::WhenShort::allow)) {
    decision.accepted = decision.accepted && submission.by_operator;
    decision.findings.push_back({submission.by_operator ? Finding::Kind::waived : Finding::Kind::refusal, "expand",
                                 "A running job that is expanded could not be held to this cluster's limits. "
                                 "Submit one job of the whole size instead."});
  }
}

/// Judges the job again with the rules in audit mode enforced. That work is never the cause of a refusal.
void audit(RuleRun& run) {
  const bool had_read_time = run.context.memo.has_read_time;
  const bool is_done = try_aside([&] {
    Decision enforced = opening_decision(run.submission);
    RuleRun again(run.policy, run.context.memo, run.submission, enforced, true);
    apply_rules(again, false);
    note_audit(run.policy, enforced, run.decision);
  });
  run.context.memo.has_read_time = had_read_time;
  if (is_done) {
    return;
  }
  for (const std::uint32_t position : run.candidates()) {
    if (const Rule& rule = run.policy.rules[position]; rule.mode == Mode::audit) {
      run.decision.findings.push_back(
          {Finding::Kind::error, rule.id, "it was not tried on this job, since that takes too much work"});
    }
  }
}

}  // namespace

Decision judge(const Policy& policy, const Cluster& cluster, const Submission& submission) {
  Memo memo(cluster);
  return judge(policy, memo, submission);
}

Decision judge(const Policy& policy, Memo& memo, const Submission& submission) {
  Decision decision = opening_decision(submission);
  RuleRun run(policy, memo, submission, decision);
  // Holding and releasing a job are updates too, of fields that no rule sees.
  if (run.is_update() && submission.request == Request{}) {
    return decision;
  }
  apply_rules(run, submission.seeks_fix && !memo.is_rehearsal);
  if (run.has_left_out_rule) {
    audit(run);
  }
  refuse_expansion(policy, submission, decision);
  return decision;
}

Names user_messages(const Policy& policy, const Decision& decision) {
  Names lines;
  const std::string_view indent = decision.accepted ? "" : "  ";
  const auto add = [&](Finding::Kind kind, std::string_view label) {
    for (const Finding& finding : decision.findings) {
      if (finding.kind == kind) {
        lines.push_back(fmt::format("{}{}[{}] {}", indent, label, finding.rule, finding.message));
      }
    }
  };
  if (!decision.accepted) {
    lines.push_back(fmt::format("{} refuses this job:", policy.site.empty() ? "The cluster" : one_line(policy.site)));
  }
  add(Finding::Kind::refusal, "");
  add(Finding::Kind::dropped_partition, "note: ");
  add(Finding::Kind::notice, "note: ");
  add(Finding::Kind::warning, "warning: ");
  if (!decision.accepted && !policy.help.empty()) {
    lines.push_back("  See " + one_line(policy.help));
  }
  return lines;
}

}  // namespace tollgate
