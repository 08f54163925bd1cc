#include "cli/diff/part_reader.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate::cli::diff {
namespace {

/// Each input that bears on a field, and whether it sets it.
const std::vector<std::pair<const Input*, bool>>& inputs_of_field(std::string_view field) {
  static const auto kByField = [] {
    std::map<std::string, std::vector<std::pair<const Input*, bool>>, std::less<>> all{{"", {}}};
    for (const Input& input : inputs()) {
      for (const std::string& name : split(input.sets, ' ')) {
        all[name].emplace_back(&input, true);
      }
      for (const std::string& name : split(input.sways, ' ')) {
        all[name].emplace_back(&input, false);
      }
    }
    return all;
  }();
  const auto found = kByField.find(field);
  return found != kByField.end() ? found->second : kByField.at("");
}

/// A table's key counts as edited if anything in its row is.
void flatten(const Value& value, const Type& type, const std::string& path, Constants& constants) {
  const Type element = type.element() != nullptr ? *type.element() : Type();
  if (value.is_list()) {
    for (const Value& item : value.list()) {
      flatten(item, element, path, constants);
    }
  } else if (value.is_map()) {
    for (const auto& [key, item] : value.map()) {
      const std::size_t first = constants.size();
      flatten(item, type.member(key) != nullptr ? *type.member(key) : element, path + key + "/", constants);
      std::string row = path + key;
      std::for_each(constants.begin() + first, constants.end(), [&](const Constant& it) { row += it.identity; });
      constants.push_back({.kind = Type::text, .value = key, .identity = std::move(row)});
    }
  } else if (value.is_number()) {
    constants.push_back({.kind = type.kind(), .value = value, .identity = path + value.number().exact()});
  } else if (value.is_text()) {
    constants.push_back({.kind = Type::text, .value = value.owned(), .identity = path + std::string(value.text())});
  } else {
    constants.push_back({.kind = Type::boolean, .value = value, .identity = path + (value.truth() ? "true" : "false")});
  }
}

bool is_length_of_text(const Node& node) { return node.name == "size" && node.children[0].type.is(Type::text); }

void add_texts_of_those_lengths(Constants& constants) {
  constexpr std::int64_t kLongest = 2000;
  for (const Constant& bound : Constants(constants)) {
    for (const int step : {-1, 0, 1}) {
      if (bound.kind == Type::number && bound.value.number() + step > 0 && bound.value.number() < kLongest) {
        const auto length = static_cast<std::size_t>(bound.value.number().to_integer() + step);
        constants.push_back({.kind = Type::text, .value = std::string(length, 'x'), .identity = bound.identity});
      }
    }
  }
}

}  // namespace

void PartReader::note(std::string_view text) { part_.shape.append(text).push_back('\0'); }

void PartReader::field(std::string_view field, int percent, const Value& value, const Type& type) {
  note(field);
  depend(field, percent, value.is_null() ? Constants() : keep(value, type));
}

void PartReader::expression(const Expression& expression, int percent, std::string_view target) {
  depend(target, 0, read(expression.program().root, percent).loose);
}

Part PartReader::finish(const TimeZone& zone) && {
  if (part_.inputs.contains(&input_named("at"))) {
    note(zone.name());
  }
  return std::move(part_);
}

PartReader::Reading PartReader::read(const Node& node, int percent) {
  if (node.definition) {
    return read(node.definition->root, percent);
  }
  note(fmt::format("{} {} {} {}", static_cast<int>(node.op), node.name, node.slot, node.children.size()));
  Reading reading;
  if (node.is_constant()) {
    reading.loose = keep(node.constant, node.type);
  } else if (node.op == Node::Op::variable) {
    reading.fields.push_back(namer_(node.slot));
  }
  for (const Node& child : node.children) {
    Reading below = read(child, percent);
    if (node.pattern && &child == &node.children[1] && below.loose.size() == 1) {
      below.loose.front().is_pattern = part_.constants.back().is_pattern = true;
    }
    reading.fields.insert(reading.fields.end(), below.fields.begin(), below.fields.end());
    reading.loose.insert(reading.loose.end(), below.loose.begin(), below.loose.end());
  }
  if (std::ranges::any_of(node.children, is_length_of_text)) {
    add_texts_of_those_lengths(reading.loose);
  }
  std::ranges::sort(reading.fields);
  reading.fields.erase(std::unique(reading.fields.begin(), reading.fields.end()), reading.fields.end());
  for (const std::string_view name : reading.fields) {
    depend(name, percent, reading.loose);
  }
  if (!reading.fields.empty()) {
    reading.loose.clear();
  }
  return reading;
}

Constants PartReader::keep(const Value& value, const Type& type) {
  Constants constants;
  flatten(value, type, "", constants);
  for (const Constant& constant : constants) {
    note(constant.identity);
    part_.constants.push_back(constant);
  }
  return constants;
}

void PartReader::depend(std::string_view field, int percent, const Constants& constants) {
  for (const auto& [input, sets] : inputs_of_field(field)) {
    Dependence& dependence = part_.inputs[input];
    dependence.percent = std::max(dependence.percent, sets ? percent : percent / 3);
    if (sets || input->is_number()) {
      dependence.constants.insert(dependence.constants.end(), constants.begin(), constants.end());
    }
  }
}

}  // namespace tollgate::cli::diff
