#include "admission/rules/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace tollgate {
namespace {

std::string_view action_of(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::refusal:
      return "refuse";
    case Finding::Kind::dropped_partition:
      return "drop a partition";
    case Finding::Kind::warning:
      return "warn";
    case Finding::Kind::notice:
      return "rewrite";
    default:
      return "";
  }
}

bool has_alike(const Decision& decision, const Finding& finding) {
  return std::ranges::any_of(decision.findings,
                             [&](const Finding& it) { return it.kind == finding.kind && it.rule == finding.rule; });
}

void merge_audit_trace(const Policy& policy, const Decision& enforced, Decision& actual) {
  std::map<std::string_view, const Rule*> rules;
  std::ranges::for_each(policy.rules, [&](const Rule& rule) { rules.emplace(rule.id, &rule); });
  for (TraceStep step : enforced.trace) {
    if (rules.at(step.rule)->mode == Mode::audit) {
      const bool acts = step.outcome == TraceStep::Outcome::rewrote || step.outcome == TraceStep::Outcome::failed;
      step.detail.insert(0, acts ? "(audit only) " : "");
      actual.trace.push_back(std::move(step));
    }
  }
  std::ranges::stable_sort(actual.trace, {},
                           [&](const TraceStep& it) { return std::pair(it.phase, rules.at(it.rule)); });
}

}  // namespace

void note_audit(const Policy& policy, const Decision& enforced, Decision& actual) {
  std::vector<Finding> found;
  for (const Finding& finding : enforced.findings) {
    const std::string_view action = action_of(finding.kind);
    if (has_alike(actual, finding)) {
      continue;
    }
    if (!action.empty()) {
      found.push_back({Finding::Kind::audit, finding.rule, fmt::format("would {}: {}", action, finding.message)});
    } else if (finding.kind != Finding::Kind::waived) {
      found.push_back(finding);
    }
  }
  // Some rewrites are made with no word to the user.
  for (const JobChange& rewrite : enforced.rewrites) {
    if (std::ranges::count(actual.rewrites, rewrite.rule, &JobChange::rule) == 0 &&
        std::ranges::count(found, rewrite.rule, &Finding::rule) == 0) {
      found.push_back({Finding::Kind::audit, rewrite.rule, "would rewrite: " + rewrite.in_words()});
    }
  }
  for (const RuleNote& exception : enforced.exceptions) {
    if (std::ranges::count(actual.exceptions, exception.rule, &RuleNote::rule) == 0) {
      actual.exceptions.push_back(exception);
    }
  }
  for (const Finding& finding : actual.findings) {
    const bool objects = finding.kind == Finding::Kind::refusal || finding.kind == Finding::Kind::dropped_partition;
    if (objects && enforced.accepted && !has_alike(enforced, finding)) {
      found.push_back(
          {Finding::Kind::audit, finding.rule,
           fmt::format("would not {}, once the rules in audit mode are enforced", action_of(finding.kind))});
    }
  }
  actual.findings.insert(actual.findings.end(), found.begin(), found.end());
  if (!enforced.trace.empty()) {
    merge_audit_trace(policy, enforced, actual);
  }
}

}  // namespace tollgate
