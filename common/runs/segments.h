#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/instant.h"
#include "core/result.h"

// The journal is a folder of segments. Each has one writer, which only appends, and only in the segment's first hour.
namespace tollgate {

inline constexpr std::string_view kSegmentExtension = ".jsonl";
inline constexpr std::chrono::hours kSegmentWrittenFor{1};

struct Segment {
  std::filesystem::path path;
  std::int64_t size = 0;
  Instant modified;

  [[nodiscard]] std::string name() const { return path.filename().string(); }
  /// No writer will come back to it, even one whose clock is somewhat off.
  [[nodiscard]] bool is_closed(Instant now) const { return now - modified > 2 * kSegmentWrittenFor; }
};

/// Oldest first.
Result<std::vector<Segment>> list_segments(const std::filesystem::path& folder);

/// The whole lines among the `most` bytes at `position`. Bytes that fill all of `most` with no line feed count as one.
Result<std::string> read_segment(const Segment& segment, std::int64_t position, std::size_t most);

[[nodiscard]] std::int64_t total_size(const std::vector<Segment>& segments);

}  // namespace tollgate
