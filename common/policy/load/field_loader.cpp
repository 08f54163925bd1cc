#include "policy/load/field_loader.h"

#include <fmt/format.h>

#include <array>

#include "model/hostlist.h"

namespace tollgate {
namespace {

constexpr std::size_t kMostFieldsListed = 12;
constexpr std::string_view kSeeReference = "`tollgate reference` lists the fields, and what each can be used for";

bool serves(const Field& field, FieldUse use) {
  switch (use) {
    case FieldUse::write:
      return field.write != nullptr;
    case FieldUse::add:
      return field.add != nullptr;
    case FieldUse::limit:
      return field.type.is_measure();
    default:
      return field.content != Field::Content::script;
  }
}

bool holds_placeholder(const YamlNode& node) { return node.text.find("${") != std::string::npos; }

/// Slurm's own names for some fields, which no spelling distance would find.
std::optional<std::string> field_for_slurm_name(std::string name) {
  static constexpr auto kRenamed =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"mem", "memory_per_node"},
                                                                    {"mem_per_cpu", "memory_per_cpu"},
                                                                    {"mem_per_gpu", "memory_per_gpu"},
                                                                    {"mem_per_node", "memory_per_node"},
                                                                    {"time_limit", "time"},
                                                                    {"walltime", "time"},
                                                                    {"ntasks", "tasks"},
                                                                    {"mincpus", "min_cpus_per_node"},
                                                                    {"cores", "cpus"},
                                                                    {"cores_per_node", "cpus_per_node"},
                                                                    {"features", "constraints"},
                                                                    {"exclude", "excluded_nodes"},
                                                                    {"nodelist", "required_nodes"},
                                                                    {"job_name", "name"},
                                                                    {"mail_type", "mail_types"}});
  std::ranges::replace(name, '-', '_');
  const auto* found = std::ranges::find(kRenamed, name, &std::pair<std::string_view, std::string_view>::first);
  return found == kRenamed.end() ? std::nullopt : std::optional(std::string(found->second));
}

Result<> check_list_text(const Field& field, const std::string& text) {
  if (field.content == Field::Content::resources) {
    const auto items = parse_tres_list(text);
    return items ? Result<>() : items.error();
  }
  if (field.content == Field::Content::hosts) {
    const auto hosts = expand_hostlist(text);
    return hosts ? Result<>() : hosts.error();
  }
  return {};
}

}  // namespace

Names field_keys(FieldUse use) {
  Names keys = use == FieldUse::match ? Names{"user", "group", "cluster"} : Names{};
  for (const Field& field : job_fields()) {
    if (serves(field, use)) {
      keys.emplace_back(field.name);
    }
  }
  return keys;
}

const Field* field_for_key(std::string_view key) {
  if (key == "user" || key == "group") {
    return find_field(fact_fields(), key == "user" ? "user.name" : "user.groups");
  }
  return key == "cluster" ? find_field(fact_fields(), "cluster.name") : find_field(job_fields(), key);
}

std::optional<Expression> FieldLoader::compile(decltype(compile_expression)& how, const YamlNode& scalar,
                                               const Type& type) {
  auto expression = how(scalar, type, vocabulary_, diagnostics_);
  if (expression) {
    for (const VariableUse& use : expression->variables()) {
      reads_.insert(use.slot);
    }
  }
  return expression;
}

std::vector<Slot> FieldLoader::take_reads() {
  std::vector<Slot> reads(reads_.begin(), reads_.end());
  reads_.clear();
  return reads;
}

const Field* FieldLoader::field_at(const YamlNode& key, FieldUse use, const Names& other_keys) {
  const Field* field = field_for_key(key.text);
  if (field != nullptr && serves(*field, use)) {
    return field;
  }
  Names keys = field_keys(use);
  if (field != nullptr) {
    static constexpr auto kVerbs = std::to_array<std::string_view>({"matched", "written", "added to", "limited"});
    reader_.error(
        key.span, fmt::format("`{}` cannot be {}", key.text, kVerbs.at(static_cast<std::size_t>(use))),
        keys.size() > kMostFieldsListed ? std::string(kSeeReference) : "the fields that can are " + join(keys, ", "));
    return nullptr;
  }
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  const std::string meant = field_for_slurm_name(key.text).value_or(key.text);
  reader_.error(key.span, fmt::format("unknown field `{}`", key.text),
                nearest(meant, keys) ? suggest(meant, keys) : std::string(kSeeReference));
  return nullptr;
}

void FieldLoader::reference(const Field& field, const std::string& names, const Span& span, ClusterReference::Use use) {
  const auto kind = field.name_kind();
  if (!kind) {
    return;
  }
  // An expression that compares with other letters than Slurm's never holds.
  const bool keeps_case = use != ClusterReference::Use::written && use != ClusterReference::Use::table_value &&
                          field.content == Field::Content::lower_case;
  const Names each = keeps_case ? split(names, ',') : field.names_in(names);
  for (const std::string& name : each) {
    references_.push_back({*kind, name, span, use});
  }
}

void FieldLoader::reference_compared(const Expression& expression) {
  for (const ComparedText& compared : expression.compared_texts()) {
    reference(*variable_at(compared.slot).field, compared.text, expression.locate(compared.stretch),
              compared.is_table_key ? ClusterReference::Use::table_key : ClusterReference::Use::tested);
  }
}

std::optional<Value> FieldLoader::literal(const YamlNode& node, const Field& field) {
  switch (field.type.kind()) {
    case Type::boolean:
      return reader_.boolean(&node);
    case Type::duration:
      return reader_.duration(&node);
    case Type::size:
      return reader_.size(&node);
    case Type::number:
      if (const auto number = parse_fraction(trim(node.text)); number && *number >= 0 && field.takes_fractions) {
        return *number;
      }
      return reader_.count(&node);
    default:
      reference(field, field.content == Field::Content::lower_case ? to_lower(node.text) : node.text, node.span);
      if (field.content == Field::Content::lower_case) {
        return reader_.is_scalar(&node, "a name") ? std::optional(to_lower(node.text)) : std::nullopt;
      }
      return reader_.text(&node);
  }
}

std::vector<FieldMatch> FieldLoader::matches(const YamlNode* node, const Names& other_keys) {
  std::vector<FieldMatch> matches;
  for (const YamlEntry& entry : reader_.entries(node)) {
    const Field* field =
        contains(other_keys, entry.key.text) ? nullptr : field_at(entry.key, FieldUse::match, other_keys);
    if (field == nullptr) {
      continue;
    }
    reads_.insert(slot_of(plain_variable(*field)));
    FieldMatch match{field, {}, entry.key.span};
    for (const YamlNode& item : YamlReader::one_or_more(&entry.value)) {
      if (holds_placeholder(item)) {
        reader_.error(item.span, "`match` takes fixed values, not expressions", "use `when` for this");
      } else if (item.text.find(',') != std::string::npos && field->content != Field::Content::free_text) {
        reader_.error(item.span, fmt::format("`{}` would be matched as one name", item.text),
                      fmt::format("write a list: `[{}]`", join(split(item.text, ','), ", ")));
      } else if (auto value = literal(item, *field)) {
        match.values.push_back(std::move(*value));
      }
    }
    matches.push_back(std::move(match));
  }
  return matches;
}

std::optional<Expression> FieldLoader::condition(const YamlNode* node) { return expression(node, Type::boolean); }

std::optional<Expression> FieldLoader::expression(const YamlNode* node, const Type& type) {
  if (!reader_.is_scalar(node, "an expression")) {
    return std::nullopt;
  }
  auto expression = compile(compile_expression, *node, type);
  if (expression) {
    reference_compared(*expression);
  }
  return expression;
}

std::optional<Expression> FieldLoader::message(const YamlNode* node) {
  return reader_.is_scalar(node, "a message") ? compile(compile_template, *node, Type::text) : std::nullopt;
}

/// A YAML list is read as its items with commas between them, which is how Slurm spells every list.
std::optional<Expression> FieldLoader::text_value(const YamlNode& node, const Field& field) {
  const bool takes_list = field.add != nullptr || !field.type.is(Type::text);
  YamlNode scalar = node;
  if (takes_list && node.kind == YamlNode::Kind::list) {
    scalar = {YamlNode::Kind::scalar, node.span, join(reader_.names(&node), ",")};
  }
  if (!reader_.is_scalar(&scalar, "text")) {
    return std::nullopt;
  }
  if (!holds_placeholder(scalar)) {
    if (const Result<> valid = check_list_text(field, scalar.text); !valid) {
      reader_.error(node.span, valid.error().message, valid.error().hint);
    }
    reference(field, scalar.text, node.span, ClusterReference::Use::written);
    return Expression::constant(scalar.text, Type::text, node.span);
  }
  auto expression = compile(compile_template, scalar, Type::any);
  if (!expression) {
    return expression;
  }
  // Which of them is written depends on the job, so a name that the cluster lacks is never more than a warning.
  for (const std::string& text : expression->possible_texts()) {
    reference(field, text, node.span, ClusterReference::Use::table_value);
  }
  if (expression->type().is(Type::text) || expression->type().is(Type::any)) {
    return expression;
  }
  const bool is_list = takes_list && expression->type().is(Type::list);
  return compile(compile_template, scalar, is_list ? Type::list_of(Type::text) : Type::text);
}

std::optional<Expression> FieldLoader::value(const YamlNode* node, const Field& field) {
  if (node == nullptr) {
    return std::nullopt;
  }
  if (!field.type.is_measure() && !field.type.is(Type::boolean)) {
    return text_value(*node, field);
  }
  if (holds_placeholder(*node)) {
    return compile(compile_template, *node, field.type);
  }
  for (const std::string_view prefix : {"job.", "tables.", "partition."}) {
    if (node->text.find(prefix) != std::string::npos) {
      reader_.error(node->span, "an expression here needs `${...}` around it",
                    fmt::format("write `\"${{{}}}\"`", node->text));
      return std::nullopt;
    }
  }
  const auto constant = literal(*node, field);
  return constant ? std::optional(Expression::constant(*constant, field.type, node->span)) : std::nullopt;
}

void FieldLoader::add_rewrites(const YamlNode* node, Rewrite::Kind kind, std::vector<Rewrite>& rewrites) {
  for (const YamlEntry& entry : reader_.entries(node)) {
    const Field* field = field_at(entry.key, kind == Rewrite::Kind::add ? FieldUse::add : FieldUse::write);
    if (field == nullptr) {
      continue;
    }
    if (kind == Rewrite::Kind::set && entry.value.kind == YamlNode::Kind::null) {
      rewrites.push_back({kind, field, Expression::constant({}, field->type, entry.key.span)});
    } else if (auto expression = value(&entry.value, *field)) {
      rewrites.push_back({kind, field, std::move(*expression)});
    }
  }
}

std::vector<Limit> FieldLoader::limits(const YamlNode* node) {
  std::vector<Limit> limits;
  for (const YamlEntry& entry : reader_.entries(node)) {
    const Field* field = field_at(entry.key, FieldUse::limit);
    if (field == nullptr) {
      continue;
    }
    if (entry.value.kind != YamlNode::Kind::map) {
      limits.push_back({field, std::nullopt, value(&entry.value, *field)});
    } else if (entry.value.entries.empty()) {
      reader_.error(entry.value.span, "a limit needs `min` or `max`",
                    "write `{min: ..., max: ...}`, or just the maximum");
    } else if (field->origin == Field::Origin::components && entry.value.find("min") != nullptr) {
      reader_.error(entry.value.span, fmt::format("`{}` cannot have a minimum", field->name),
                    "Slurm does not say whether more components follow, so a total is never final");
    } else if (reader_.map(&entry.value, "a limit", {"min", "max"})) {
      limits.push_back({field, value(entry.value.find("min"), *field), value(entry.value.find("max"), *field)});
    }
  }
  return limits;
}

}  // namespace tollgate
