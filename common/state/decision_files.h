#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.h"
#include "core/instant.h"
#include "core/result.h"

// The decision log on disk. `log` is decisions.jsonl, which has the newest lines. The folder decisions/ beside it has
// the older ones, in segments, and the count of those that were lost.
namespace tollgate {

struct LogSegment {
  std::filesystem::path path;
  /// When it was put aside. It has no later line.
  Instant closed;
  std::uint64_t size = 0;
};

[[nodiscard]] std::filesystem::path archive_of(const std::filesystem::path& log);
[[nodiscard]] std::filesystem::path segment_path(const std::filesystem::path& log, Instant closed);
/// The oldest first.
Result<std::vector<LogSegment>> list_log_segments(const std::filesystem::path& log);

/// Reads a file of the log a piece at a time. Lines come without their newlines. An unfinished last line is left out,
/// and one of megabytes comes in pieces.
class LogLines {
 public:
  using Visit = std::function<void(std::string_view)>;

  explicit LogLines(std::filesystem::path path);

  /// If not, errno has the cause.
  [[nodiscard]] bool is_open() const { return static_cast<bool>(file_); }
  [[nodiscard]] bool is_same_file(const LogLines& other) const;
  /// False at the end of the file.
  Result<bool> read_some(const Visit& visit);
  Result<> read_all(const Visit& visit);

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::string buffer_;
};

/// Gives the older files to read, the oldest first.
using ChooseOlder = std::function<std::vector<std::filesystem::path>(const std::vector<LogSegment>&)>;

/// Visits the lines of the chosen files and then those of `log`, each once, even if `log` becomes a segment meanwhile.
Result<> read_log_lines(const std::filesystem::path& log, const ChooseOlder& choose, const LogLines::Visit& visit);

/// Decisions of one user and one day in UTC that the log never got, or gave up early to stay within its size.
struct LostDecisions {
  std::uint32_t uid = 0;
  Instant last;
  std::uint64_t count = 0;
};

Result<std::vector<LostDecisions>> read_losses(const std::filesystem::path& log);
Result<> write_losses(const std::filesystem::path& log, const std::vector<LostDecisions>& losses);

}  // namespace tollgate
