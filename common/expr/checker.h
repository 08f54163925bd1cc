#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/node.h"
#include "expr/parser.h"

namespace tollgate {

/// Resolves names, checks types and folds constants. What it reports takes the type `any`, so one mistake gives one
/// fault and the rest is still checked.
class Checker {
 public:
  Checker(std::string_view text, const Vocabulary& vocabulary) : text_(text), vocabulary_(vocabulary) {}

  Node check(const Syntax& syntax);
  /// Reports a node that is not of the type.
  void require(Node& node, const Type& expected);
  /// Evaluates a node whose children are all constants, where that is cheap.
  Node fold(Node node);

  [[nodiscard]] const std::vector<ExpressionError>& faults() const { return faults_; }

 private:
  // checker.cpp
  Node report(Stretch stretch, std::string message, std::string hint = {});
  [[nodiscard]] std::string_view written(Stretch stretch) const { return text_.substr(stretch.offset, stretch.length); }
  /// Reads a constant 0, or constant text, as the measure that is wanted. Whether the node then fits.
  bool adapt(Node& node, const Type& wanted) const;
  [[nodiscard]] std::string mismatch_hint(const Node& node, const Type& wanted) const;
  /// The type of all the nodes; reports the first that differs.
  Type unify(const std::vector<Node*>& nodes, std::string_view verb);
  Node list_of(std::vector<Node> items, Stretch stretch);
  Node check_map(const Syntax& syntax);
  std::vector<Node> check_children(const Syntax& syntax);

  // check_names.cpp
  /// "job.most" for a chain of names that is not itself a value.
  [[nodiscard]] std::optional<std::string> prefix_of(const Syntax& syntax) const;
  Node check_name(const Syntax& syntax);
  Node check_path(const std::string& prefix, const Syntax& syntax);
  Node check_definition(const Vocabulary::Symbol& entry, Stretch stretch);
  /// Nothing unless `syntax`, which takes the entry `word` of its first child, names a live table.
  std::optional<Node> check_live_table(const Syntax& syntax, std::string_view word);
  Node check_select(const Syntax& syntax);
  Node check_index(const Syntax& syntax);

  // check_calls.cpp
  Node check_call(const Syntax& syntax);
  Node check_loop(const Syntax& syntax, Node::Op op);
  Node check_membership(Node node);
  Node check_function(const Syntax& syntax, std::vector<Node> arguments);
  Node bind(const Function& function, Node node);
  Node report_no_overload(const Syntax& syntax, const std::vector<Node>& arguments,
                          const std::vector<const Function*>& overloads);

  std::string_view text_;
  const Vocabulary& vocabulary_;
  std::vector<std::pair<std::string_view, Type>> locals_;
  std::vector<ExpressionError> faults_;
  std::size_t named_operations_ = 0;
};

[[nodiscard]] inline Node constant_node(Value value, Type type, Stretch stretch) {
  return {Node::Op::constant, std::move(type), stretch, {}, std::move(value)};
}

}  // namespace tollgate
