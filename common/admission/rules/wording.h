#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "admission/rules/limits.h"

namespace tollgate {

/// Printable, on one line, and cut short if it is very long.
[[nodiscard]] std::string one_line(std::string_view text);

/// The parts that are not empty, with a full stop between two where the first lacks one.
[[nodiscard]] std::string sentences(std::initializer_list<std::string_view> parts);

/// "57 CPUs on a node".
[[nodiscard]] std::string describe_amount(const Field& field, const Fraction& amount);

/// What was asked, and the limit.
[[nodiscard]] std::string describe_breach(const Breach& breach, const JobView& view);

/// "Use --time=24:00:00 or less."
[[nodiscard]] std::string describe_fix(const Fix& fix, const Breach& breach);

/// Empty for a rule with no hint. Throws what evaluating an expression throws.
[[nodiscard]] std::string hint_of(const Rule& rule, const JobView& view);

/// What a job gets that passes a limit, and what it might have had.
[[nodiscard]] std::string describe_within(const Limit& limit, const JobView& view);

}  // namespace tollgate
