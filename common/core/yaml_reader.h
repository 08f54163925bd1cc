#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/diagnostic.h"
#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"
#include "core/yaml_document.h"

namespace tollgate {

/// Reads typed values from YAML nodes, strictly. A wrong value is reported and reads as nothing, so that one pass finds
/// every error. A null pointer, which is what YamlNode::find gives for an absent key, reads as nothing without a
/// report.
class YamlReader {
 public:
  explicit YamlReader(Diagnostics& diagnostics) : diagnostics_(&diagnostics) {}

  void error(const Span& span, std::string message, std::string hint = {});
  void warn(WarningId id, const Span& span, std::string message, std::string hint = {});

  /// Whether `node` is a map. Reports keys outside `known` and absent `required` ones. `what` is like "a rule".
  bool map(const YamlNode* node, std::string_view what, const Names& known, const Names& required = {});
  /// Checks that the top-level map's `version` is one from 1 to `newest`.
  void version(const YamlNode& top, std::int64_t newest);

  /// The entries of a map whose keys are the author's to choose. An empty value is an empty map.
  std::span<const YamlEntry> entries(const YamlNode* node);
  /// The items of a list. An empty value is an empty list.
  std::span<const YamlNode> items(const YamlNode* node);
  /// The items of a list, or the node itself where it is a single value.
  static std::span<const YamlNode> one_or_more(const YamlNode* node);

  std::optional<std::string> text(const YamlNode* node);
  /// One name or a list of them.
  Names names(const YamlNode* node);
  std::optional<bool> boolean(const YamlNode* node);
  /// A whole number that is not negative.
  std::optional<std::int64_t> count(const YamlNode* node);
  std::optional<Fraction> number(const YamlNode* node);
  std::optional<std::chrono::seconds> duration(const YamlNode* node);
  /// In MiB.
  std::optional<Fraction> size(const YamlNode* node);
  std::optional<Instant> instant(const YamlNode* node, const TimeZone& zone);

  /// The enumerator at the position of the node's word in `words`.
  template <typename Enum>
  std::optional<Enum> choice(const YamlNode* node, const Names& words) {
    const auto index = index_of_choice(node, words);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }

  /// Runs `parse`, which returns a Result, over a scalar's text. `what` is like "a host list".
  template <typename Parse>
  auto parsed(const YamlNode* node, std::string_view what, const Parse& parse)
      -> std::optional<std::remove_cvref_t<decltype(*parse(node->text))>> {
    if (!is_scalar(node, what)) {
      return std::nullopt;
    }
    auto result = parse(node->text);
    if (!result) {
      error(node->span, result.error().message, result.error().hint);
      return std::nullopt;
    }
    return std::move(*result);
  }

  /// Whether `node` is a single value; reports it if it is something else.
  bool is_scalar(const YamlNode* node, std::string_view what);

 private:
  std::optional<std::size_t> index_of_choice(const YamlNode* node, const Names& words);
  void wrong_kind(const YamlNode& node, std::string_view expected, std::string hint = {});

  Diagnostics* diagnostics_;
};

}  // namespace tollgate
