// Each struct is taken apart with a structured binding, so that a member which is not named here is a compile error.
#include "policy/rule_parts.h"

#include <array>
#include <optional>
#include <utility>

namespace tollgate {
namespace {

class PartList {
 public:
  using Role = RulePart::Role;

  void add_setting(std::string_view key, Value value) {
    parts.push_back({.role = Role::setting, .key = key, .value = std::move(value)});
  }

  void add_expression(Role role, std::string_view key, const std::optional<Expression>& expression,
                      const Field* field = nullptr) {
    if (expression) {
      parts.push_back({role, key, field, &*expression, {}, exemption_});
    }
  }

  void add_condition(const Condition& condition) {
    const auto& [matches, when] = condition;
    for (const auto& [field, values, span] : matches) {
      parts.push_back({Role::match, "match", field, nullptr, values, exemption_});
    }
    add_expression(Role::test, "when", when);
  }

  /// Of the earlier branches it names only the last, which names the one before it.
  void add_place(const Place& place) {
    const auto& [group, entry] = place;
    if (!group) {
      return;
    }
    add_place(group->place);
    add_condition(group->condition);
    add_setting("rules", group->id);
    if (place.is_branch() && entry > 0) {
      add_setting("first", group->branches[entry - 1].id);
    }
  }

  void add_rewrites(const std::vector<Rewrite>& rewrites) {
    static constexpr auto kKeys = std::to_array<std::string_view>({"default", "set", "add"});
    for (const auto& [kind, field, value] : rewrites) {
      parts.push_back({Role::rewrite, kKeys.at(static_cast<std::size_t>(kind)), field, &value});
    }
  }

  void add_limits(const std::vector<Limit>& limits) {
    for (const auto& [field, min, max] : limits) {
      add_expression(Role::minimum, "limit", min, field);
      add_expression(Role::maximum, "limit", max, field);
    }
  }

  void add_exemption(const Exemption& exemption) {
    const auto& [condition, until, reason, span, limits] = exemption;
    exemption_ = &exemption;
    parts.push_back({.role = Role::exception, .key = "except", .exemption = exemption_});
    add_condition(condition);
    add_limits(limits);
    if (until) {
      parts.push_back({.role = Role::end, .key = "until", .value = *until, .exemption = exemption_});
    }
    exemption_ = nullptr;
  }

  std::vector<RulePart> parts;

 private:
  const Exemption* exemption_ = nullptr;
};

}  // namespace

std::vector<RulePart> rule_parts(const Rule& rule) {
  using Role = RulePart::Role;
  // The first three only name the rule, and the last three follow from its parts.
  const auto& [id, span, description, place, condition, rewrites, limits, refuse, warn, hint, exemptions, mode, unsure,
               on_submit, on_update, caps, refuses_whole_list, accept_on_error, slots, reads, lists] = rule;
  PartList list;
  list.add_setting("mode", static_cast<std::int64_t>(mode));
  list.add_setting("unsure", static_cast<std::int64_t>(unsure));
  list.add_setting("during", on_submit);
  list.add_setting("during", on_update);
  list.add_setting("over", caps);
  list.add_setting("partition_lists", refuses_whole_list);
  list.add_setting("on_error", accept_on_error);
  list.add_place(place);
  list.add_condition(condition);
  list.add_rewrites(rewrites);
  list.add_limits(limits);
  list.add_expression(Role::message, "refuse", refuse);
  list.add_expression(Role::message, "warn", warn);
  list.add_expression(Role::hint, "hint", hint);
  for (const Exemption& exemption : exemptions) {
    list.add_exemption(exemption);
  }
  return std::move(list.parts);
}

}  // namespace tollgate
