#include "admission/rules/rule_run.h"

#include <algorithm>
#include <numeric>

#include "admission/funds.h"
#include "admission/rules/wording.h"
#include "core/work.h"
#include "model/update.h"

namespace tollgate {

std::vector<std::vector<Violation*>> group_violations(std::vector<Violation>& violations) {
  std::vector<std::vector<Violation*>> groups;
  std::map<std::pair<const Rule*, std::string_view>, std::size_t> positions;
  for (Violation& violation : violations) {
    const auto [position, is_new] = positions.try_emplace({violation.rule, violation.cause}, groups.size());
    (is_new ? groups.emplace_back() : groups[position->second]).push_back(&violation);
  }
  return groups;
}

Decision opening_decision(const Submission& submission) {
  return {.job = submission.old != nullptr ? merge_update(*submission.old, submission.request) : submission.request};
}

RuleRun::RuleRun(const Policy& rules, Memo& memo, const Submission& submitted, Decision& outcome, bool enforces_audit)
    : policy(rules),
      submission(submitted),
      context{memo, submitted.owner, submitted.request, submitted.now},
      decision(outcome),
      enforces_audit_(enforces_audit || memo.is_rehearsal),
      branching_(is_update(), enforces_audit_) {
  memo.policy = &policy;
  memo.prices = job_prices(policy);
  if (is_update()) {
    static const auto* const kNoChange = new Request;
    unchanged_context_.emplace(memo, submitted.owner, *kNoChange, submitted.now);
    old_views_.emplace(*unchanged_context_, *submitted.old);
  }
  view_anew();
}

void RuleRun::replace_job(Request&& job) {
  decision.job = std::move(job);
  view_anew();
}

void RuleRun::replace_job(Request&& job, const Rule& rule, const JobView& cause) {
  branching_.settle(rule, *views_, cause);
  replace_job(std::move(job));
}

void RuleRun::view_anew() {
  branching_.forget_views();
  spend_on(decision.job);
  views_.emplace(context, decision.job, old_views_ ? &*old_views_ : nullptr);
  if (submission.trace) {
    candidates_.resize(policy.rules.size());
    std::iota(candidates_.begin(), candidates_.end(), 0);
  } else {
    candidates_ = policy.index.candidates(*views_);
    branching_.add_settled(candidates_);
  }
  spend(Work::candidates, candidates_.size());
}

/// This also covers the later passes over the violations and findings, of which some are quadratic.
void RuleRun::spend_on_finding(std::size_t bytes) const {
  spend(Work::finding, bytes);
  spend(Work::earlier_findings, violations.size() + decision.findings.size());
}

JobView RuleRun::unchanged(const JobView& view) const {
  return {*unchanged_context_, *submission.old, view.old()->partition().name, view.old(), view.old()->choice()};
}

bool RuleRun::inherits(const Rule& rule, const Limit& limit, const Breach& breach, const JobView& view) const {
  if (!is_update()) {
    return false;
  }
  const JobView before = unchanged(view);
  return applied_before(rule, before) && breach_is_inherited(rule, limit, breach, before);
}

bool RuleRun::has_violation_in(std::string_view partition) const {
  return std::ranges::find(violations, partition, &Violation::partition) != violations.end();
}

bool RuleRun::passes() const { return std::ranges::none_of(violations, &Violation::is_final) && has_partition_left(); }

bool RuleRun::has_partition_left() const {
  const auto is_left = [&](const JobView& view) { return !has_violation_in(view.partition().name); };
  const auto fits = [](const JobView& view) { return view.forecast().fits; };
  if (violations.empty() || std::ranges::none_of(views(), is_left)) {
    return violations.empty();
  }
  // Where the job fits only partitions that it has lost, Slurm would refuse it and not say why.
  return std::ranges::any_of(views(), [&](const JobView& view) { return is_left(view) && fits(view); }) ||
         std::ranges::none_of(views(), fits);
}

void RuleRun::note_rewrite(JobChange change) { decision.rewrites.push_back(std::move(change)); }

void RuleRun::note_exception(const Rule& rule, const Exemption& exemption) {
  const auto is_same = [&](const RuleNote& it) { return it.rule == rule.id && it.text == exemption.reason; };
  if (std::ranges::none_of(decision.exceptions, is_same)) {
    decision.exceptions.push_back({rule.id, exemption.reason});
  }
}

void RuleRun::add_violation(Violation violation) {
  spend_on_finding(violation.cause.size() + violation.hint.size());
  for (auto earlier = violations.rbegin();
       earlier != violations.rend() && earlier->rule == violation.rule && earlier->partition == violation.partition;
       ++earlier) {
    if (earlier->cause == violation.cause && earlier->is_final == violation.is_final) {
      return;
    }
  }
  violations.push_back(std::move(violation));
}

void RuleRun::report(Finding::Kind kind, const Rule& rule, std::string_view message) {
  Finding finding{kind, rule.id, one_line(message)};
  spend_on_finding(finding.message.size());
  const auto is_same = [&](const Finding& other) {
    return other.kind == kind && other.rule == finding.rule && other.message == finding.message;
  };
  if (std::ranges::none_of(decision.findings, is_same)) {
    decision.findings.push_back(std::move(finding));
  }
}

void RuleRun::report_error(const Rule& rule, TraceStep::Phase phase, const JobView& view,
                           const std::runtime_error& error) {
  spend(Work::exception);
  const std::string_view cause = error.what();
  if (dynamic_cast<const UnknownTable*>(&error) != nullptr) {
    trace(rule, phase, view, TraceStep::Outcome::not_matched, cause);
    return;
  }
  // Such an error always refuses, or a user could switch the rule off with what they type.
  const bool is_users =
      dynamic_cast<const RequestError*>(&error) != nullptr || dynamic_cast<const Overflow*>(&error) != nullptr;
  const bool lacks_owner = dynamic_cast<const OwnerNotYetKnown*>(&error) != nullptr;
  if (lacks_owner && rule.mode != Mode::warn && waits_for_owner == nullptr) {
    waits_for_owner = &rule;
  }
  trace(rule, phase, view, TraceStep::Outcome::error, cause);
  report(Finding::Kind::error, rule, cause);
  if (rule.mode != Mode::warn && (is_users || lacks_owner || !rule.accept_on_error)) {
    Violation violation{.rule = &rule,
                        .partition = view.partition().name,
                        .cause = "This rule could not be applied to the job: " + std::string(cause),
                        .hint = "If this goes on, tell the cluster's admins.",
                        .is_final = true};
    // A group's condition fails for each of its rules, and the user is told once.
    const auto is_same = [&](const Violation& it) {
      return it.rule->place.group && it.partition == violation.partition && it.cause == violation.cause;
    };
    if (!rule.place.group || std::ranges::none_of(violations, is_same)) {
      add_violation(std::move(violation));
    }
  }
}

void RuleRun::trace(const Rule& rule, TraceStep::Phase phase, const JobView& view, TraceStep::Outcome outcome,
                    std::string_view detail) {
  if (context.memo.is_rehearsal && outcome != TraceStep::Outcome::not_matched && !rule.is_for_every_job()) {
    decision.reached.insert(rule.id);
  }
  if (!submission.trace) {
    return;
  }
  std::string text(detail);
  if (outcome == TraceStep::Outcome::not_matched && detail.empty() && concerns(rule)) {
    text = branching_.why_not(rule, view, phase);
  }
  decision.trace.push_back({rule.id, phase, view.partition().name, outcome, one_line(text)});
}

}  // namespace tollgate
