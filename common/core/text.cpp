#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_set>

namespace tollgate {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> before_last(right.size() + 1);
  std::vector<std::size_t> last(right.size() + 1);
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= left.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
    std::swap(before_last, last);
    std::swap(last, row);
  }
  return last.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? text.substr(0, 0)
                                         : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    if (character >= 'A' && character <= 'Z') {
      character = static_cast<char>(character - 'A' + 'a');
    }
  }
  return lower;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1), text.size()));
  return line;
}

Names split(std::string_view text, char separator) {
  Names pieces;
  while (!text.empty()) {
    if (const auto piece = trim(take_until(text, separator)); !piece.empty()) {
      pieces.emplace_back(piece);
    }
  }
  return pieces;
}

std::string join(const Names& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) {
      text += separator;
    }
    text += piece;
  }
  return text;
}

bool contains(const Names& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

void add_once(Names& names, std::string_view name) {
  if (!contains(names, name)) {
    names.emplace_back(name);
  }
}

Names distinct(Names names) {
  if (names.size() < 2) {
    return names;
  }
  Names kept;
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names) {
    if (seen.insert(name).second) {
      kept.push_back(name);
    }
  }
  return kept;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<std::string> nearest(std::string_view word, const Names& candidates) {
  const std::string lower = to_lower(word);
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(1, (word.size() + 1) / 3) + 1;
  for (const std::string& candidate : candidates) {
    // The lengths alone rule out a long word, before any quadratic work.
    if (word.size() >= candidate.size() + best_distance) {
      continue;
    }
    if (const auto distance = edit_distance(lower, to_lower(candidate)); distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, const Names& candidates) {
  if (const auto near = nearest(word, candidates)) {
    return fmt::format("did you mean `{}`?", printable(*near));
  }
  constexpr std::ptrdiff_t kMostListed = 20;
  if (std::ssize(candidates) > kMostListed) {
    return fmt::format("the choices are {} and {} more",
                       printable(join(Names(candidates.begin(), candidates.begin() + (kMostListed / 2)), ", ")),
                       std::ssize(candidates) - (kMostListed / 2));
  }
  return candidates.empty() ? "" : "the choices are " + printable(join(candidates, ", "));
}

std::size_t utf8_length(std::string_view text) {
  std::size_t at = 0;
  const auto is_in = [&](std::size_t ahead, unsigned least, unsigned most) {
    const unsigned byte = at + ahead < text.size() ? static_cast<unsigned char>(text[at + ahead]) : 0;
    return byte >= least && byte <= most;
  };
  const auto goes_on = [&](std::size_t ahead) { return is_in(ahead, 0x80, 0xbf); };
  for (;;) {
    while (at < text.size() && static_cast<signed char>(text[at]) > 0) {
      ++at;
    }
    const unsigned least = is_in(0, 0xe0, 0xe0) ? 0xa0 : is_in(0, 0xf0, 0xf0) ? 0x90 : 0x80;
    const unsigned most = is_in(0, 0xed, 0xed) ? 0x9f : is_in(0, 0xf4, 0xf4) ? 0x8f : 0xbf;
    if (is_in(0, 0xc2, 0xdf) && goes_on(1)) {
      at += 2;
    } else if (is_in(0, 0xe0, 0xef) && is_in(1, least, most) && goes_on(2)) {
      at += 3;
    } else if (is_in(0, 0xf0, 0xf4) && is_in(1, least, most) && goes_on(2) && goes_on(3)) {
      at += 4;
    } else {
      return at;
    }
  }
}

std::string printable(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string safe;
  safe.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0U;
    if (byte == '\n') {
      safe += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      safe += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // C1 controls, which terminals obey too
      safe += {'\\', 'u', '0', '0', kHexDigits[next / 16], kHexDigits[next % 16]};
      ++i;
    } else {
      safe += text[i];
    }
  }
  return safe;
}

}  // namespace tollgate
