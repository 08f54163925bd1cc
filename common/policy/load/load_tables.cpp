#include "policy/load/load_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "core/units.h"
#include "core/yaml_reader.h"
#include "expr/lexer.h"
#include "policy/load/keys.h"

namespace tollgate {
namespace {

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

/// Nothing if the table is a part of the policy.
std::optional<LiveTable> read_live_table(const YamlEntry& entry, YamlReader& reader) {
  const YamlNode& node = entry.value;
  if (!is_table_in_file(node) || !read_section(reader, &node, kTableFileSection)) {
    return std::nullopt;
  }
  const YamlNode* age = node.find("max_age");
  if (!reader.boolean(node.find("live")).value_or(false)) {
    if (age != nullptr) {
      reader.error(age->span, "only a live table has a `max_age`", "add `live: true`");
    }
    return std::nullopt;
  }
  LiveTable table{entry.key.text, reader.text(node.find("file")).value_or(""), reader.duration(age)};
  if (table.max_age && table.max_age->count() <= 0) {
    reader.error(age->span, "`max_age` must be more than 0", "leave it out to take a file of any age");
  }
  return table;
}

TypedValue read_table(const YamlNode& node, const ReadNamedFile& read_named_file, const TimeZone& zone,
                      Diagnostics& diagnostics) {
  if (!is_table_in_file(node)) {
    return TableReader(zone, diagnostics).read(node);
  }
  auto content = YamlReader(diagnostics).parsed(node.find("file"), "a file's name", read_named_file);
  return content ? parse_table_file({node.find("file")->text, std::move(*content)}, zone, diagnostics) : TypedValue{};
}

/// A file that is both would bring each rewrite into the policy's hash.
void check_not_live(const YamlNode& table, const Policy& policy, YamlReader& reader) {
  const auto normal = [](const std::string& name) { return std::filesystem::path(name).lexically_normal(); };
  for (const LiveTable& live : policy.live_tables) {
    if (is_table_in_file(table) && normal(table.find("file")->text) == normal(live.file)) {
      reader.error(table.find("file")->span, fmt::format("this is the file of the live table `{}`", live.name),
                   "add `live: true` here too");
    }
  }
}

}  // namespace

bool is_table_in_file(const YamlNode& table) {
  const std::size_t keys = table.find("max_age") != nullptr ? 2 : 1;
  return table.find("file") != nullptr && (table.entries.size() == keys || table.find("live") != nullptr);
}

TypedValue parse_table_file(Source file, const TimeZone& zone, Diagnostics& diagnostics) {
  TableReader tables(zone, diagnostics);
  if (!file.name.ends_with(".yaml") && !file.name.ends_with(".yml") && !file.name.ends_with(".json")) {
    return tables.read_lines(std::move(file));
  }
  const auto document = parse_yaml(std::move(file), diagnostics);
  return document ? tables.read(*document) : TypedValue{};
}

void load_tables(const YamlNode* node, const ReadNamedFile& read_named_file, const LiveContent& live, Policy& policy,
                 Diagnostics& diagnostics) {
  YamlReader reader(diagnostics);
  std::vector<const YamlEntry*> fixed;
  for (const YamlEntry& entry : reader.entries(node)) {
    if (auto table = read_live_table(entry, reader)) {
      const TypedValue content = live.contains(table->name) ? live.at(table->name) : TypedValue{};
      policy.constants.add_live_table("tables." + table->name, content.type, content.value);
      policy.live_tables.push_back(std::move(*table));
    } else {
      fixed.push_back(&entry);
    }
  }
  Type::Members members;
  Value::Map values;
  for (const YamlEntry* entry : fixed) {
    check_not_live(entry->value, policy, reader);
    TypedValue table = read_table(entry->value, read_named_file, policy.zone, diagnostics);
    members.emplace_back(entry->key.text, std::move(table.type));
    values.emplace(entry->key.text, std::move(table.value));
  }
  policy.constants.add_constant("tables", Type::record(std::move(members)), std::move(values));
}

}  // namespace tollgate
