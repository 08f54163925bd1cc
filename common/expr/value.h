#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"
#include "expr/type.h"

namespace tollgate {

/// An expression has no value for these inputs: a missing key, say.
struct EvaluationError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The cause lies in what a user typed and not in the policy, so no `on_error` may let the job pass.
struct RequestError : EvaluationError {
  using EvaluationError::EvaluationError;
};

/// A live table has had no good content yet. That is no fault of the job's or the policy's, so the rule is skipped.
struct UnknownTable : EvaluationError {
  using EvaluationError::EvaluationError;
};

/// What an expression yields. Durations (seconds), sizes (MiB) and timestamps (Unix seconds) are all fractions; only
/// the static Type tells them apart. Default-constructed, it is null.
class Value {
 public:
  using List = std::vector<Value>;
  using Map = std::map<std::string, Value, std::less<>>;

  Value() = default;
  Value(bool truth) : state_(truth) {}
  Value(Fraction number) : state_(number) {}
  Value(std::int64_t number) : state_(Fraction(number)) {}
  Value(std::chrono::seconds duration) : state_(Fraction(duration.count())) {}
  Value(Instant instant) : Value(instant.time_since_epoch()) {}
  Value(std::string text) : state_(std::move(text)) {}
  Value(const char*) = delete;
  Value(List items);
  Value(Map entries);
  Value(const Names& names);
  /// Text that is not copied, and so must outlive the value.
  static Value borrowing(std::string_view text);

  [[nodiscard]] bool is_null() const { return state_.index() == 0; }
  [[nodiscard]] bool is_number() const { return std::holds_alternative<Fraction>(state_); }
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_list() const { return std::holds_alternative<std::shared_ptr<const List>>(state_); }
  [[nodiscard]] bool is_map() const { return std::holds_alternative<std::shared_ptr<const Map>>(state_); }
  /// What `has` tests: not null, false or empty. The number 0 is present.
  [[nodiscard]] bool is_present() const;

  /// Null reads as false or empty. It has no number: that throws EvaluationError.
  [[nodiscard]] bool truth() const;
  [[nodiscard]] const Fraction& number() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] const List& list() const;
  [[nodiscard]] const Map& map() const;
  /// A list's texts.
  [[nodiscard]] Names names() const;

  /// The same value, sharing this one's text.
  [[nodiscard]] Value view() const;
  /// The same value with no borrowed text in it.
  [[nodiscard]] Value owned() const;

  /// Null equals whatever is not present.
  friend bool operator==(const Value& left, const Value& right);

 private:
  std::variant<std::monostate, bool, Fraction, std::string_view, std::string, std::shared_ptr<const List>,
               std::shared_ptr<const Map>>
      state_;
};

/// Counts the work of copying or searching a value. See core/work.h.
void spend_on(const Value& value);

/// As a message shows it: "24h", "64GiB", "1/7", "a, b".
[[nodiscard]] std::string format_value(const Value& value, const Type& type, const TimeZone& zone = {});

}  // namespace tollgate
