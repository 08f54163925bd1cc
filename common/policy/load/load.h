#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/diagnostic.h"
#include "core/result.h"
#include "policy/policy.h"
#include "state/policy_files.h"

namespace tollgate {

struct TypedValue {
  Type type;
  Value value;
};

/// The content of live tables, by their names.
using LiveContent = std::map<std::string, TypedValue>;

/// Checks a policy and compiles it. Null if there are errors, all of which are added to `diagnostics`. It reads no live
/// table's file, and one that `live` lacks is unknown.
[[nodiscard]] std::shared_ptr<const Policy> load_policy(Source source, const ReadNamedFile& read_named_file,
                                                        Diagnostics& diagnostics, const LiveContent& live = {});

}  // namespace tollgate
