#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace tollgate {

/// The free space of a file system that tollgate may share with Slurm's state. As it runs out the decision log gives
/// way first, and then the journal, so that Slurm can still save.
struct DiskRoom {
  std::uint64_t free = 0;
  std::uint64_t total = 0;
  /// The size of Slurm's job_state, which Slurm writes anew beside the old one.
  std::uint64_t job_state = 0;

  [[nodiscard]] bool takes_journal(std::uint64_t bytes = 0) const;
  [[nodiscard]] bool takes_log(std::uint64_t bytes = 0) const;
  /// How much of its oldest part the log is to give up. That begins before the log has to stop.
  [[nodiscard]] std::uint64_t owed_by_log() const;
  /// Not even the status can be written.
  [[nodiscard]] bool is_full() const;
};

/// The room where the state folder or the journal lies. Nothing if the file system does not tell; writing then shows
/// what fits.
[[nodiscard]] std::optional<DiskRoom> room_in(const std::filesystem::path& folder);

// What `status` says. The words stay the same for as long as the cause does.
[[nodiscard]] std::string log_has_no_room(const std::filesystem::path& folder, const DiskRoom& room);
[[nodiscard]] std::string journal_has_no_room(const std::filesystem::path& folder, const DiskRoom& room);

}  // namespace tollgate
