#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"
#include "core/text.h"

namespace tollgate {

inline constexpr std::size_t kMaxHosts = 65536;

/// "c[01-03],m1" as its names, in order and with repeats. More than kMaxHosts is an error, found before expanding.
Result<Names> expand_hostlist(std::string_view text);

/// Counts the work of sorting or hashing the names. See core/work.h.
void spend_on_hosts(const Names& names);

/// The shortest usual spelling of a set of names: "c[01-03],m1".
[[nodiscard]] std::string compress_hostlist(const Names& names);

}  // namespace tollgate
