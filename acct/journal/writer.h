#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "core/descriptor.h"
#include "core/result.h"

namespace tollgate::acct {

struct JournalLimits {
  std::int64_t segment_bytes = std::int64_t{8} << 20U;
  /// Reached only if nothing collects the journal. Its oldest segments then go, so that it cannot fill Slurm's disk.
  std::int64_t total_bytes = std::int64_t{1} << 30U;
};

/// Appends to segments of its own, so two controllers can share a folder.
class JournalWriter {
 public:
  explicit JournalWriter(std::filesystem::path folder, JournalLimits limits = {})
      : folder_(std::move(folder)), limits_(limits) {}

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Makes the folder, for its owner alone, unless it is there.
  void make_folder() const;

  /// Writes whole lines, and waits for the disk. After an error some may have been written; giving all of them again
  /// does no harm. It writes nothing into the room that is left to Slurm.
  Result<> append(std::string_view lines);

  /// How many segments have been deleted for the size limit since the last call.
  [[nodiscard]] int take_deleted_count() { return std::exchange(deleted_, 0); }

 private:
  [[nodiscard]] bool segment_is_usable() const;
  Result<> open_segment();
  void keep_within_limit();

  std::filesystem::path folder_;
  JournalLimits limits_;
  std::filesystem::path path_;
  Descriptor file_;
  std::chrono::system_clock::time_point opened_;
  int deleted_ = 0;
};

}  // namespace tollgate::acct
