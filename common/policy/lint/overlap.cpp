#include "policy/lint/overlap.h"

#include <algorithm>
#include <iterator>

namespace tollgate {
namespace {

bool satisfies(const Value& value, const Requirement& requirement) {
  const std::string_view relation = requirement.relation;
  if (relation == "in") {
    return std::ranges::find(requirement.operand.list(), value) != requirement.operand.list().end();
  }
  if (relation == "==" || relation == "!=") {
    return (value == requirement.operand) == (relation == "==");
  }
  if (!value.is_number() || !requirement.operand.is_number()) {
    return true;
  }
  const auto order = value.number() <=> requirement.operand.number();
  return std::is_eq(order) ? relation.ends_with('=') : std::is_lt(order) == relation.starts_with('<');
}

/// If any value meets all of the requirements, one of these does. None if that cannot be said.
Value::List telling_values(const std::vector<Requirement>& requirements) {
  Value::List values;
  for (const Requirement& requirement : requirements) {
    if (requirement.relation == "in" || requirement.relation == "==") {
      return requirement.relation == "in" ? requirement.operand.list() : Value::List{requirement.operand};
    }
    if (requirement.operand.is_number()) {
      const Fraction nudge(1, 1'000'000);
      const Fraction& bound = requirement.operand.number();
      values.insert(values.end(), {bound - nudge, bound, bound + nudge});
    }
  }
  return values;
}

void add_requirements(const Condition& condition, std::vector<Requirement>& all) {
  if (condition.when) {
    std::ranges::copy(condition.when->requirements(), std::back_inserter(all));
  }
  for (const FieldMatch& match : condition.matches) {
    if (!match.field->type.is(Type::list) && !match.field->type.is(Type::map) &&
        match.field->content != Field::Content::gpu_type) {
      all.push_back({slot_of(plain_variable(*match.field)), "in", match.values});
    }
  }
}

}  // namespace

const FieldMatch* find_match(const Condition& condition, std::string_view field) {
  const auto found =
      std::ranges::find_if(condition.matches, [&](const FieldMatch& match) { return match.field->name == field; });
  return found == condition.matches.end() ? nullptr : &*found;
}

bool covers(const Condition& wide, const Condition& narrow) {
  if (wide.when && (!narrow.when || wide.when->text() != narrow.when->text())) {
    return false;
  }
  return std::ranges::all_of(wide.matches, [&](const FieldMatch& match) {
    const FieldMatch* other = find_match(narrow, match.field->name);
    return other != nullptr && std::ranges::all_of(other->values, [&](const Value& value) {
             return std::ranges::find(match.values, value) != match.values.end();
           });
  });
}

bool covers(const Rule& wide, const Rule& narrow) {
  const bool surrounds = !wide.place.group ||
                         (!wide.place.is_branch() && std::ranges::count(groups_of(narrow), wide.place.group.get()) > 0);
  return surrounds && covers(wide.condition, narrow.condition);
}

std::optional<std::string_view> contradicted_field(const std::vector<const Condition*>& conditions) {
  std::vector<Requirement> all;
  for (const Condition* condition : conditions) {
    add_requirements(*condition, all);
  }
  while (!all.empty()) {
    const Slot slot = all.front().slot;
    const auto others = std::ranges::partition(all, [&](const Requirement& it) { return it.slot == slot; }).begin();
    const std::vector<Requirement> same(all.begin(), others);
    all.erase(all.begin(), others);
    const Field& field = *variable_at(slot).field;
    const auto is_possible = [&](const Value& value) {
      return (!value.is_number() || value.number() >= 0) &&
             std::ranges::all_of(same, [&](const Requirement& it) { return satisfies(value, it); });
    };
    if (const Value::List values = telling_values(same); !values.empty() && std::ranges::none_of(values, is_possible)) {
      return field.name;
    }
  }
  return std::nullopt;
}

}  // namespace tollgate
