#include "expr/type.h"

#include <algorithm>
#include <array>
#include <span>

namespace tollgate {
namespace {

/// It goes by halves, since rows that each have other keys make the common record ever larger.
std::optional<Type> common_type_of(std::span<const Type::Members::value_type> members) {
  if (members.size() < 2) {
    return members.empty() ? Type() : members.front().second;
  }
  const auto first = common_type_of(members.first(members.size() / 2));
  const auto second = common_type_of(members.subspan(members.size() / 2));
  return first && second ? common_type(*first, *second) : std::nullopt;
}

}  // namespace

Type Type::list_of(Type element) {
  Type type(list);
  type.element_ = std::make_shared<const Type>(std::move(element));
  return type;
}

Type Type::map_of(Type element) {
  Type type = list_of(std::move(element));
  type.kind_ = map;
  return type;
}

Type Type::record(Members members) {
  std::ranges::sort(members, {}, &Members::value_type::first);
  const std::optional<Type> shared = common_type_of(members);
  Type type = shared ? map_of(*shared) : Type(map);
  type.members_ = std::make_shared<const Members>(std::move(members));
  return type;
}

const Type* Type::member(std::string_view name) const {
  if (!members_) {
    return element();
  }
  const auto found = std::ranges::lower_bound(*members_, name, {}, &Members::value_type::first);
  return found != members_->end() && found->first == name ? &found->second : nullptr;
}

std::string Type::describe() const {
  static constexpr auto kOne = std::to_array<std::string_view>(
      {"null", "true or false", "a number", "a duration", "a size", "a timestamp", "text", "a list", "a map"});
  static constexpr auto kMany = std::to_array<std::string_view>(
      {"", "booleans", "numbers", "durations", "sizes", "timestamps", "text", "lists", "maps"});
  const std::string name(kOne.at(kind_));
  return element_ && !element_->is(any) ? name + " of " + std::string(kMany.at(element_->kind_)) : name;
}

namespace {

/// Records need not have the same keys, so that a table's rows may leave some out.
std::optional<Type> common_record(const Type& left, const Type& right) {
  Type::Members members;
  for (const auto& [name, type] : *left.members()) {
    const Type* other = right.member(name);
    const auto both = other == nullptr ? type : common_type(type, *other);
    if (!both) {
      return std::nullopt;
    }
    members.emplace_back(name, *both);
  }
  for (const auto& member : *right.members()) {
    if (left.member(member.first) == nullptr) {
      members.push_back(member);
    }
  }
  return Type::record(std::move(members));
}

}  // namespace

std::optional<Type> common_type(const Type& left, const Type& right) {
  if (left.is(Type::any) || right.is(Type::any)) {
    return left.is(Type::any) ? right : left;
  }
  if (left.kind() != right.kind()) {
    return std::nullopt;
  }
  if (!left.is(Type::list) && !left.is(Type::map)) {
    return left;
  }
  if (left.members() != nullptr && right.members() != nullptr) {
    return left.members() == right.members() ? left : common_record(left, right);
  }
  if (left.element() == nullptr || right.element() == nullptr) {
    return std::nullopt;
  }
  const auto element = common_type(*left.element(), *right.element());
  if (!element) {
    return std::nullopt;
  }
  return left.is(Type::list) ? Type::list_of(*element) : Type::map_of(*element);
}

}  // namespace tollgate
