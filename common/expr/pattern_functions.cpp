// RE2 matches in linear time and constant stack, whatever the pattern and the text.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <locale>
#include <utility>

#include "core/work.h"
#include "expr/expression.h"
#include "expr/functions.h"

namespace tollgate {

/// In RE2's UTF-8 mode nothing matches a stray byte, not even `.`. So text that has one is matched byte by byte.
struct Pattern {
  Pattern(re2::StringPiece text, const RE2::Options& for_utf8, const RE2::Options& for_bytes)
      : utf8(text, for_utf8), bytes(text, for_bytes) {}

  RE2 utf8;
  /// Not ok for a pattern that names a character beyond Latin-1 by its number.
  RE2 bytes;
};

namespace {

re2::StringPiece as_piece(std::string_view text) { return {text.data(), text.size()}; }

bool is_utf8(std::string_view text) {
  const auto is_ascii = [](char8_t byte) { return byte < 0x80; };
  const auto* const end = reinterpret_cast<const char8_t*>(text.data()) + text.size();
  for (const auto* next = end - text.size(); (next = std::find_if_not(next, end, is_ascii)) != end;) {
    const auto* const first = std::exchange(next, std::find_if(next, end, is_ascii));
    spend(Work::non_ascii, next - first);
    const auto& decoder = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    if (std::mbstate_t state{}; decoder.length(state, first, next, text.size()) != next - first) {
      return false;
    }
  }
  return true;
}

const RE2& form_for(const Pattern& pattern, std::string_view text) {
  return !pattern.bytes.ok() || is_utf8(text) ? pattern.utf8 : pattern.bytes;
}

/// The call's pattern; `fresh` keeps alive one that was not a constant.
const RE2& pattern_of(const Call& call, std::shared_ptr<const Pattern>& fresh) {
  spend(Work::search, call[0].text().size());
  if (call.pattern != nullptr) {
    return form_for(*call.pattern, call[0].text());
  }
  spend(Work::new_pattern, call[1].text().size());
  auto compiled = compile_pattern(call[1].text());
  if (!compiled) {
    throw EvaluationError(compiled.error().message);
  }
  fresh = *compiled;
  spend(Work::pattern_program, fresh->utf8.ProgramSize());
  return form_for(*fresh, call[0].text());
}

Value matches_pattern(const Call& call) {
  std::shared_ptr<const Pattern> fresh;
  return RE2::PartialMatch(as_piece(call[0].text()), pattern_of(call, fresh));
}

Value extract_pattern(const Call& call) {
  std::shared_ptr<const Pattern> fresh;
  const RE2& pattern = pattern_of(call, fresh);
  const int wanted = pattern.NumberOfCapturingGroups() > 0 ? 1 : 0;
  const std::string_view text = call[0].text();
  std::array<re2::StringPiece, 2> groups;
  if (!pattern.Match(as_piece(text), 0, text.size(), RE2::UNANCHORED, groups.data(), 1)) {
    return std::string();
  }
  // Finding a group takes far longer than finding the match.
  if (wanted > 0) {
    const std::size_t start = groups[0].data() - text.data();
    spend(Work::match, groups[0].size());
    pattern.Match(as_piece(text), start, start + groups[0].size(), RE2::ANCHOR_BOTH, groups.data(), 2);
  }
  return std::string(groups.at(wanted).begin(), groups.at(wanted).end());
}

Value replace_pattern(const Call& call) {
  std::shared_ptr<const Pattern> fresh;
  const RE2& pattern = pattern_of(call, fresh);
  if (std::string cause; !pattern.CheckRewriteString(as_piece(call[2].text()), &cause)) {
    throw EvaluationError(cause);
  }
  std::string text(call[0].text());
  spend(Work::match, text.size());
  spend(Work::copied_text, (text.size() + 1) * call[2].text().size());
  RE2::GlobalReplace(&text, pattern, as_piece(call[2].text()));
  return text;
}

}  // namespace

bool takes_pattern(std::string_view function) {
  return function == "matches" || function == "extract" || function == "replaceMatches";
}

Result<std::shared_ptr<const Pattern>> compile_pattern(std::string_view text) {
  if (text.size() > kMaxPatternLength) {
    return Error{fmt::format("a pattern may have at most {} characters", kMaxPatternLength),
                 "put long lists of names in a table"};
  }
  RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(std::int64_t{1} << 20U);
  RE2::Options for_bytes = options;
  for_bytes.set_encoding(RE2::Options::EncodingLatin1);
  auto pattern = std::make_shared<const Pattern>(as_piece(text), options, for_bytes);
  if (!pattern->utf8.ok()) {
    return Error{"not a valid pattern: " + pattern->utf8.error(),
                 "patterns use RE2's syntax, which has no look-around and no back-references"};
  }
  return pattern;
}

void add_pattern_functions(std::vector<Function>& functions) {
  functions.push_back({"matches",
                       {Type::text, Type::text},
                       Type::boolean,
                       matches_pattern,
                       "`text.matches(pattern)`: anywhere in the text, unless anchored by `^` and `$`"});
  functions.push_back({"extract",
                       {Type::text, Type::text},
                       Type::text,
                       extract_pattern,
                       "`text.extract(pattern)`: the first group of the first match, or all of it; empty if none"});
  functions.push_back({"replaceMatches",
                       {Type::text, Type::text, Type::text},
                       Type::text,
                       replace_pattern,
                       R"(`text.replaceMatches(pattern, replacement)`: `r"\1"` is the first group)"});
}

}  // namespace tollgate
