#include "expr/value.h"

#include "core/units.h"
#include "core/work.h"

namespace tollgate {

Value::Value(List items) : state_(items.empty() ? nullptr : std::make_shared<const List>(std::move(items))) {}

Value::Value(Map entries) : state_(std::make_shared<const Map>(std::move(entries))) {}

Value::Value(const Names& names) : Value(List(names.begin(), names.end())) {}

Value Value::borrowing(std::string_view text) {
  Value value;
  value.state_ = text;
  return value;
}

bool Value::is_text() const {
  return std::holds_alternative<std::string_view>(state_) || std::holds_alternative<std::string>(state_);
}

bool Value::is_present() const {
  return is_number() || truth() || !text().empty() || (is_list() && !list().empty()) || (is_map() && !map().empty());
}

bool Value::truth() const {
  const bool* truth = std::get_if<bool>(&state_);
  return truth != nullptr && *truth;
}

const Fraction& Value::number() const {
  if (!is_number()) {
    throw EvaluationError("a value is not set; test for it with has()");
  }
  return std::get<Fraction>(state_);
}

std::string_view Value::text() const {
  if (const auto* borrowed = std::get_if<std::string_view>(&state_)) {
    return *borrowed;
  }
  const auto* own = std::get_if<std::string>(&state_);
  return own == nullptr ? std::string_view() : *own;
}

// The empty containers are never destroyed, since a plugin's threads outlive static destructors.
const Value::List& Value::list() const {
  if (const auto* items = std::get_if<std::shared_ptr<const List>>(&state_); items != nullptr && *items) {
    return **items;
  }
  static const auto* const kEmpty = new List;
  return *kEmpty;
}

const Value::Map& Value::map() const {
  static const auto* const kEmpty = new Map;
  return is_map() ? *std::get<std::shared_ptr<const Map>>(state_) : *kEmpty;
}

Names Value::names() const {
  Names names;
  for (const Value& item : list()) {
    names.emplace_back(item.text());
  }
  return names;
}

Value Value::view() const { return is_text() ? borrowing(text()) : *this; }

Value Value::owned() const {
  if (is_list()) {
    List items;
    for (const Value& item : list()) {
      items.push_back(item.owned());
    }
    return items;
  }
  if (is_map()) {
    Map entries;
    for (const auto& [key, value] : map()) {
      entries.emplace(key, value.owned());
    }
    return entries;
  }
  return is_text() ? Value(std::string(text())) : *this;
}

void spend_on(const Value& value) {
  if (value.is_text()) {
    spend(Work::copied_text, value.text().size());
  } else if (value.is_list() || value.is_map()) {
    spend(Work::items, value.list().size() + value.map().size());
  }
}

bool operator==(const Value& left, const Value& right) {
  spend(Work::equality);
  if (left.is_number() || right.is_number()) {
    return left.is_number() && right.is_number() && left.number() == right.number();
  }
  if (left.is_text() || right.is_text()) {
    return left.text() == right.text();
  }
  return left.truth() == right.truth() && left.list() == right.list() && left.map() == right.map();
}

std::string format_value(const Value& value, const Type& type, const TimeZone& zone) {
  spend(value.is_number() ? Work::shown_number : Work::shown_text, value.text().size());
  if (value.is_number()) {
    const auto seconds = [&] { return std::chrono::seconds(value.number().round().to_integer()); };
    switch (type.kind()) {
      case Type::duration:
        return format_duration(seconds());
      case Type::size:
        return format_size(value.number());
      case Type::timestamp:
        return format_instant(Instant(seconds()), zone);
      default:
        return value.number().readable();
    }
  }
  if (value.is_text() || value.is_null()) {
    return std::string(value.text());
  }
  if (!value.is_list() && !value.is_map()) {
    return value.truth() ? "true" : "false";
  }
  Names parts;
  for (const Value& item : value.list()) {
    parts.push_back(format_value(item, type.element() != nullptr ? *type.element() : Type(), zone));
  }
  for (const auto& [key, item] : value.map()) {
    const Type* member = type.member(key);
    parts.push_back(key + ": " + format_value(item, member != nullptr ? *member : Type(), zone));
  }
  return value.is_map() ? "{" + join(parts, ", ") + "}" : join(parts, ", ");
}

}  // namespace tollgate
