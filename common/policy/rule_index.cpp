#include "policy/rule_index.h"

#include <algorithm>
#include <utility>

namespace tollgate {
namespace {

/// The match that is likely to exclude the most jobs, if the rule has one on a field that is indexed.
const FieldMatch* index_key(const Rule& rule) {
  const FieldMatch* best = nullptr;
  const auto consider = [&](const Condition& condition) {
    for (const FieldMatch& match : condition.matches) {
      if (match.field->index_rank > (best != nullptr ? best->field->index_rank : 0)) {
        best = &match;
      }
    }
  };
  for (const Group* group : groups_of(rule)) {
    consider(group->condition);
    // An expression on the way may fail, and the rule must then be there to report it.
    if (group->condition.when || !group->branches.empty()) {
      return best;
    }
  }
  consider(rule.condition);
  return best;
}

}  // namespace

RuleIndex::RuleIndex(const std::vector<Rule>& rules) {
  for (std::uint32_t position = 0; position < rules.size(); ++position) {
    const FieldMatch* key = index_key(rules[position]);
    if (key == nullptr) {
      unkeyed_.push_back(position);
      continue;
    }
    auto keyed = std::ranges::find(keyed_, key->field, &Keyed::field);
    if (keyed == keyed_.end()) {
      keyed = keyed_.insert(keyed, {key->field, {}, {}});
    }
    for (const Value& value : key->values) {
      Positions& positions = keyed->by_value[std::string(value.text())];
      if (positions.empty() || positions.back() != position) {
        positions.push_back(position);
      }
    }
    keyed->all.push_back(position);
  }
}

RuleIndex::Positions RuleIndex::candidates(const JobViews& views) const {
  Positions positions;
  const auto add = [&](const Positions& more) {
    const Positions& known = positions.empty() ? unkeyed_ : positions;
    Positions both(known.size() + more.size());
    both.erase(std::ranges::set_union(known, more, both.begin()).out, both.end());
    positions = std::move(both);
  };
  for (const Keyed& keyed : keyed_) {
    const Positions* last = nullptr;
    try {
      for (const JobView& view : views.of(keyed.field->lists)) {
        const auto found = keyed.by_value.find(keyed.field->value(view).text());
        if (found != keyed.by_value.end() && std::exchange(last, &found->second) != &found->second) {
          add(found->second);
        }
      }
    } catch (const EvaluationError&) {
      // Each of these rules will meet the same error, and deal with it as its `on_error` says.
      add(keyed.all);
    }
  }
  if (positions.empty()) {
    positions = unkeyed_;
  }
  return positions;
}

}  // namespace tollgate
