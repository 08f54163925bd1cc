#pragma once

#include <span>
#include <string_view>

#include "core/text.h"

namespace tollgate {

/// A key of the policy file. The loader, the schema and the reference all come from tables of these.
struct Key {
  std::string_view name;
  /// Its JSON Schema. A `$ref` may name `#/definitions/SECTION`, or `names`, `number`, `duration`, `size` or `date`.
  std::string_view schema;
  std::string_view description;
  bool required = false;
};

/// A kind of map in the policy file.
struct Section {
  /// Its name among the schema's definitions: "rule".
  std::string_view name;
  /// For messages: "a rule".
  std::string_view title;
  std::span<const Key> keys;
};

class YamlReader;
struct YamlNode;

/// Whether `node` is a map. Reports keys that the section lacks, and required ones that the node lacks.
bool read_section(YamlReader& reader, const YamlNode* node, const Section& section);

extern const Section kPolicySection;
extern const Section kGpuTypeSection;
extern const Section kTableFileSection;
extern const Section kDecisionLogSection;
extern const Section kRuleSection;
extern const Section kGroupSection;
/// Besides these, an exception takes the keys of a match.
extern const Section kExceptionSection;

}  // namespace tollgate
