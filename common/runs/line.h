#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"
#include "runs/finished_run.h"

namespace tollgate {

inline constexpr std::int64_t kJournalVersion = 1;
inline constexpr std::size_t kMaxJournalLine = std::size_t{64} << 10U;

struct JournalLine {
  /// Its `user` is empty if the job has no association: the controller must not wait for the name service.
  FinishedRun run;
  std::uint32_t uid = 0;

  bool operator==(const JournalLine&) const = default;
};

/// One JSON object and a line feed.
[[nodiscard]] std::string format_journal_line(const JournalLine& line);

Result<JournalLine> parse_journal_line(std::string_view text);

/// The version that a line begins with, if it begins like one of the journal's.
[[nodiscard]] std::optional<std::int64_t> journal_line_version(std::string_view text);

}  // namespace tollgate
