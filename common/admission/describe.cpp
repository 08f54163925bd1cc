#include "admission/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/rules/rule_run.h"
#include "model/defaults.h"
#include "model/hostlist.h"

namespace tollgate {
namespace {

std::string sorted_list(Names names) {
  std::ranges::sort(names);
  return join(names, ", ");
}

/// "a:2, b:1", from a map or from text such as "b,a:2".
std::string sorted_counts(const Value& value) {
  Names entries;
  for (const auto& [name, count] : value.map()) {
    entries.push_back(fmt::format("{}:{}", name, count.number().exact()));
  }
  for (const std::string& entry : split(value.text(), ',')) {
    entries.push_back(parse_integer(entry.substr(entry.rfind(':') + 1)) ? entry : entry + ":1");
  }
  return sorted_list(entries);
}

}  // namespace

std::string exact_text(const Value& value, const FieldValue& field, const TimeZone& zone) {
  if (!value.is_present()) {
    return field.type.is(Type::boolean) ? "false" : "";
  }
  if (field.type.is(Type::map)) {
    return sorted_counts(value);
  }
  if (value.is_number() && field.type.is(Type::size)) {
    return (value.number() / 1024).readable() + "GiB";
  }
  if (!value.is_text() && !value.is_list()) {
    return format_value(value, field.type, zone);
  }
  std::string text = value.is_list() ? join(value.names(), ",") : std::string(value.text());
  if (field.field->content == Field::Content::hosts) {
    const auto hosts = expand_hostlist(text);
    return hosts ? compress_hostlist(*hosts) : text;
  }
  return field.type.is(Type::list) ? sorted_list(split(text, ',')) : text;
}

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
