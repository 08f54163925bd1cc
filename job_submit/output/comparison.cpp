#include "job_submit/output/comparison.h"

#include <algorithm>

#include "admission/describe.h"
#include "core/work.h"

namespace tollgate {
namespace {

constexpr std::size_t kLongestFieldText = 1000;

void add_changed_fields(const Comparison& comparison, const Cluster& cluster, Instant at, RecordedComparison& record) {
  const KnownOwner owner(User{});
  Memo memo(cluster);
  const std::vector<FieldValue> typed = describe_job(*comparison.typed, memo, owner, at);
  const auto fields_of = [&](const Comparison::Outcome& outcome) {
    return outcome.job ? describe_job(*outcome.job, memo, owner, at) : typed;
  };
  const std::vector<FieldValue> now = fields_of(comparison.now);
  const std::vector<FieldValue> alone = fields_of(comparison.alone);
  const auto add = [&](std::size_t index) {
    const std::string name(typed[index].name);
    record.now.job[name] = exact_text(now[index].value, typed[index]).substr(0, kLongestFieldText);
    record.alone.job[name] = exact_text(alone[index].value, typed[index]).substr(0, kLongestFieldText);
  };
  for (std::size_t index = 0; index < typed.size(); ++index) {
    const Value& stated = typed[index].stated;
    if (!typed[index].field->is_derived && (now[index].stated != stated || alone[index].stated != stated)) {
      add(index);
    }
  }
  if (record.now.job != record.alone.job) {
    return;
  }
  // A script can write what no field states, such as `min_cpus`. That shows in what the job would get.
  for (std::size_t index = 0; index < typed.size(); ++index) {
    if (now[index].value != alone[index].value) {
      add(index);
    }
  }
}

}  // namespace

void Comparison::Outcome::set_verdict(bool is_accepted, const std::vector<Finding>& findings,
                                      const std::vector<JobChange>& rewrites) {
  accepted = is_accepted;
  rules.clear();
  const Finding::Kind telling = accepted ? Finding::Kind::dropped_partition : Finding::Kind::refusal;
  for (const Finding& finding : findings) {
    if (finding.kind != telling) {
      continue;
    }
    if (!accepted && message.empty()) {
      message = finding.message;
    }
    rules.push_back(finding.rule);
  }
  if (accepted) {
    std::ranges::transform(rewrites, std::back_inserter(rules), &JobChange::rule);
  } else {
    job.reset();
  }
}

RecordedComparison record_of(const Comparison& comparison, const Cluster& cluster, Instant at) {
  const auto verdict_of = [](const Comparison::Outcome& outcome) {
    RecordedOutcome recorded{outcome.accepted, distinct(outcome.rules), outcome.message};
    std::erase(recorded.rules, "");
    return recorded;
  };
  RecordedComparison record{verdict_of(comparison.now), verdict_of(comparison.alone), comparison.reached};
  try {
    WorkBudget budget;
    const WorkScope scope(budget);
    if (comparison.now.job || comparison.alone.job) {
      add_changed_fields(comparison, cluster, at, record);
    }
  } catch (const std::exception&) {
    const bool are_equal = comparison.now.job && comparison.alone.job && *comparison.now.job == *comparison.alone.job;
    record.now.job = {{"job", "too large to describe"}};
    record.alone.job = {{"job", are_equal ? "too large to describe" : "different"}};
  }
  if (record.now.accepted) {
    for (const tg_other_field& field : comparison.other_fields) {
      record.now.job[std::string("job_desc.") + field.name] = "changed";
    }
  }
  for (RecordedOutcome* outcome : {&record.now, &record.alone}) {
    if (!outcome->accepted) {
      outcome->job.clear();
    }
  }
  return record;
}

}  // namespace tollgate
