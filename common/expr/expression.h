// expr/ is the expression language of `when` and `${...}`. Start with compile_expression below, which runs the lexer,
// the parser and the type checker; evaluator.cpp runs what they make. The variables come from a Vocabulary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.h"
#include "core/result.h"
#include "core/yaml_document.h"
#include "expr/type.h"
#include "expr/value.h"
#include "expr/vocabulary.h"

namespace tollgate {

inline constexpr std::size_t kMaxExpressionLength = 16384;
inline constexpr std::size_t kMaxExpressionDepth = 100;
/// The operations that the names of a `let` may stand for, in one expression.
inline constexpr std::size_t kMaxNamedOperations = 1000;
inline constexpr std::size_t kMaxPatternLength = 2000;

struct Program;

/// A run of bytes in an expression's own text.
struct Stretch {
  std::size_t offset = 0;
  std::size_t length = 0;
};

/// How an expression moves when a variable grows, all measures being positive. False is less than true.
enum class Trend : std::uint8_t { rises, falls, unknown };

/// One place where an expression reads a variable.
struct VariableUse {
  Slot slot;
  Trend trend;
  Stretch stretch;
  /// The variable is only compared with 0, as in `job.gpus > 0`.
  bool only_against_zero = false;
};

/// Constant text that a variable is compared with, as in `job.partition == "gpu"`.
struct ComparedText {
  Slot slot;
  std::string text;
  Stretch stretch;
  /// The text is a key of a table, as in `job.partition in tables.gpus`.
  bool is_table_key = false;
};

/// A constant map that is indexed by a variable, as in `tables.gpus[job.partition]`.
struct TableLookup {
  Slot slot;
  Value table;
  Stretch stretch;
};

/// A comparison of a variable with a constant that must hold for the expression to be true.
struct Requirement {
  Slot slot;
  /// `==`, `!=`, `<`, `<=`, `>`, `>=` or `in`, with the variable on its left.
  std::string_view relation;
  Value operand;
};

/// A checked expression. Immutable, cheap to copy and safe to evaluate from many threads.
class Expression {
 public:
  explicit Expression(std::shared_ptr<const Program> program) : program_(std::move(program)) {}
  static Expression constant(Value value, Type type, Span span);

  [[nodiscard]] const Type& type() const;
  [[nodiscard]] const Span& span() const;
  /// As written.
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] Span locate(Stretch stretch) const;
  [[nodiscard]] const Program& program() const { return *program_; }
  /// Null unless the value is known without bindings.
  [[nodiscard]] const Value* as_constant() const;
  [[nodiscard]] std::vector<VariableUse> variables() const;
  [[nodiscard]] std::vector<ComparedText> compared_texts() const;
  /// The texts that it may give, as far as they stand in it or in a table that it looks up.
  [[nodiscard]] Names possible_texts() const;
  [[nodiscard]] std::vector<Requirement> requirements() const;
  /// The lookups that fail for a key that the map lacks.
  [[nodiscard]] std::vector<TableLookup> lookups() const;

  /// Lets `name` stand for it in expressions that are compiled from now on.
  void define_as(std::string name, Vocabulary& vocabulary) const;

  /// Throws EvaluationError or ArithmeticError. The result may borrow text from the expression and the bindings.
  [[nodiscard]] Value evaluate(const Bindings& bindings) const;

 private:
  std::shared_ptr<const Program> program_;
};

// Each of these compiles a YAML scalar. On an error it adds diagnostics, which point inside the scalar, and gives
// nothing. An `expected` type of `any` takes whatever comes.

/// The whole scalar is an expression, with or without `${...}` around it.
[[nodiscard]] std::optional<Expression> compile_expression(const YamlNode& scalar, const Type& expected,
                                                           const Vocabulary& vocabulary, Diagnostics& diagnostics);

/// The scalar is text in which each `${expression}` is filled in; `$${` stands for `${`. Where text is not what is
/// expected, it must be a single `${expression}`.
[[nodiscard]] std::optional<Expression> compile_template(const YamlNode& scalar, const Type& expected,
                                                         const Vocabulary& vocabulary, Diagnostics& diagnostics);

/// Text that is not from a YAML file, such as an argument of the command line, as a scalar.
[[nodiscard]] YamlNode scalar_from(Source source);

}  // namespace tollgate
