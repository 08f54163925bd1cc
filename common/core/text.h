#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tollgate {

using Names = std::vector<std::string>;

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string_view without_byte_order_mark(std::string_view text);
[[nodiscard]] std::string to_lower(std::string_view text);

/// Takes all up to the first `separator` off `text`, and gives it without the separator.
std::string_view take_until(std::string_view& text, char separator);
/// The same for a line that a person wrote, which may end in LF, CR or CRLF.
std::string_view take_line(std::string_view& text);

/// The trimmed, non-empty pieces between separators.
[[nodiscard]] Names split(std::string_view text, char separator);
[[nodiscard]] std::string join(const Names& pieces, std::string_view separator);
[[nodiscard]] bool contains(const Names& names, std::string_view name);
/// Appends `name` unless it is there already.
void add_once(Names& names, std::string_view name);

/// The first of each name, in order. Unlike repeated add_once, it takes linear time.
[[nodiscard]] Names distinct(Names names);

/// The whole text as a decimal integer.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, if one is close.
[[nodiscard]] std::optional<std::string> nearest(std::string_view word, const Names& candidates);
/// "did you mean `x`?" where a candidate is close, else a list of the candidates.
[[nodiscard]] std::string suggest(std::string_view word, const Names& candidates);

/// How many of its first bytes are well-formed UTF-8 with no NUL.
[[nodiscard]] std::size_t utf8_length(std::string_view text);

/// Users' text made safe for one line of a terminal or log: control characters become visible escapes.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace tollgate
