#include "policy/lint/misspelling.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "core/text.h"

namespace tollgate {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

/// The runs of letters and digits, in lower case.
Names words_of_name(const std::string& name) {
  std::string spaced = to_lower(name);
  std::ranges::replace_if(spaced, [](unsigned char byte) { return std::isalnum(byte) == 0; }, ' ');
  return split(spaced, ' ');
}

/// The name's letters, apart from those of models such as `h100`, `gh200` and `l40s`.
std::string letters_beside_models(const std::string& name) {
  std::string letters;
  for (const std::string& word : words_of_name(name)) {
    if (const auto digit = word.find_first_of(kDecimalDigits); digit != 1 && digit != 2) {
      letters += word;
    }
  }
  std::erase_if(letters, [](unsigned char byte) { return std::isdigit(byte) != 0; });
  return letters;
}

/// What is left of each without the start and the end that they share.
std::pair<std::string_view, std::string_view> differing_parts(std::string_view one, std::string_view other) {
  while (!one.empty() && !other.empty() && one.front() == other.front()) {
    one.remove_prefix(1);
    other.remove_prefix(1);
  }
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.remove_suffix(1);
    other.remove_suffix(1);
  }
  return {one, other};
}

/// One letter is lost, added or mistyped, or two are swapped. Another first letter makes another word.
bool is_one_slip_apart(std::string_view written, std::string_view real) {
  const auto [one, other] = differing_parts(written, real);
  if (one.size() == 1 && other.size() == 1) {
    return written.front() == real.front();
  }
  return one.size() + other.size() == 1 ||
         (one.size() == 2 && other.size() == 2 && one[0] == other[1] && one[1] == other[0]);
}

}  // namespace

bool is_misspelling_of(const std::string& written, const std::string& real) {
  const std::string bare_written = join(words_of_name(written), "");
  const std::string bare_real = join(words_of_name(real), "");
  return bare_written == bare_real ||
         (is_one_slip_apart(bare_written, bare_real) && letters_beside_models(written) != letters_beside_models(real));
}

bool differs_by_extra_digit(const std::string& written, const std::string& real) {
  const auto [one, other] = differing_parts(written, real);
  return one.size() + other.size() == 1 && (one.empty() ? other : one).find_first_of(kDecimalDigits) == 0;
}

}  // namespace tollgate
