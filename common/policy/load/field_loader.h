#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "core/yaml_reader.h"
#include "policy/policy.h"

namespace tollgate {

/// What a map of fields is for.
enum class FieldUse : std::uint8_t { match, write, add, limit };

/// The keys that such a map takes. `user`, `group` and `cluster` are among those of a match.
[[nodiscard]] Names field_keys(FieldUse use);
/// Null for a key that names no field.
[[nodiscard]] const Field* field_for_key(std::string_view key);

/// Reads the parts of a rule that are about fields: conditions, values and limits.
class FieldLoader {
 public:
  FieldLoader(const Vocabulary& vocabulary, std::vector<ClusterReference>& references, Diagnostics& diagnostics)
      : vocabulary_(vocabulary), references_(references), diagnostics_(diagnostics), reader_(diagnostics) {}

  // Each takes null for an absent key, and reports what is wrong.

  /// Passes over the keys in `other_keys`.
  std::vector<FieldMatch> matches(const YamlNode* node, const Names& other_keys = {});
  std::optional<Expression> condition(const YamlNode* node);
  std::optional<Expression> expression(const YamlNode* node, const Type& type);
  std::optional<Expression> message(const YamlNode* node);
  void add_rewrites(const YamlNode* node, Rewrite::Kind kind, std::vector<Rewrite>& rewrites);
  std::vector<Limit> limits(const YamlNode* node);

  /// Every variable that was matched or stood in an expression since the last call.
  std::vector<Slot> take_reads();

 private:
  /// Every expression of a rule is compiled here, so that nothing that it reads is missed.
  std::optional<Expression> compile(decltype(compile_expression)& how, const YamlNode& scalar, const Type& type);
  const Field* field_at(const YamlNode& key, FieldUse use, const Names& other_keys = {});
  std::optional<Value> literal(const YamlNode& node, const Field& field);
  std::optional<Expression> value(const YamlNode* node, const Field& field);
  std::optional<Expression> text_value(const YamlNode& node, const Field& field);
  void reference(const Field& field, const std::string& names, const Span& span,
                 ClusterReference::Use use = ClusterReference::Use::tested);
  /// Notes the names that it compares with fields.
  void reference_compared(const Expression& expression);

  const Vocabulary& vocabulary_;
  std::vector<ClusterReference>& references_;
  Diagnostics& diagnostics_;
  YamlReader reader_;
  std::set<Slot> reads_;
};

}  // namespace tollgate
