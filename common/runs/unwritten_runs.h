#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "runs/line.h"

namespace tollgate {

/// The runs that this process has yet to get into the journal, so that budgets count them while the disk is full.
class UnwrittenRuns {
 public:
  /// How far a reader has come.
  struct Place {
    std::uint64_t writes = 0;
    std::size_t lines = 0;
  };
  struct News {
    /// All that the reader was given before are in the journal now.
    bool were_written = false;
    std::vector<JournalLine> lines;
  };

  /// It is never destroyed.
  static UnwrittenRuns& of_this_process();

  void add(JournalLine line);
  void clear();
  [[nodiscard]] News since(Place& place);

 private:
  std::mutex mutex_;
  std::uint64_t writes_ = 0;
  std::vector<JournalLine> lines_;
};

}  // namespace tollgate
