#include "core/yaml_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"

namespace tollgate {

void YamlReader::error(const Span& span, std::string message, std::string hint) {
  if (diagnostics_->size() < kMaxDiagnostics || !has_errors(*diagnostics_)) {
    diagnostics_->push_back({span, std::move(message), std::move(hint)});
  }
}

void YamlReader::warn(WarningId id, const Span& span, std::string message, std::string hint) {
  if (diagnostics_->size() < kMaxDiagnostics) {
    diagnostics_->push_back({span, std::move(message), std::move(hint), std::move(id)});
  }
}

void YamlReader::wrong_kind(const YamlNode& node, std::string_view expected, std::string hint) {
  const Names found = {"nothing", fmt::format("`{}`", node.text), "a list", "a map"};
  error(node.span, fmt::format("expected {}, found {}", expected, found.at(static_cast<std::size_t>(node.kind))),
        std::move(hint));
}

bool YamlReader::map(const YamlNode* node, std::string_view what, const Names& known, const Names& required) {
  if (node == nullptr) {
    return false;
  }
  if (node->kind != YamlNode::Kind::map) {
    wrong_kind(*node, what, "write it as `key: value` pairs; its keys are " + join(known, ", "));
    return false;
  }
  Names misspelt;
  for (const YamlEntry& entry : node->entries) {
    if (!contains(known, entry.key.text)) {
      error(entry.key.span, fmt::format("unknown key `{}` in {}", entry.key.text, what),
            suggest(entry.key.text, known));
      misspelt.push_back(nearest(entry.key.text, required).value_or(""));
    }
  }
  for (const std::string& key : required) {
    if (node->find(key) == nullptr && !contains(misspelt, key)) {
      error(node->span, fmt::format("{} needs the key `{}`", what, key), fmt::format("add `{}:`", key));
    }
  }
  return true;
}

void YamlReader::version(const YamlNode& top, std::int64_t newest) {
  const YamlNode* node = top.find("version");
  if (const auto number = count(node); number && (*number < 1 || *number > newest)) {
    error(node->span, fmt::format("version {} is not one that this tollgate reads", *number),
          fmt::format("the newest it knows is {}", newest));
  }
}

std::span<const YamlEntry> YamlReader::entries(const YamlNode* node) {
  if (node == nullptr) {
    return {};
  }
  if (node->kind == YamlNode::Kind::scalar || node->kind == YamlNode::Kind::list) {
    wrong_kind(*node, "a map", "write it as `key: value` pairs, with a space after each colon");
  }
  return node->entries;
}

std::span<const YamlNode> YamlReader::items(const YamlNode* node) {
  if (node == nullptr) {
    return {};
  }
  if (node->kind == YamlNode::Kind::scalar || node->kind == YamlNode::Kind::map) {
    wrong_kind(*node, "a list", "start each item with `- `");
  }
  return node->items;
}

std::span<const YamlNode> YamlReader::one_or_more(const YamlNode* node) {
  if (node == nullptr) {
    return {};
  }
  return node->kind == YamlNode::Kind::list ? std::span(node->items) : std::span(node, 1);
}

bool YamlReader::is_scalar(const YamlNode* node, std::string_view what) {
  if (node != nullptr && node->kind != YamlNode::Kind::scalar) {
    wrong_kind(*node, what,
               node->kind == YamlNode::Kind::null ? "give it a value, or remove the key"
                                                  : "give a single value, in quotes if it holds brackets or `: `");
  }
  return node != nullptr && node->kind == YamlNode::Kind::scalar;
}

std::optional<std::string> YamlReader::text(const YamlNode* node) {
  return is_scalar(node, "text") ? std::optional(node->text) : std::nullopt;
}

Names YamlReader::names(const YamlNode* node) {
  Names names;
  for (const YamlNode& item : one_or_more(node)) {
    if (is_scalar(&item, "a name")) {
      names.push_back(item.text);
    }
  }
  return names;
}

std::optional<bool> YamlReader::boolean(const YamlNode* node) {
  return parsed(node, "true or false", [](const std::string& written) -> Result<bool> {
    const std::string word = to_lower(trim(written));
    const bool is_true = contains({"true", "yes", "on"}, word);
    if (!is_true && !contains({"false", "no", "off"}, word)) {
      return Error{fmt::format("expected true or false, found `{}`", written), suggest(word, {"true", "false"})};
    }
    return is_true;
  });
}

std::optional<std::int64_t> YamlReader::count(const YamlNode* node) {
  return parsed(node, "a whole number", [](const std::string& written) -> Result<std::int64_t> {
    const auto number = parse_integer(trim(written));
    if (!number || *number < 0) {
      return Error{fmt::format("expected a whole number, found `{}`", written), "write digits alone, such as `56`"};
    }
    return *number;
  });
}

std::optional<Fraction> YamlReader::number(const YamlNode* node) { return parsed(node, "a number", parse_fraction); }

std::optional<std::chrono::seconds> YamlReader::duration(const YamlNode* node) {
  return parsed(node, "a length of time", parse_duration);
}

std::optional<Fraction> YamlReader::size(const YamlNode* node) { return parsed(node, "a size", parse_size); }

std::optional<Instant> YamlReader::instant(const YamlNode* node, const TimeZone& zone) {
  return parsed(node, "a date", [&zone](const std::string& written) { return parse_instant(written, zone); });
}

std::optional<std::size_t> YamlReader::index_of_choice(const YamlNode* node, const Names& words) {
  return parsed(node, "one of " + join(words, ", "), [&words](const std::string& written) -> Result<std::size_t> {
    const auto found = std::ranges::find(words, written);
    if (found == words.end()) {
      return Error{fmt::format("expected one of {}, found `{}`", join(words, ", "), written), suggest(written, words)};
    }
    return static_cast<std::size_t>(found - words.begin());
  });
}

}  // namespace tollgate
