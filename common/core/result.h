// core/ is what every other library needs and that knows nothing of Slurm: exact fractions, units, times, files, strict
// YAML and the limit on work. Start here: an expected failure is a Result, and one that ends the work in hand is a
// Failure. Then read fraction.h and work.h.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

namespace tollgate {

/// An expected failure in the user's words: the cause and, where known, what to do.
struct Error {
  std::string message;
  std::string hint = {};

  /// Both parts on one line.
  [[nodiscard]] std::string text() const { return hint.empty() ? message : message + "; " + hint; }
};

/// A value or the reason that there is none.
template <typename T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  /// A default value, made in place.
  explicit Result(std::in_place_t /*tag*/) : state_(std::in_place_index<0>) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// `Result<>` is for work that gives no value. It is true, and made by `{}`, if the work succeeded.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

/// Ends the work in hand. A command prints its text, unless that is empty, and exits with 2.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// The fault is in what was given, or the answer is no, so trying again will not help. A command then exits with 1.
  bool is_bad_input = false;
  /// The text is printable already and has line breaks of its own. Any other text is made printable when it is shown.
  bool has_lines = false;
};

[[nodiscard]] inline Failure bad_input(const std::string& text) {
  Failure failure(text);
  failure.is_bad_input = true;
  return failure;
}

[[nodiscard]] inline Failure in_lines(Failure failure) {
  failure.has_lines = true;
  return failure;
}

/// Gives the value, or throws a Failure that has the cause, after `place` if there is one.
template <typename T>
T or_throw(Result<T> result, std::string_view place = {}) {  // NOLINT(performance-unnecessary-value-param): if void
  if (!result) {
    throw Failure((place.empty() ? "" : std::string(place) + ": ") + result.error().text());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace tollgate
