#include "policy/rule.h"

#include <span>

namespace tollgate {

std::vector<const Group*> groups_of(const Rule& rule) {
  std::vector<const Group*> groups;
  for (const Group* group = rule.place.group.get(); group != nullptr; group = group->place.group.get()) {
    groups.insert(groups.begin(), group);
  }
  return groups;
}

std::vector<const Condition*> conditions_of(const Rule& rule) {
  std::vector<const Condition*> conditions;
  for (const Group* group : groups_of(rule)) {
    conditions.push_back(&group->condition);
  }
  conditions.push_back(&rule.condition);
  return conditions;
}

std::vector<const Condition*> conditions_before(const Rule& rule) {
  std::vector<const Condition*> conditions;
  for (const Place* place = &rule.place; place->group; place = &place->group->place) {
    if (!place->is_branch()) {
      continue;
    }
    for (const Branch& branch : std::span(place->group->branches).first(place->entry)) {
      conditions.push_back(&branch.condition);
    }
  }
  return conditions;
}

}  // namespace tollgate
