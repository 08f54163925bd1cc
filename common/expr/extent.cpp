#include "expr/extent.h"

#include <algorithm>
#include <array>

#include "core/work.h"
#include "expr/evaluator.h"

namespace tollgate {
namespace {

/// Each moves one way with each of its arguments, so it is least and most where they are.
constexpr auto kMonotoneFunctions = std::to_array<std::string_view>(
    {"+", "-", "*", "/", "min", "max", "ceil", "floor", "round", "int", "double", "<", "<=", ">", ">=", "!"});

class ExtentFinder {
 public:
  using Found = std::optional<Extent>;

  ExtentFinder(const Possibilities& variables, const TimeZone& zone) : variables_(variables), zone_(zone) {}

  [[nodiscard]] bool is_certain(const Node& node) const {
    spend(Work::bounded_operation);
    if (node.op == Node::Op::variable) {
      const Found extent = variables_.extent(node.slot);
      return extent && extent->is_exact();
    }
    return std::ranges::all_of(node.children, [this](const Node& child) { return is_certain(child); });
  }

  [[nodiscard]] Found find(const Node& node) const {
    if (is_certain(node)) {
      return exactly(evaluate_tree(node, &variables_, zone_));
    }
    switch (node.op) {
      case Node::Op::variable:
        return variables_.extent(node.slot);
      case Node::Op::list:
        return list(node);
      case Node::Op::index:
        return entry(find(node.children[0]), find(node.children[1]));
      case Node::Op::all_of:
      case Node::Op::any_of:
        return decide(node, node.op == Node::Op::any_of);
      case Node::Op::choose:
        return choose(node);
      case Node::Op::equal:
        return equal(find(node.children[0]), find(node.children[1]));
      case Node::Op::call:
        return call(node);
      default:
        return std::nullopt;
    }
  }

 private:
  static Found exactly(const Value& value) { return Extent{value, value}; }

  static bool is_range(const Found& extent) { return extent && extent->least.is_number() && extent->most.is_number(); }

  static Found either(const Found& one, const Found& other) {
    if (is_range(one) && is_range(other)) {
      return Extent{std::min(one->least.number(), other->least.number()),
                    std::max(one->most.number(), other->most.number())};
    }
    return one && other && one->least == other->least && one->most == other->most ? one : std::nullopt;
  }

  static Found equal(const Found& one, const Found& other) {
    if (one && other && one->is_exact() && other->is_exact()) {
      return exactly(one->most == other->most);
    }
    const bool are_apart = is_range(one) && is_range(other) &&
                           (one->most.number() < other->least.number() || other->most.number() < one->least.number());
    return are_apart ? exactly(false) : std::nullopt;
  }

  /// Of a map of counts, in which a key that may be absent may be 0.
  static Found entry(const Found& map, const Found& key) {
    if (!map || !key || !key->is_exact() || !map->most.is_map()) {
      return std::nullopt;
    }
    const auto least = map->least.map().find(key->most.text());
    const auto most = map->most.map().find(key->most.text());
    if (most == map->most.map().end()) {
      return std::nullopt;
    }
    return Extent{least == map->least.map().end() ? Value(Fraction()) : least->second, most->second};
  }

  [[nodiscard]] Found list(const Node& node) const {
    Value::List least;
    Value::List most;
    for (const Node& child : node.children) {
      const Found item = find(child);
      if (!is_range(item)) {
        return std::nullopt;
      }
      least.push_back(item->least);
      most.push_back(item->most);
    }
    return Extent{std::move(least), std::move(most)};
  }

  [[nodiscard]] Found decide(const Node& node, bool decisive) const {
    bool all_known = true;
    for (const Node& child : node.children) {
      const Found operand = find(child);
      if (operand && operand->most.truth() == decisive) {
        return exactly(decisive);
      }
      all_known = all_known && operand;
    }
    return all_known ? exactly(!decisive) : std::nullopt;
  }

  [[nodiscard]] Found choose(const Node& node) const {
    if (const Found condition = find(node.children[0])) {
      return find(node.children[condition->most.truth() ? 1 : 2]);
    }
    return either(find(node.children[1]), find(node.children[2]));
  }

  static bool is_monotone(const Node& node, const std::vector<Extent>& arguments) {
    if (std::ranges::all_of(arguments, &Extent::is_exact)) {
      return true;
    }
    const Extent& last = arguments.back();
    if (node.name == "/") {
      return last.least.number() > 0 || last.most.number() < 0;
    }
    const bool rounds_to_step = arguments.size() > 1 && contains({"ceil", "floor", "round"}, node.name);
    return std::ranges::count(kMonotoneFunctions, node.name) > 0 && (!rounds_to_step || last.is_exact());
  }

  [[nodiscard]] Found call(const Node& node) const {
    std::vector<Extent> arguments;
    for (const Node& child : node.children) {
      const Found argument = find(child);
      if (!argument || argument->most.is_null()) {
        return std::nullopt;
      }
      arguments.push_back(*argument);
    }
    if (!is_monotone(node, arguments)) {
      return std::nullopt;
    }
    Found result;
    std::vector<Value> values(arguments.size());
    for (std::size_t corner = 0; corner < (std::size_t{1} << values.size()); ++corner) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = ((corner >> i) & 1U) != 0 ? arguments[i].most : arguments[i].least;
      }
      const Found there = exactly(node.run({values, node.zone ? *node.zone : zone_, node.pattern.get()}).owned());
      result = corner == 0 ? there : either(result, there);
    }
    return result;
  }

  const Possibilities& variables_;
  const TimeZone& zone_;
};

}  // namespace

std::optional<Extent> extent_of(const Expression& expression, const Possibilities& variables) {
  const Program& program = expression.program();
  const ExtentFinder finder(variables, program.zone);
  if (finder.is_certain(program.root)) {
    return finder.find(program.root);
  }
  try {
    return finder.find(program.root);
  } catch (const std::runtime_error&) {
    return std::nullopt;  // it may be in a branch that is not taken
  }
}

}  // namespace tollgate
