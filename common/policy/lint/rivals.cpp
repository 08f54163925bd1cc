#include "policy/lint/rivals.h"

#include <algorithm>
#include <ranges>

namespace tollgate {
namespace {

/// Equal values of one field have the same.
std::string spelling_of_match(const Value& value) {
  return value.is_number() ? value.number().exact() : std::string(value.text());
}

std::string_view text_of_when(const Condition& condition) {
  return condition.when ? std::string_view(condition.when->text()) : std::string_view();
}

/// Null for an `add`, and for a value that depends on the job.
const Value* fixed_value_of(const Rewrite& rewrite) {
  return rewrite.kind == Rewrite::Kind::add ? nullptr : rewrite.value.as_constant();
}

void take_later(const std::vector<const Rule*>& rules, const Rule& rule, std::set<const Rule*>& found) {
  found.insert(std::ranges::upper_bound(rules, &rule), rules.end());
}

void take_maxima_below(const std::multimap<Fraction, const Rule*>& maxima, const Fraction* number,
                       std::set<const Rule*>& found) {
  if (number != nullptr) {
    std::for_each(maxima.begin(), maxima.lower_bound(*number), [&](const auto& it) { found.insert(it.second); });
  }
}

void take_minima_above(const std::multimap<Fraction, const Rule*>& minima, const Fraction* number,
                       std::set<const Rule*>& found) {
  if (number != nullptr) {
    std::for_each(minima.upper_bound(*number), minima.end(), [&](const auto& it) { found.insert(it.second); });
  }
}

}  // namespace

const Fraction* fixed_number(const Expression& expression) {
  const Value* value = expression.as_constant();
  return value != nullptr && value->is_number() ? &value->number() : nullptr;
}

const Fraction* fixed_number(const std::optional<Expression>& expression) {
  return expression ? fixed_number(*expression) : nullptr;
}

Rivals::Rivals(const std::vector<const Rule*>& rules) {
  for (const Rule* rule : rules) {
    for (const FieldMatch& match : rule->condition.matches) {
      for (const Value& value : match.values) {
        ++uses_[{{}, match.field->name, spelling_of_match(value)}];
      }
    }
  }
  for (const Rule* rule : rules) {
    for (const Key& key : keys_as_wide(rule->condition)) {
      add_as_wide(*rule, key);
    }
    for (const Key& key : keys_as_narrow(rule->condition)) {
      for (const Rewrite& rewrite : rule->rewrites) {
        if (rewrite.kind == Rewrite::Kind::fill) {
          actions_[{rewrite.field->name, key}].fillers.push_back(rule);
        }
      }
    }
  }
}

std::set<const Rule*> Rivals::of(const Rule& rule) const {
  std::set<const Rule*> found{&rule};
  for (const Key& key : keys_as_narrow(rule.condition)) {
    find_wider(rule, key, found);
  }
  for (const Key& key : keys_as_wide(rule.condition)) {
    find_narrower(rule, key, found);
  }
  return found;
}

/// Any one match would do. That whose values the fewest rules share leaves the fewest to compare.
std::vector<Rivals::Key> Rivals::keys_as_wide(const Condition& condition) const {
  const std::string_view when = text_of_when(condition);
  if (condition.matches.empty()) {
    return {Key{when}};
  }
  const auto most_uses = [&](const FieldMatch& match) {
    std::size_t most = 0;
    for (const Value& value : match.values) {
      most = std::max(most, uses_.at({{}, match.field->name, spelling_of_match(value)}));
    }
    return most;
  };
  const FieldMatch& rarest = *std::ranges::min_element(condition.matches, {}, most_uses);
  std::vector<Key> keys{Key{when, rarest.field->name}};
  for (const Value& value : rarest.values) {
    keys.push_back({when, rarest.field->name, spelling_of_match(value)});
  }
  return keys;
}

/// A wider match lists all the values of this one, and so its first.
std::vector<Rivals::Key> Rivals::keys_as_narrow(const Condition& condition) {
  std::vector<Key> keys;
  for (const std::string_view when : std::set{std::string_view(), text_of_when(condition)}) {
    keys.push_back({when});
    for (const FieldMatch& match : condition.matches) {
      keys.push_back({when, match.field->name});
      if (!match.values.empty()) {
        keys.back().value = spelling_of_match(match.values.front());
      }
    }
  }
  return keys;
}

const Rivals::Actions& Rivals::actions_on(const Field& field, const Key& key) const {
  const auto found = actions_.find({field.name, key});
  return found == actions_.end() ? no_actions_ : found->second;
}

void Rivals::add_as_wide(const Rule& rule, const Key& key) {
  for (const Limit& limit : rule.limits) {
    if (const Fraction* min = fixed_number(limit.min); min != nullptr && rule.mode == Mode::enforce) {
      actions_[{limit.field->name, key}].minima.emplace(*min, &rule);
    }
    if (const Fraction* max = fixed_number(limit.max); max != nullptr && rule.mode == Mode::enforce) {
      actions_[{limit.field->name, key}].maxima.emplace(*max, &rule);
    }
  }
  for (const Rewrite& rewrite : rule.rewrites) {
    const Value* value = fixed_value_of(rewrite);
    if (rewrite.kind != Rewrite::Kind::set || value == nullptr) {
      continue;
    }
    std::vector<Setters>& setters = actions_[{rewrite.field->name, key}].setters;
    if (setters.empty() || *setters.back().value != *value) {
      setters.push_back({value});
    }
    setters.back().rules.push_back(&rule);
  }
}

void Rivals::find_wider(const Rule& rule, const Key& key, std::set<const Rule*>& found) const {
  for (const Limit& limit : rule.limits) {
    const Actions& wider = actions_on(*limit.field, key);
    take_maxima_below(wider.maxima, fixed_number(limit.min), found);
    take_minima_above(wider.minima, fixed_number(limit.max), found);
  }
  for (const Rewrite& rewrite : rule.rewrites) {
    const Actions& wider = actions_on(*rewrite.field, key);
    take_maxima_below(wider.maxima, fixed_number(rewrite.value), found);
    take_minima_above(wider.minima, fixed_number(rewrite.value), found);
    const Value* value = fixed_value_of(rewrite);
    if (value == nullptr) {
      continue;
    }
    for (const Setters& setters : std::views::reverse(wider.setters)) {
      if (setters.rules.back() <= &rule) {
        break;
      }
      if (*setters.value != *value) {
        take_later(setters.rules, rule, found);
      }
    }
  }
}

void Rivals::find_narrower(const Rule& rule, const Key& key, std::set<const Rule*>& found) const {
  for (const Rewrite& rewrite : rule.rewrites) {
    if (const Value* value = fixed_value_of(rewrite); value != nullptr && value->is_present()) {
      take_later(actions_on(*rewrite.field, key).fillers, rule, found);
    }
  }
}

}  // namespace tollgate
