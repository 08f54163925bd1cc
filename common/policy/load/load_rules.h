#pragma once

#include "core/diagnostic.h"
#include "core/yaml_document.h"
#include "policy/policy.h"

namespace tollgate {

/// Reads `let` and `rules`, and the keys beside them that give their defaults, into a policy whose constants are
/// loaded.
void load_rules(const YamlNode& top, Policy& policy, Diagnostics& diagnostics);

}  // namespace tollgate
