// What can be told of an expression without evaluating it.
#include <algorithm>
#include <set>
#include <span>

#include "expr/node.h"

namespace tollgate {
namespace {

Trend opposite(Trend trend) {
  if (trend == Trend::unknown) {
    return trend;
  }
  return trend == Trend::rises ? Trend::falls : Trend::rises;
}

/// How the whole moves with the node's child at `position`, given how it moves with the node.
Trend trend_of_child(const Node& node, std::size_t position, Trend trend) {
  if (node.op == Node::Op::all_of || node.op == Node::Op::any_of || node.op == Node::Op::list ||
      (node.op == Node::Op::choose && position > 0)) {
    return trend;
  }
  const std::string_view name = node.name;
  if (name == "+" || name == "*" || name == "min" || name == "max" || name == "ceil" || name == "floor" ||
      name == "round") {
    return trend;
  }
  const bool is_last = position + 1 == node.children.size();
  if (name == ">" || name == ">=" || name == "-" || name == "/" || name == "!") {
    return is_last ? opposite(trend) : trend;
  }
  if (name == "<" || name == "<=") {
    return is_last ? trend : opposite(trend);
  }
  return Trend::unknown;
}

/// `job.gpus > 0` asks whether there are any; it does not bound how many.
bool tests_for_any(const Node& node) {
  return node.name == ">" && node.children[1].is_constant() && node.children[1].constant == Value(Fraction(0));
}

void collect_variables(const Node& node, Trend trend, std::vector<VariableUse>& uses) {
  if (node.op == Node::Op::variable) {
    uses.push_back({node.slot, trend, node.stretch});
  } else if (node.definition) {
    const std::size_t first = uses.size();
    collect_variables(node.definition->root, trend, uses);
    for (std::size_t i = first; i < uses.size(); ++i) {
      uses[i].stretch = node.stretch;
    }
  }
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    collect_variables(node.children[i], trend_of_child(node, i, trend), uses);
  }
  if (tests_for_any(node) && node.children[0].op == Node::Op::variable) {
    uses.back().only_against_zero = true;
  }
}

void collect_texts(const Node& variable, const Node& constant, std::vector<ComparedText>& texts) {
  if (variable.op != Node::Op::variable || !constant.is_constant()) {
    return;
  }
  if (constant.constant.is_map()) {
    for (const auto& [key, value] : constant.constant.map()) {
      texts.push_back({variable.slot, key, constant.stretch, true});
    }
    return;
  }
  const Names all =
      constant.constant.is_list() ? constant.constant.names() : Names{std::string(constant.constant.text())};
  for (const std::string& text : all) {
    if (!text.empty()) {
      texts.push_back({variable.slot, text, constant.stretch});
    }
  }
}

void collect_comparisons(const Node& node, std::vector<ComparedText>& texts) {
  if (node.op == Node::Op::equal || node.op == Node::Op::in || node.op == Node::Op::index) {
    collect_texts(node.children[0], node.children[1], texts);
    collect_texts(node.children[1], node.children[0], texts);
  }
  for (const Node& child : node.children) {
    collect_comparisons(child, texts);
  }
}

void collect_results(const Node& node, std::set<std::string>& texts) {
  const auto add = [&](const Value& value) {
    if (value.is_text()) {
      texts.emplace(value.text());
    }
  };
  if (node.is_constant()) {
    add(node.constant);
  } else if (node.definition) {
    collect_results(node.definition->root, texts);
  } else if (node.op == Node::Op::choose || (node.op == Node::Op::concatenate && node.children.size() == 1)) {
    std::ranges::for_each(node.children, [&](const Node& child) { collect_results(child, texts); });
  } else if (node.op == Node::Op::index && node.children[0].is_constant()) {
    std::ranges::for_each(node.children[0].constant.map(), [&](const auto& row) { add(row.second); });
  }
}

void collect_lookups(const Node& node, std::vector<TableLookup>& lookups) {
  const std::size_t first = lookups.size();
  if (node.op == Node::Op::index && node.children[0].is_constant() && node.children[1].op == Node::Op::variable) {
    lookups.push_back({node.children[1].slot, node.children[0].constant, node.stretch});
  } else if (node.definition) {
    collect_lookups(node.definition->root, lookups);
    std::ranges::for_each(std::span(lookups).subspan(first), [&](TableLookup& it) { it.stretch = node.stretch; });
  }
  for (const Node& child : node.children) {
    collect_lookups(child, lookups);
  }
}

void collect_requirements(const Node& node, std::vector<Requirement>& requirements) {
  const bool negates_equality = node.name == "!" && node.children[0].op == Node::Op::equal;
  const Node& test = negates_equality ? node.children[0] : node;
  if (test.definition) {
    collect_requirements(test.definition->root, requirements);
  } else if (test.op == Node::Op::all_of) {
    for (const Node& child : test.children) {
      collect_requirements(child, requirements);
    }
  } else if (test.op == Node::Op::variable) {
    requirements.push_back({test.slot, "==", true});
  } else if (test.name == "!" && test.children[0].op == Node::Op::variable) {
    requirements.push_back({test.children[0].slot, "==", false});
  } else if (test.children.size() == 2 && test.children[0].op == Node::Op::variable && test.children[1].is_constant()) {
    const Value& operand = test.children[1].constant;
    if (test.op == Node::Op::equal) {
      requirements.push_back({test.children[0].slot, negates_equality ? "!=" : "==", operand});
    } else if (test.op == Node::Op::in ? operand.is_list() : test.name.starts_with('<') || test.name.starts_with('>')) {
      requirements.push_back({test.children[0].slot, test.op == Node::Op::in ? "in" : test.name, operand});
    }
  }
}

}  // namespace

std::vector<Requirement> Expression::requirements() const {
  std::vector<Requirement> requirements;
  collect_requirements(program_->root, requirements);
  return requirements;
}

Names Expression::possible_texts() const {
  std::set<std::string> texts;
  collect_results(program_->root, texts);
  return {texts.begin(), texts.end()};
}

std::vector<TableLookup> Expression::lookups() const {
  std::vector<TableLookup> lookups;
  collect_lookups(program_->root, lookups);
  return lookups;
}

std::vector<VariableUse> Expression::variables() const {
  std::vector<VariableUse> uses;
  collect_variables(program_->root, Trend::rises, uses);
  return uses;
}

std::vector<ComparedText> Expression::compared_texts() const {
  std::vector<ComparedText> texts;
  collect_comparisons(program_->root, texts);
  return texts;
}

}  // namespace tollgate
