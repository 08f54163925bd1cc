#include "policy/load/load_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/units.h"
#include "core/yaml_reader.h"
#include "expr/lexer.h"

namespace tollgate {
namespace {

struct TypedValue {
  Type type;
  Value value;
};

TypedValue scalar_value(const YamlNode& node, const TimeZone& zone) {
  const std::string& text = node.text;
  if (!node.quoted) {
    if (text == "true" || text == "false") {
      return {Type::boolean, text == "true"};
    }
    const bool has_leading_zero = text.size() > 1 && text[0] == '0' && text[1] != '.';
    if (const auto number = parse_fraction(text); number && !has_leading_zero) {
      return {Type::number, *number};
    }
    if (const auto measure = parse_unit_literal(text)) {
      return {measure->type, measure->amount};
    }
    if (const auto instant = parse_instant(text, zone)) {
      return {Type::timestamp, *instant};
    }
    const bool is_slurm_time = text.find(':') != std::string::npos || to_lower(text) == "unlimited";
    if (const auto duration = parse_duration(text); duration && is_slurm_time) {
      return {Type::duration, *duration};
    }
  }
  return {Type::text, text};
}

/// Spreadsheets, mail programs and web pages leave these marks around names.
Names names_between_marks(std::string line) {
  for (const std::string_view mark : {"\"", "\u201c", "\u201d", "\u2018", "\u2019", "\u00a0", "\u200b", "\ufeff"}) {
    for (std::size_t at = 0; (at = line.find(mark, at)) != std::string::npos;) {
      line.replace(at, mark.size(), mark.size(), ';');
    }
  }
  Names names = split(line, ';');
  for (std::string& name : names) {
    if (name.size() > 2 && name.front() == '\'' && name.back() == '\'') {
      name = name.substr(1, name.size() - 2);
    }
  }
  return names;
}

class TableReader {
 public:
  TableReader(const TimeZone& zone, Diagnostics& diagnostics) : zone_(zone), reader_(diagnostics) {}

  TypedValue read(const YamlNode& node) {
    switch (node.kind) {
      case YamlNode::Kind::scalar:
        return scalar_value(node, zone_);
      case YamlNode::Kind::list:
        return read_list(node);
      case YamlNode::Kind::map:
        return read_map(node);
      default:
        return {};
    }
  }

  /// One name a line; `#` starts a comment.
  TypedValue read_lines(Source file) {
    file.text.erase(0, file.text.size() - without_byte_order_mark(file.text).size());
    const auto source = std::make_shared<const Source>(std::move(file));
    const std::string_view text = source->text;
    Names names;
    bool has_warned = false;
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      const std::string_view line = text.substr(start, end - start);
      const std::string_view name = trim(line.substr(0, line.find('#')));
      if (line.find('\0') != std::string_view::npos) {
        reader_.error({source, start, 1}, "the file holds a NUL byte, as UTF-16 does", "save it as UTF-8");
        break;
      }
      if (name.find_first_of(" \t,") != std::string_view::npos) {
        reader_.error({source, start, line.size()}, "expected one name on this line",
                      "give each name a line of its own, or end the file's name in `.yaml` to have it read as YAML");
      } else if (!name.empty()) {
        const std::string bare(name);
        const Names found = names_between_marks(bare);
        if (found != Names{bare} && !std::exchange(has_warned, true)) {
          reader_.warn({WarningKind::stray_marks}, {source, start, line.size()},
                       "quotes, semicolons and invisible characters in this file are taken for no part of a name",
                       "write each name bare, on a line of its own");
        }
        names.insert(names.end(), found.begin(), found.end());
      }
      start = end + 1;
    }
    return {Type::list_of(Type::text), names};
  }

 private:
  TypedValue read_list(const YamlNode& node) {
    std::vector<TypedValue> items;
    for (const YamlNode& item : node.items) {
      items.push_back(read(item));
    }
    // In a list of names, one that looks like a number is a name too.
    const bool holds_names =
        std::ranges::any_of(items, [](const TypedValue& item) { return item.type.is(Type::text); });
    Type element;
    Value::List values;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (holds_names && node.items[i].kind == YamlNode::Kind::scalar) {
        items[i] = {Type::text, node.items[i].text};
      }
      const auto both = common_type(element, items[i].type);
      if (!both) {
        reader_.error(node.items[i].span,
                      fmt::format("cannot mix {} with {}", element.describe(), items[i].type.describe()),
                      "a list's items must have one type");
        return {};
      }
      element = *both;
      values.push_back(std::move(items[i].value));
    }
    return {Type::list_of(element), std::move(values)};
  }

  TypedValue read_map(const YamlNode& node) {
    Type::Members members;
    Value::Map values;
    for (const YamlEntry& entry : node.entries) {
      TypedValue item = read(entry.value);
      members.emplace_back(entry.key.text, std::move(item.type));
      values.emplace(entry.key.text, std::move(item.value));
    }
    return {Type::record(std::move(members)), std::move(values)};
  }

  const TimeZone& zone_;
  YamlReader reader_;
};

TypedValue read_table(const YamlNode& node, const ReadNamedFile& read_named_file, const TimeZone& zone,
                      Diagnostics& diagnostics) {
  TableReader tables(zone, diagnostics);
  if (node.entries.size() != 1 || node.find("file") == nullptr) {
    return tables.read(node);
  }
  auto content = YamlReader(diagnostics).parsed(node.find("file"), "a file's name", read_named_file);
  if (!content) {
    return {};
  }
  const std::string& name = node.find("file")->text;
  if (!name.ends_with(".yaml") && !name.ends_with(".yml") && !name.ends_with(".json")) {
    return tables.read_lines({name, std::move(*content)});
  }
  const auto document = parse_yaml({name, std::move(*content)}, diagnostics);
  return document ? tables.read(*document) : TypedValue{};
}

}  // namespace

void load_tables(const YamlNode* node, const ReadNamedFile& read_named_file, Vocabulary& constants,
                 Diagnostics& diagnostics) {
  Type::Members members;
  Value::Map values;
  for (const YamlEntry& entry : YamlReader(diagnostics).entries(node)) {
    TypedValue table = read_table(entry.value, read_named_file, constants.zone, diagnostics);
    members.emplace_back(entry.key.text, std::move(table.type));
    values.emplace(entry.key.text, std::move(table.value));
  }
  constants.add_constant("tables", Type::record(std::move(members)), std::move(values));
}

}  // namespace tollgate
