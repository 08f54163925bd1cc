// The Checker on operators, functions and loops.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "expr/checker.h"
#include "expr/functions.h"

namespace tollgate {
namespace {

struct LoopName {
  std::string_view name;
  Node::Op op;
};
constexpr auto kLoops = std::to_array<LoopName>({{"all", Node::Op::all},
                                                 {"exists", Node::Op::exists},
                                                 {"exists_one", Node::Op::exists_one},
                                                 {"map", Node::Op::transform},
                                                 {"filter", Node::Op::filter}});

std::string describe_types(const std::vector<Type>& types) {
  Names parts;
  for (const Type& type : types) {
    parts.push_back(type.describe());
  }
  return parts.empty() ? "nothing" : join(parts, " and ");
}

/// Which overload it needs cannot be told, as for what comes from a live table with no content.
bool has_unknown_type(const Node& node) {
  return node.type.is(Type::any) ||
         (node.type.is(Type::list) && node.type.element()->is(Type::any) && !node.is_constant());
}

/// A constant's value, or that of a live table or a named part of one. Null for all else.
const Value* value_at_load(const Node& node) {
  if (node.definition) {
    return value_at_load(node.definition->root);
  }
  if (node.op == Node::Op::optional_index && node.children[1].is_constant() && node.children[1].constant.is_text()) {
    const Value* owner = value_at_load(node.children[0]);
    if (owner == nullptr) {
      return nullptr;
    }
    const auto entry = owner->map().find(node.children[1].constant.text());
    return entry == owner->map().end() ? nullptr : &entry->second;
  }
  return node.is_constant() || node.op == Node::Op::live ? &node.constant : nullptr;
}

std::vector<Node> only(Node node) {
  std::vector<Node> nodes;
  nodes.push_back(std::move(node));
  return nodes;
}

}  // namespace

Node Checker::check_call(const Syntax& syntax) {
  const std::string_view name = syntax.word.text;
  if (const auto* loop = std::ranges::find(kLoops, name, &LoopName::name); loop != kLoops.end()) {
    return check_loop(syntax, loop->op);
  }
  Node node{Node::Op::has, Type::boolean, syntax.stretch, check_children(syntax)};
  std::vector<Node>& operands = node.children;
  if (name == "&&" || name == "||") {
    node.op = name == "&&" ? Node::Op::all_of : Node::Op::any_of;
    for (Node& operand : operands) {
      require(operand, Type::boolean);
    }
  } else if (name == "?") {
    node.op = Node::Op::choose;
    require(operands[0], Type::boolean);
    node.type = unify({&operands[1], &operands[2]}, "mix");
  } else if (name == "==" || name == "!=") {
    node.op = Node::Op::equal;
    unify({&operands.front(), &operands.back()}, "compare");
    if (name == "!=") {
      Syntax negation{Syntax::Kind::call, {Token::Kind::symbol, syntax.word.stretch, "!"}, syntax.stretch};
      return check_function(negation, only(fold(std::move(node))));
    }
  } else if (name == "in" && operands.size() == 2) {
    return check_membership(std::move(node));
  } else if (name == "string" && operands.size() == 1) {
    node.op = Node::Op::concatenate;
    node.type = Type::text;
  } else if (name == "has" && operands.size() == 1) {
    if (operands[0].op == Node::Op::index && operands[0].children[0].type.is(Type::map)) {
      operands[0].op = Node::Op::optional_index;
    }
  } else if ((name == "min" || name == "max") && operands.size() > 1) {
    return check_function(syntax, only(list_of(std::move(operands), syntax.stretch)));
  } else {
    return check_function(syntax, std::move(operands));
  }
  return fold(std::move(node));
}

Node Checker::check_loop(const Syntax& syntax, Node::Op op) {
  if (syntax.children.size() != 3 || syntax.children[1].kind != Syntax::Kind::name) {
    return report(syntax.word.stretch, fmt::format("`{}` takes a name and an expression", syntax.word.text),
                  fmt::format("write it like `list.{}(x, x != \"a\")`", syntax.word.text));
  }
  Node node{op, Type::boolean, syntax.stretch, only(check(syntax.children[0]))};
  Type item = Type::text;
  if (!node.children[0].type.is(Type::map)) {
    require(node.children[0], Type::list_of(Type::any));
    item = node.children[0].type.is(Type::list) ? *node.children[0].type.element() : Type();
  }
  locals_.emplace_back(syntax.children[1].word.text, item);
  node.children.push_back(check(syntax.children[2]));
  locals_.pop_back();
  if (op == Node::Op::transform) {
    node.type = Type::list_of(node.children[1].type);
  } else {
    require(node.children[1], Type::boolean);
    node.type = op == Node::Op::filter ? Type::list_of(item) : Type::boolean;
  }
  return node;
}

Node Checker::check_membership(Node node) {
  node.op = Node::Op::in;
  Node& wanted = node.children[0];
  const Node& container = node.children[1];
  if (container.type.is(Type::map)) {
    if (!wanted.type.is(Type::number)) {
      require(wanted, Type::text);
    }
  } else if (container.type.is(Type::list)) {
    if (!adapt(wanted, *container.type.element())) {
      return report(container.stretch,
                    fmt::format("cannot look for {} in {}", wanted.type.describe(), container.type.describe()),
                    wanted.type.is(Type::list) ? "use `exists`, as in `a.exists(x, x in b)`"
                                               : "items in quotes are text, and digits without them a number");
    }
    if (const Value* items = value_at_load(container); items != nullptr && container.type.element()->is(Type::text)) {
      auto members = std::make_shared<std::unordered_set<std::string_view>>();
      for (const Value& item : items->list()) {
        members->insert(item.text());
      }
      node.members = std::move(members);
    }
  } else if (!container.type.is(Type::any)) {
    return report(container.stretch, fmt::format("`in` needs a list or a map, found {}", container.type.describe()),
                  "to search text, write `text.contains(piece)`");
  }
  return fold(std::move(node));
}

Node Checker::check_function(const Syntax& syntax, std::vector<Node> arguments) {
  Node node{Node::Op::call, Type::any, syntax.stretch, std::move(arguments)};
  std::vector<Node>& given = node.children;
  if (syntax.word.kind == Token::Kind::name && given.size() == 2 && given[0].type.is(Type::timestamp) &&
      given[1].is_constant() && given[1].type.is(Type::text)) {
    const auto zone = load_time_zone(std::string(given[1].constant.text()));
    if (!zone) {
      return report(given[1].stretch, zone.error().message, zone.error().hint);
    }
    node.zone = *zone;
    given.pop_back();
  }
  std::vector<const Function*> overloads;
  for (const auto* functions : {&builtin_functions(), &vocabulary_.functions()}) {
    for (const Function& function : *functions) {
      if (function.name == syntax.word.text) {
        overloads.push_back(&function);
      }
    }
  }
  // An exact fit goes before one that reads a constant anew.
  for (const bool adapting : {false, true}) {
    const auto fits = [&](const Node& argument, const Type& parameter) {
      Node probe{argument.op, argument.type, argument.stretch, {}, argument.constant.view()};
      return adapting ? adapt(probe, parameter) : common_type(argument.type, parameter).has_value();
    };
    for (const Function* function : overloads) {
      if (std::ranges::equal(given, function->parameters, fits)) {
        return bind(*function, std::move(node));
      }
    }
  }
  return report_no_overload(syntax, given, overloads);
}

Node Checker::bind(const Function& function, Node node) {
  std::vector<Node>& given = node.children;
  const bool is_vague = std::ranges::any_of(given, has_unknown_type);
  for (std::size_t i = 0; i < given.size(); ++i) {
    adapt(given[i], function.parameters[i]);
  }
  node.name = function.name;
  node.run = function.run;
  node.type = is_vague && !function.result.is(Type::boolean) ? Type() : function.result;
  if (function.name == "+" && function.result.is(Type::list)) {
    node.type = unify({&given.front(), &given.back()}, "join");
  }
  if (takes_pattern(function.name) && given[1].is_constant()) {
    const auto pattern = compile_pattern(given[1].constant.text());
    if (!pattern) {
      return report(given[1].stretch, pattern.error().message, pattern.error().hint);
    }
    node.pattern = *pattern;
  }
  return fold(std::move(node));
}

Node Checker::report_no_overload(const Syntax& syntax, const std::vector<Node>& arguments,
                                 const std::vector<const Function*>& overloads) {
  const std::string_view name = syntax.word.text;
  if (overloads.empty() && name != "has" && name != "string") {
    Names known = {"has", "string", "all", "exists", "exists_one", "map", "filter"};
    for (const auto* functions : {&builtin_functions(), &vocabulary_.functions()}) {
      for (const Function& function : *functions) {
        if (!function.help.empty()) {
          add_once(known, function.name);
        }
      }
    }
    return report(syntax.word.stretch, fmt::format("unknown function `{}`", name), suggest(name, known));
  }
  std::vector<Type> types;
  for (const Node& argument : arguments) {
    types.push_back(argument.type);
  }
  if (syntax.word.kind == Token::Kind::name) {
    return report(syntax.word.stretch, fmt::format("`{}` cannot take {}", name, describe_types(types)),
                  "it takes " + (overloads.empty() ? "one value" : describe_types(overloads[0]->parameters)));
  }
  if (arguments.size() == 1) {
    return report(arguments[0].stretch, fmt::format("cannot apply `{}` to {}", name, types[0].describe()),
                  mismatch_hint(arguments[0], overloads[0]->parameters[0]));
  }
  const bool compares = overloads[0]->result.is(Type::boolean);
  const std::size_t odd = arguments[0].is_constant() && !arguments[1].is_constant() ? 0 : 1;
  std::string hint = mismatch_hint(arguments[odd], types[1 - odd]);
  if (compares && types[0].is(Type::boolean)) {
    hint = "join two comparisons with `&&`";
  } else if (name == "*" || name == "/") {
    hint = "divide by a unit first, as in `job.time / 1h`";
  }
  return report(arguments[odd].stretch,
                compares ? fmt::format("cannot compare {} with {}", types[0].describe(), types[1].describe())
                         : fmt::format("cannot apply `{}` to {}", name, describe_types(types)),
                hint);
}

}  // namespace tollgate
