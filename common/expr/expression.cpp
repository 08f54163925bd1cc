#include "expr/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "expr/checker.h"
#include "expr/evaluator.h"

namespace tollgate {
namespace {

void mark_comparisons_with_zero(Node& node) {
  if ((node.op == Node::Op::equal || node.name.starts_with('<') || node.name.starts_with('>')) &&
      node.children[1].is_constant() && node.children[1].constant == Value(Fraction(0))) {
    node.children[0].only_sign = true;
  }
  std::ranges::for_each(node.children, mark_comparisons_with_zero);
}

constexpr Slot kReadsNoLoop = std::numeric_limits<Slot>::max();

/// Marks the largest parts that read nothing from outside themselves but fixed variables. `loops` enclose the
/// node. Gives the outermost loop whose item the node reads, or nothing if it reads a variable that is not fixed.
std::optional<Slot> mark_kept_parts(Node& node, Slot loops) {
  if (node.op == Node::Op::variable || node.definition) {
    if (node.definition) {
      node.is_kept = node.definition->root.is_kept;
    }
    return node.is_kept ? std::optional(kReadsNoLoop) : std::nullopt;
  }
  std::optional<Slot> outermost = node.op == Node::Op::local ? node.slot : kReadsNoLoop;
  for (Node& child : node.children) {
    const bool is_body = node.op >= Node::Op::all && &child != node.children.data();
    outermost = std::min(outermost, mark_kept_parts(child, loops + (is_body ? 1 : 0)));
  }
  node.is_kept = outermost >= loops && !node.is_constant();
  for (Node& child : node.children) {
    child.is_kept = child.is_kept && !node.is_kept && child.op != Node::Op::variable;
  }
  return outermost;
}

Expression make_expression(Node root, const YamlNode& scalar, const TimeZone& zone) {
  mark_comparisons_with_zero(root);
  mark_kept_parts(root, 0);
  return Expression(std::make_shared<const Program>(Program{std::move(root), scalar, zone}));
}

/// Text and `${...}` in turn.
std::vector<Node> template_parts(std::string_view text, Checker& checker) {
  std::vector<Node> parts;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t opening = std::min(text.find("${", offset), text.size());
    const bool escaped = opening > offset && opening < text.size() && text[opening - 1] == '$';
    if (opening > offset) {
      const Stretch stretch{offset, opening - offset};
      parts.push_back(constant_node(std::string(text.substr(offset, stretch.length)), Type::text, stretch));
      offset = opening + (escaped ? 1 : 0);
    } else {
      parts.push_back(checker.check(parse_placeholder(text, offset)));
    }
  }
  return parts;
}

/// The text without the newline that ends a YAML block.
std::string_view without_last_newline(std::string_view text) {
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

Node build_template(std::string_view text, const Type& expected, Checker& checker) {
  std::vector<Node> parts = template_parts(without_last_newline(text), checker);
  if (parts.size() == 1 && (!expected.is(Type::text) || parts[0].type.is(Type::text))) {
    return std::move(parts[0]);
  }
  if (!expected.is(Type::text) && !expected.is(Type::any)) {
    throw ExpressionError{{0, text.size()},
                          fmt::format("expected {}, found text around `${{...}}`", expected.describe()),
                          "put all of it inside one `${...}`, as in `${job.gpus * 8GiB}`"};
  }
  return checker.fold({Node::Op::concatenate, Type::text, {0, text.size()}, std::move(parts)});
}

template <typename Build>
std::optional<Expression> compile_scalar(const YamlNode& scalar, const Type& expected, const Vocabulary& vocabulary,
                                         Diagnostics& diagnostics, Build build) {
  std::vector<ExpressionError> faults;
  try {
    if (scalar.text.size() > kMaxExpressionLength) {
      throw ExpressionError{
          {0, 1},
          fmt::format("an expression or message may have at most {} characters", kMaxExpressionLength),
          "put long lists in a table"};
    }
    Checker checker(scalar.text, vocabulary);
    Node root = build(checker);
    checker.require(root, expected);
    if (checker.faults().empty()) {
      return make_expression(std::move(root), scalar, vocabulary.zone);
    }
    faults = checker.faults();
  } catch (const ExpressionError& fault) {
    faults = {fault};
  }
  for (const ExpressionError& fault : faults) {
    if (diagnostics.size() < kMaxDiagnostics || !has_errors(diagnostics)) {
      diagnostics.push_back(
          {scalar.span_within(fault.stretch.offset, fault.stretch.length), fault.message, fault.hint});
    }
  }
  return std::nullopt;
}

}  // namespace

Expression Expression::constant(Value value, Type type, Span span) {
  return make_expression(constant_node(std::move(value), std::move(type), {}), {.span = std::move(span)}, {});
}

const Type& Expression::type() const { return program_->root.type; }

const Span& Expression::span() const { return program_->scalar.span; }

const std::string& Expression::text() const { return program_->scalar.text; }

Span Expression::locate(Stretch stretch) const { return program_->scalar.span_within(stretch.offset, stretch.length); }

const Value* Expression::as_constant() const {
  return program_->root.is_constant() ? &program_->root.constant : nullptr;
}

void Expression::define_as(std::string name, Vocabulary& vocabulary) const {
  if (const Value* value = as_constant()) {
    vocabulary.add_constant(std::move(name), type(), *value);
  } else {
    vocabulary.add_definition(std::move(name), type(), program_);
  }
}

Value Expression::evaluate(const Bindings& bindings) const {
  Value result = evaluate_tree(program_->root, &bindings, program_->zone);
  spend_on(result);
  return result;
}

std::optional<Expression> compile_expression(const YamlNode& scalar, const Type& expected, const Vocabulary& vocabulary,
                                             Diagnostics& diagnostics) {
  return compile_scalar(scalar, expected, vocabulary, diagnostics, [&](Checker& checker) {
    if (!scalar.text.starts_with("${")) {
      return checker.check(parse_expression(scalar.text));
    }
    std::size_t offset = 0;
    const Syntax syntax = parse_placeholder(scalar.text, offset);
    if (!trim(std::string_view(scalar.text).substr(offset)).empty()) {
      throw ExpressionError{{0, 2}, "this value is an expression already", "leave out `${` and `}`"};
    }
    return checker.check(syntax);
  });
}

std::optional<Expression> compile_template(const YamlNode& scalar, const Type& expected, const Vocabulary& vocabulary,
                                           Diagnostics& diagnostics) {
  return compile_scalar(scalar, expected, vocabulary, diagnostics,
                        [&](Checker& checker) { return build_template(scalar.text, expected, checker); });
}

YamlNode scalar_from(Source source) {
  YamlNode scalar{.kind = YamlNode::Kind::scalar, .text = source.text};
  scalar.span = {std::make_shared<const Source>(std::move(source)), 0, scalar.text.size()};
  return scalar;
}

}  // namespace tollgate
