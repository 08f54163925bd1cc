#include "state/disk_room.h"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "core/text.h"
#include "state/folder.h"

namespace tollgate {
namespace {

constexpr std::uint64_t kLargestMargin = std::uint64_t{256} << 20U;
constexpr std::uint64_t kRoomForStatus = std::uint64_t{64} << 10U;
/// Slurm makes a folder and two files for each job.
constexpr std::uint64_t kFewestFreeFiles = 64;

std::uint64_t margin_of(const DiskRoom& room) { return std::min(room.total / 16, kLargestMargin); }

std::uint64_t kept_for_slurm(const DiskRoom& room) { return margin_of(room) + (2 * room.job_state); }

/// 0 for a journal that JobCompLoc has put elsewhere.
std::uint64_t job_state_above(const std::filesystem::path& folder) {
  for (const auto& location : {folder.parent_path(), folder.parent_path().parent_path()}) {
    const std::filesystem::path ours = StateFolder(location).path();
    std::error_code absent;
    const std::uint64_t size = std::filesystem::file_size(location / "job_state", absent);
    if (!absent && (ours == folder || ours == folder.parent_path())) {
      return size;
    }
  }
  return 0;
}

std::string how_full(const std::filesystem::path& folder, const DiskRoom& room) {
  return fmt::format("the file system of {} is {}", printable(folder.string()),
                     room.is_full() ? "full: No space left on device" : "nearly full, and the rest is left to Slurm");
}

}  // namespace

bool DiskRoom::takes_journal(std::uint64_t bytes) const { return free >= kept_for_slurm(*this) + bytes; }

bool DiskRoom::takes_log(std::uint64_t bytes) const { return takes_journal(margin_of(*this) + bytes); }

std::uint64_t DiskRoom::owed_by_log() const {
  const std::uint64_t wanted = kept_for_slurm(*this) + (margin_of(*this) * 3 / 2);
  return wanted - std::min(wanted, free);
}

bool DiskRoom::is_full() const { return free < kRoomForStatus; }

std::optional<DiskRoom> room_in(const std::filesystem::path& folder) {
  struct statvfs facts{};
  const bool is_known = ::statvfs(folder.c_str(), &facts) == 0 || ::statvfs(folder.parent_path().c_str(), &facts) == 0;
  if (!is_known || facts.f_blocks == 0) {
    return std::nullopt;
  }
  const bool is_out_of_files = facts.f_files != 0 && facts.f_favail < kFewestFreeFiles;
  return DiskRoom{.free = is_out_of_files ? 0 : std::uint64_t{facts.f_bavail} * facts.f_frsize,
                  .total = std::uint64_t{facts.f_blocks} * facts.f_frsize,
                  .job_state = job_state_above(folder)};
}

std::string log_has_no_room(const std::filesystem::path& folder, const DiskRoom& room) {
  return "the decision log has stopped: " + how_full(folder, room);
}

std::string journal_has_no_room(const std::filesystem::path& folder, const DiskRoom& room) {
  return "cannot write to the journal: " + how_full(folder, room);
}

}  // namespace tollgate
