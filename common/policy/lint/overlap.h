#pragma once

#include <optional>
#include <string_view>

#include "policy/rule.h"

// What can be proved of conditions without a job. Each answers "no" where it cannot tell.
namespace tollgate {

/// Null if the condition has no match on that field.
[[nodiscard]] const FieldMatch* find_match(const Condition& condition, std::string_view field);

/// Whether `wide` holds for every job that `narrow` holds for.
[[nodiscard]] bool covers(const Condition& wide, const Condition& narrow);

/// The same for rules, which their groups may keep apart.
[[nodiscard]] bool covers(const Rule& wide, const Rule& narrow);

/// A field of which the conditions ask things that exclude each other, as in `job.time > 2h && job.time < 1h`.
[[nodiscard]] std::optional<std::string_view> contradicted_field(const std::vector<const Condition*>& conditions);

}  // namespace tollgate
