#include "expr/checker.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "core/work.h"
#include "expr/evaluator.h"

namespace tollgate {

Node Checker::report(Stretch stretch, std::string message, std::string hint) {
  faults_.push_back({stretch, std::move(message), std::move(hint)});
  return {Node::Op::variable, Type::any, stretch};
}

Node Checker::check(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::literal:
      return constant_node(syntax.word.value, syntax.word.type, syntax.stretch);
    case Syntax::Kind::name:
      return check_name(syntax);
    case Syntax::Kind::select:
      return check_select(syntax);
    case Syntax::Kind::index:
      return check_index(syntax);
    case Syntax::Kind::call:
      return check_call(syntax);
    case Syntax::Kind::list:
      return list_of(check_children(syntax), syntax.stretch);
    default:
      return check_map(syntax);
  }
}

std::vector<Node> Checker::check_children(const Syntax& syntax) {
  std::vector<Node> children;
  children.reserve(syntax.children.size());
  for (const Syntax& child : syntax.children) {
    children.push_back(check(child));
  }
  return children;
}

Node Checker::fold(Node node) {
  if (!faults_.empty() || !std::ranges::all_of(node.children, &Node::is_constant)) {
    return node;
  }
  try {
    constexpr std::size_t kSpareSteps = 20'000;
    WorkBudget budget{.limit = kSpareSteps + (4 * node.children.size())};
    const Value value = [&] {
      const WorkScope scope(budget);
      return evaluate_tree(node, nullptr, vocabulary_.zone);
    }();
    // A table's part owns its text already, and may be large.
    const bool owns_text = node.op == Node::Op::index || node.op == Node::Op::optional_index;
    return constant_node(owns_text ? value : value.owned(), node.type, node.stretch);
  } catch (const OutOfWork&) {
    return node;
  } catch (const std::runtime_error& error) {
    return report(node.stretch, error.what());
  }
}

bool Checker::adapt(Node& node, const Type& wanted) const {
  if (node.type.is(Type::map) && wanted.is(Type::map) && wanted.element() != nullptr &&
      wanted.element()->is(Type::any)) {
    return true;
  }
  if (common_type(node.type, wanted)) {
    return true;
  }
  if (!node.is_constant()) {
    return false;
  }
  const auto retype = [&](const auto& result) {
    if (result) {
      node = constant_node(*result, wanted, node.stretch);
    }
    return static_cast<bool>(result);
  };
  if (node.type.is(Type::number) && node.constant == Value(Fraction(0))) {
    return (wanted.is(Type::duration) || wanted.is(Type::size)) && retype(std::optional(Fraction(0)));
  }
  if (node.type.is(Type::text) && wanted.is(Type::timestamp)) {
    return retype(parse_instant(node.constant.text(), vocabulary_.zone));
  }
  return node.type.is(Type::text) && wanted.is(Type::duration) && retype(parse_duration(node.constant.text()));
}

std::string Checker::mismatch_hint(const Node& node, const Type& wanted) const {
  const std::string_view text = written(node.stretch);
  if (node.type.is(Type::number) && (wanted.is(Type::duration) || wanted.is(Type::size))) {
    const std::string_view unit = wanted.is(Type::duration) ? "h" : "GiB";
    return parse_fraction(text) ? fmt::format("add a unit, such as `{}{}`", text, unit)
                                : fmt::format("multiply by a unit, such as `1{}`", unit);
  }
  if (node.type.is(Type::duration) && wanted.is(Type::size)) {
    return "write a size like `64GiB` or `500MiB`; `m` is minutes";
  }
  if (node.type.is(Type::size) && wanted.is(Type::duration)) {
    return "write a duration like `30m` or `24h`; `M` is MiB";
  }
  if (wanted.is(Type::boolean)) {
    return fmt::format(
        fmt::runtime(node.type.is_measure() ? "compare it, as in `{} > 0`" : "compare it, or write `has({})`"), text);
  }
  if (node.type.is(Type::text) && wanted.is_measure()) {
    return "write a number, duration or size without quotes, in a table too";
  }
  if (node.type.is(Type::list) != wanted.is(Type::list)) {
    return "use `in` to look for an item in a list";
  }
  return wanted.is(Type::text) ? "put text in quotes, in a table too, or use string()"
                               : fmt::format("give {}", wanted.describe());
}

void Checker::require(Node& node, const Type& expected) {
  if (!adapt(node, expected)) {
    node = report(node.stretch, fmt::format("expected {}, found {}", expected.describe(), node.type.describe()),
                  mismatch_hint(node, expected));
  }
}

Type Checker::unify(const std::vector<Node*>& nodes, std::string_view verb) {
  // A bare 0 takes its type from the others, so it must not lead.
  const auto leader = std::ranges::find_if(nodes, [](const Node* node) {
    return !node->type.is(Type::any) && !(node->is_constant() && node->constant == Value(Fraction(0)));
  });
  if (leader == nodes.end() && !std::ranges::all_of(nodes, &Node::is_constant)) {
    return {};
  }
  Type type = leader == nodes.end() ? Type() : (*leader)->type;
  for (Node* node : nodes) {
    const auto both = adapt(*node, type) ? common_type(type, node->type) : std::nullopt;
    if (!both) {
      report(node->stretch, fmt::format("cannot {} {} with {}", verb, type.describe(), node->type.describe()),
             mismatch_hint(*node, type));
      return {};
    }
    type = *both;
  }
  return type;
}

Node Checker::list_of(std::vector<Node> items, Stretch stretch) {
  std::vector<Node*> pointers;
  for (Node& item : items) {
    pointers.push_back(&item);
  }
  const Type element = unify(pointers, "mix");
  return fold({Node::Op::list, Type::list_of(element), stretch, std::move(items)});
}

Node Checker::check_map(const Syntax& syntax) {
  std::vector<Node> children = check_children(syntax);
  std::vector<Node*> values;
  for (std::size_t i = 0; i < children.size(); i += 2) {
    if (!children[i].type.is(Type::number)) {
      require(children[i], Type::text);
    }
    values.push_back(&children[i + 1]);
  }
  const Type element = unify(values, "mix");
  return fold({Node::Op::map, Type::map_of(element), syntax.stretch, std::move(children)});
}

}  // namespace tollgate
