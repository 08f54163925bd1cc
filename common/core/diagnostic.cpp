#include "core/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "core/text.h"

namespace tollgate {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view text_before(const Span& span) {
  return span.source ? std::string_view(span.source->text).substr(0, span.offset) : std::string_view();
}

std::string_view line_before(const Span& span) {
  const auto before = text_before(span);
  return before.substr(before.rfind('\n') + 1);
}

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

/// The span's line with a caret under it. A very long line is cut to the span's neighbourhood.
std::string excerpt(const Span& span) {
  constexpr std::size_t kReach = 160;
  auto before = line_before(span);
  before.remove_prefix(before.size() - std::min(before.size(), kReach));
  auto after = std::string_view(span.source->text).substr(text_before(span).size(), kReach);
  after = after.substr(0, after.find_first_of("\r\n"));
  if (before.empty() && after.empty()) {
    return "";
  }
  const std::string number = fmt::format(" {}", span.line());
  return fmt::format("{} | {}{}\n{} | {}{}\n", number, shown(before), shown(after), std::string(number.size(), ' '),
                     std::string(count_characters(shown(before)), ' '),
                     std::string(std::max<std::size_t>(1, count_characters(shown(after.substr(0, span.length)))), '^'));
}

}  // namespace

Span Span::without_text() const {
  std::string blank(line() - 1, '\n');
  const std::size_t end = blank.size();
  return {std::make_shared<const Source>(Source{source->name, std::move(blank)}), end, 0};
}

std::size_t Span::line() const {
  if (!source) {
    return 1;
  }
  const std::vector<std::size_t>& starts = source->line_starts;
  const auto noted = static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin());
  const std::string_view rest = text_before(*this).substr(noted == 0 ? 0 : starts[noted - 1]);
  return 1 + noted + static_cast<std::size_t>(std::ranges::count(rest, '\n'));
}

std::size_t Span::column() const { return 1 + count_characters(line_before(*this)); }

bool has_errors(const Diagnostics& diagnostics) {
  return std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity) != diagnostics.end();
}

std::string render(const Diagnostic& diagnostic) {
  const Span& span = diagnostic.span;
  std::string text =
      fmt::format("{}: {}{}\n", diagnostic.severity() == Severity::error ? "error" : "warning",
                  printable(diagnostic.message), diagnostic.id ? " [" + printable(diagnostic.id->text()) + "]" : "");
  if (span.source) {
    text = fmt::format("{}:{}:{}: {}{}", printable(span.source->name), span.line(), span.column(), text, excerpt(span));
  }
  return diagnostic.hint.empty() ? text : fmt::format("{} hint: {}\n", text, printable(diagnostic.hint));
}

std::string render(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    text += render(diagnostic);
  }
  return text;
}

}  // namespace tollgate
