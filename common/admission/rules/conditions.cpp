#include "admission/rules/conditions.h"

#include <algorithm>

namespace tollgate {
namespace {

bool is_one_of(const Value& value, const std::vector<Value>& wanted) {
  return std::ranges::find(wanted, value) != wanted.end();
}

bool gpu_type_matches(const FieldMatch& match, const JobView& view, TraceStep::Phase phase) {
  Names types = split(match.field->value(view).text(), ',');
  if (types.empty()) {
    types = view.forecast().gpu_types;
    if (phase == TraceStep::Phase::rewrite && types.size() > 1) {
      return false;
    }
  }
  return std::ranges::any_of(types,
                             [&](const std::string& type) { return is_one_of(Value::borrowing(type), match.values); });
}

bool field_matches(const FieldMatch& match, const JobView& view, TraceStep::Phase phase) {
  if (match.field->content == Field::Content::gpu_type && match.field->type.is(Type::text)) {
    return gpu_type_matches(match, view, phase);
  }
  const Value value = match.field->value(view);
  if (!match.field->type.is(Type::list) && !match.field->type.is(Type::map)) {
    return is_one_of(value, match.values);
  }
  return std::ranges::any_of(match.values, [&](const Value& wanted) {
    return is_one_of(wanted, value.list()) || value.map().contains(wanted.text());
  });
}

bool varies_with_job(Variable variable) {
  return variable.scope == Scope::job || variable.scope == Scope::most ||
         (variable.scope == Scope::fact &&
          (variable.field->origin == Field::Origin::partition || variable.field->origin == Field::Origin::price));
}

}  // namespace

bool holds(const Condition& condition, const JobView& view, TraceStep::Phase phase) {
  return std::ranges::all_of(condition.matches,
                             [&](const FieldMatch& match) { return field_matches(match, view, phase); }) &&
         (!condition.when || condition.when->evaluate(view).truth());
}

bool applies(const Exemption& exemption, const JobView& view) {
  // Only a GPU type that the job is sure to get may earn it an exception.
  return (!exemption.until || view.context().now < *exemption.until) &&
         holds(exemption.condition, view, TraceStep::Phase::rewrite);
}

const Exemption* find_exemption(const Rule& rule, const JobView& view) {
  const auto found = std::ranges::find_if(rule.exemptions, [&](const Exemption& exemption) {
    return exemption.limits.empty() && applies(exemption, view);
  });
  return found == rule.exemptions.end() ? nullptr : &*found;
}

bool update_touches(const Rule& rule, const JobView& view) {
  return std::ranges::any_of(rule.slots, [&](Slot slot) {
    const Variable variable = variable_at(slot);
    if (variable.scope == Scope::given) {
      return view.read(slot).is_present();
    }
    return varies_with_job(variable) && view.read(slot) != view.old()->read(slot);
  });
}

bool refusal_is_inherited(const Rule& rule, const JobView& view, const JobView& unchanged) {
  if (find_exemption(rule, unchanged) != nullptr) {
    return false;
  }
  bool improves = false;
  // `worse` is the way that the condition moves as the job gets further into the refusal.
  const auto worsens = [&](const Condition* condition, Trend worse) {
    if (!condition->when) {
      return false;
    }
    for (const VariableUse& use : condition->when->variables()) {
      if (!varies_with_job(variable_at(use.slot)) || use.only_against_zero) {
        continue;
      }
      const Value after = view.read(use.slot);
      const Value before = unchanged.read(use.slot);
      if (after == before) {
        continue;
      }
      if (use.trend == Trend::unknown || !after.is_number() || !before.is_number() ||
          (after.number() > before.number()) == (use.trend == worse)) {
        return true;
      }
      improves = true;
    }
    return false;
  };
  if (std::ranges::any_of(conditions_of(rule), [&](const Condition* it) { return worsens(it, Trend::rises); }) ||
      std::ranges::any_of(conditions_before(rule), [&](const Condition* it) { return worsens(it, Trend::falls); })) {
    return false;
  }
  // A rule for updates alone is about the update itself, so a job that merely stays as it was does not pass it.
  return improves || rule.on_submit;
}

}  // namespace tollgate
