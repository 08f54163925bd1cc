#include "admission/describe.h"

#include "admission/rules/rule_run.h"
#include "model/defaults.h"

namespace tollgate {

std::vector<FieldValue> describe_job(const Request& job, Memo& memo, const Owner& owner, Instant now) {
  const Cluster& cluster = memo.forecaster.cluster();
  const JobContext context{memo, owner, job, now};
  const JobViews all(context, job);
  const std::vector<JobView>& views = all.of();
  std::vector<FieldValue> values;
  for (const Field& field : job_fields()) {
    if (field.content == Field::Content::script) {
      continue;
    }
    FieldValue& described = values.emplace_back(FieldValue{field.name, field.type, &field});
    try {
      described.value = field.origin == Field::Origin::partition ? Value(join(effective_partitions(job, cluster), ","))
                                                                 : field.value(views.front()).owned();
      described.stated = field.stated != nullptr ? field.stated(job, views.front()).owned() : Value();
      if ((field.lists.qos || field.lists.reservation) && described.stated.text().find(',') != std::string::npos) {
        described.value = described.stated;
      }
    } catch (const EvaluationError&) {
      described.value = {};  // text that Slurm itself will refuse, such as a broken host list
    }
  }
  return values;
}

Result<Evaluated> evaluate_for_job(Source expression, const Policy& policy, const Cluster& cluster,
                                   const Submission& submission) {
  Diagnostics diagnostics;
  Vocabulary vocabulary = rule_vocabulary(policy.constants);
  for (const auto& [name, definition] : policy.definitions) {
    definition.define_as(name, vocabulary);
  }
  const auto compiled = compile_expression(scalar_from(std::move(expression)), Type::any, vocabulary, diagnostics);
  if (!compiled) {
    return Error{render(diagnostics)};
  }
  Decision decision = opening_decision(submission);
  Memo memo(cluster);
  RuleRun run(policy, memo, submission, decision);
  rewrite_job(run);
  try {
    return Evaluated{compiled->type(), compiled->evaluate(run.views().front()).owned()};
  } catch (const std::runtime_error& error) {
    return Error{printable(error.what())};
  }
}

}  // namespace tollgate
