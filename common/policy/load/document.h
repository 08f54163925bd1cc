#pragma once

#include <optional>

#include "core/yaml_document.h"
#include "state/policy_files.h"

namespace tollgate {

/// A group's `rules` or `first`; null for a rule.
[[nodiscard]] const YamlNode* members_of(const YamlNode& entry);

/// A policy's YAML, with the rules, `let`, tables and GPU types of the files that it includes merged in.
[[nodiscard]] std::optional<YamlNode> parse_policy(Source source, const ReadNamedFile& read_named_file,
                                                   Diagnostics& diagnostics);

}  // namespace tollgate
