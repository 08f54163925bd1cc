#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/instant.h"
#include "core/text.h"
#include "expr/type.h"
#include "expr/value.h"

namespace tollgate {

/// Names a variable to its Bindings.
using Slot = std::uint32_t;

/// Gives variables their values, when and if an expression reads them.
class Bindings {
 public:
  virtual ~Bindings() = default;
  /// May throw EvaluationError.
  [[nodiscard]] virtual Value read(Slot slot) const = 0;
  /// Reads a variable that is only compared with 0. It may give any number of the same sign, if that is cheaper.
  [[nodiscard]] virtual Value read_sign(Slot slot) const { return read(slot); }
  /// Where a value that depends on fixed variables alone is kept, under any address. Null if none is kept.
  [[nodiscard]] virtual std::optional<Value>* place_for(const void* /*key*/) const { return nullptr; }
};

struct Call;

/// One overload of a function or operator. It may be called as `f(a, b)` or as `a.f(b)`.
struct Function {
  std::string_view name;
  std::vector<Type> parameters;
  Type result;
  Value (*run)(const Call&);
  /// Its line on the reference page; one overload of each function has it.
  std::string_view help = {};
};

struct Pattern;
struct Program;

/// What a function is handed. No argument is a null number.
struct Call {
  std::span<const Value> arguments;
  const TimeZone& zone;
  /// The second argument, compiled ahead, where that is a constant pattern.
  const Pattern* pattern;

  const Value& operator[](std::size_t index) const { return arguments[index]; }
};

/// The names that expressions may use, as dotted paths such as `job.most.cpus`.
class Vocabulary {
 public:
  struct Symbol {
    Type type;
    /// Only for a variable.
    std::optional<Slot> slot;
    Value constant;
    /// For a name that stands for an expression.
    std::shared_ptr<const Program> definition = {};
    /// A variable that has one value for as long as Bindings::place_for keeps anything.
    bool is_fixed = false;
    /// A live table. `constant` is its content, or null while that is unknown.
    bool is_live = false;
  };

  void add_variable(std::string path, Type type, Slot slot, bool is_fixed = false);
  void add_constant(std::string path, Type type, Value value);
  /// Only its type is used in compiling, so no fault or warning depends on one of its rows.
  void add_live_table(std::string path, Type type, Value value);
  void add_definition(std::string name, Type type, std::shared_ptr<const Program> program);
  void remove(const std::string& path) { entries_.erase(path); }
  void add_function(Function function) { functions_.push_back(std::move(function)); }

  [[nodiscard]] const Symbol* find(std::string_view path) const;
  /// The names one step below `path`; those at the top for "".
  [[nodiscard]] Names names_under(std::string_view path) const;
  [[nodiscard]] bool has_names_under(const std::string& path) const;
  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }

  /// The zone of dates and times of day.
  TimeZone zone;
  /// False for prices.
  bool allows_live_tables = true;

 private:
  std::map<std::string, Symbol, std::less<>> entries_;
  std::vector<Function> functions_;
};

}  // namespace tollgate
