#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/warning.h"

namespace tollgate {

/// A file that diagnostics point into.
struct Source {
  std::string name;
  std::string text;
  /// Where its second and later lines start, as far as that is noted. Span::line counts the lines after those.
  std::vector<std::size_t> line_starts = {};
  /// The folder of the files that it names, where they are not beside it.
  std::string base = {};
};

/// A run of bytes in a source, which the span keeps alive.
struct Span {
  std::shared_ptr<const Source> source;
  std::size_t offset = 0;
  std::size_t length = 0;

  /// Both count from 1; a column is a character, not a byte.
  [[nodiscard]] std::size_t line() const;
  [[nodiscard]] std::size_t column() const;
  /// The same line of the same file, with nothing on it, for one that may hold a secret.
  [[nodiscard]] Span without_text() const;
};

enum class Severity : std::uint8_t { error, warning };

/// Where, what, and what to do.
struct Diagnostic {
  Span span;
  std::string message;
  std::string hint = {};
  /// Only one that has an id can be a warning.
  std::optional<WarningId> id = {};
  /// It is an error for all its id, unless the policy accepts that very id.
  bool is_grave = false;

  [[nodiscard]] Severity severity() const { return id && !is_grave ? Severity::warning : Severity::error; }
};

using Diagnostics = std::vector<Diagnostic>;

/// Readers report no more than this many faults of one file.
inline constexpr std::size_t kMaxDiagnostics = 200;

[[nodiscard]] bool has_errors(const Diagnostics& diagnostics);

/// "file:line:column: error: message [id]", then the line, a caret and the hint. Ends with a newline.
[[nodiscard]] std::string render(const Diagnostic& diagnostic);
[[nodiscard]] std::string render(const Diagnostics& diagnostics);

}  // namespace tollgate
