#include <fmt/format.h>

#include <algorithm>

#include "cli/policy_tests/test_file.h"

namespace tollgate::cli {
namespace {

std::string sorted_and_joined(Names names) {
  std::ranges::sort(names);
  return join(names, ", ");
}

std::string canonical_value(const Value& value, const FieldValue& field, const TimeZone& zone) {
  const std::string text = exact_text(value, field, zone);
  return text.empty() ? "null" : text;
}

void compare_fields(const ExpectedFields& expected, const std::vector<FieldValue>& fields, Value FieldValue::* reading,
                    const TimeZone& zone, Names& unmet) {
  for (const auto& [name, value] : expected) {
    const auto field = std::ranges::find(fields, name, &FieldValue::name);
    if (field == fields.end()) {
      unmet.push_back(fmt::format("expected the rules to change {}, but they did not", name));
      continue;
    }
    const std::string wanted = canonical_value(value, *field, zone);
    if (const std::string found = canonical_value((*field).*reading, *field, zone); found != wanted) {
      unmet.push_back(fmt::format("expected {} to be `{}`, but it is `{}`", name, wanted, found));
    }
  }
}

void compare_job(const JobExpectations& expected, const SimulationResult& result, Names& unmet) {
  if (!expected.changes && expected.job.empty()) {
    return;
  }
  if (expected.component >= result.components.size()) {
    unmet.push_back(fmt::format("expected fields of component {}, which the policy never saw", expected.component));
    return;
  }
  const ComponentResult& component = result.components[expected.component];
  const TimeZone& zone = result.policy->zone;
  compare_fields(expected.job, result.fields_of(component.decision.job), &FieldValue::value, zone, unmet);
  if (!expected.changes) {
    return;
  }
  const std::vector<FieldValue> changes = result.changes_in(component);
  compare_fields(*expected.changes, changes, &FieldValue::stated, zone, unmet);
  for (const FieldValue& field : changes) {
    if (std::ranges::none_of(*expected.changes, [&](const auto& entry) { return entry.first == field.name; })) {
      unmet.push_back(fmt::format("expected no change to {}, but the rules made it `{}`", field.name,
                                  canonical_value(field.stated, field, zone)));
    }
  }
}

void compare_messages(const JobExpectations& expected, const Names& messages, Names& unmet) {
  const std::string said = join(messages, "\n");
  if (expected.says && expected.says->empty() && !messages.empty()) {
    unmet.emplace_back("expected the user to see nothing");
  }
  if (expected.says) {
    for (const std::string& text : *expected.says) {
      if (said.find(text) == std::string::npos) {
        unmet.push_back(fmt::format("expected the user to see `{}`", text));
      }
    }
  }
  for (const std::string& text : expected.never_says) {
    if (said.find(text) != std::string::npos) {
      unmet.push_back(fmt::format("expected the user not to see `{}`", text));
    }
  }
}

}  // namespace

Names unmet_expectations(const JobExpectations& expected, const SimulationResult& result) {
  const std::string verdict = result.invalid ? "invalid" : (result.accepted() ? "accept" : "refuse");
  Names unmet;
  if (verdict != expected.verdict) {
    unmet.push_back(fmt::format("expected the verdict `{}`, but it is `{}`", expected.verdict, verdict));
  }
  for (const auto& [key, kind] : kFindingKeys) {
    const auto wanted = expected.rules.find(kind);
    const std::string found = sorted_and_joined(result.rules_with(kind));
    if (wanted != expected.rules.end() && sorted_and_joined(wanted->second) != found) {
      unmet.push_back(
          fmt::format("expected {} to be [{}], but it is [{}]", key, sorted_and_joined(wanted->second), found));
    }
  }
  compare_messages(expected, result.messages(), unmet);
  compare_job(expected, result, unmet);
  return unmet;
}

}  // namespace tollgate::cli
