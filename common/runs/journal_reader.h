#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runs/line.h"
#include "runs/segments.h"

namespace tollgate {

/// Some whole lines of a segment.
struct JournalBatch {
  struct Entry {
    JournalLine line;
    /// The position just past the line.
    std::int64_t position;
  };
  struct Damage {
    /// The position of the line's first byte.
    std::int64_t position;
    std::string text;
    std::string cause;
  };

  std::vector<Entry> entries;
  std::vector<Damage> damaged;
  /// Where the next batch begins. It has not moved if only half a line is left.
  std::int64_t end = 0;
};

/// Reads a few thousand lines at most, for the collector and the controller alike. It stops before a line of a newer
/// version, and throws Failure if that is the first, or the segment cannot be read.
[[nodiscard]] JournalBatch read_batch(const Segment& segment, std::int64_t position);

}  // namespace tollgate
