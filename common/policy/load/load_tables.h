#pragma once

#include "core/diagnostic.h"
#include "core/yaml_document.h"
#include "policy/load/load.h"
#include "policy/policy.h"

namespace tollgate {

/// Whether a table is written as `{file: NAME}`, with or without the keys of a live one.
[[nodiscard]] bool is_table_in_file(const YamlNode& table);

/// Reads YAML or a list of names, as the file's name says.
[[nodiscard]] TypedValue parse_table_file(Source file, const TimeZone& zone, Diagnostics& diagnostics);

/// Adds the constant `tables` and the live tables, typing each value by how it is written. `node` may be null.
void load_tables(const YamlNode* node, const ReadNamedFile& read_named_file, const LiveContent& live, Policy& policy,
                 Diagnostics& diagnostics);

}  // namespace tollgate
