#include "acct/journal/writer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>

#include "core/file.h"
#include "runs/segments.h"
#include "state/disk_room.h"

namespace tollgate::acct {

void JournalWriter::make_folder() const {
  make_public_folder(folder_.parent_path());  // the status files lie there
  ::mkdir(folder_.c_str(), 0700);
}

bool JournalWriter::segment_is_usable() const {
  struct stat facts{};
  return file_ && ::stat(path_.c_str(), &facts) == 0 && facts.st_size < limits_.segment_bytes &&
         abs(std::chrono::system_clock::now() - opened_) < kSegmentWrittenFor;
}

void JournalWriter::keep_within_limit() {
  const auto segments = list_segments(folder_);
  if (!segments) {
    return;
  }
  std::int64_t excess = total_size(*segments) + limits_.segment_bytes - limits_.total_bytes;
  for (auto oldest = segments->begin(); excess > 0 && oldest != segments->end(); ++oldest) {
    excess -= oldest->size;
    deleted_ += ::unlink(oldest->path.c_str()) == 0 ? 1 : 0;
  }
}

Result<> JournalWriter::open_segment() {
  make_folder();
  keep_within_limit();
  opened_ = std::chrono::system_clock::now();
  std::string name = folder_ / fmt::format("runs-{}-XXXXXX{}", cctz::format("%Y%m%dT%H%M%E6SZ", opened_, TimeZone()),
                                           kSegmentExtension);
  file_ = Descriptor(::mkostemps(name.data(), static_cast<int>(kSegmentExtension.size()), O_APPEND | O_CLOEXEC));
  path_ = name;
  return file_ ? Result<>() : file_error("write to the journal", folder_);
}

Result<> JournalWriter::append(std::string_view lines) {
  if (const auto room = room_in(folder_); room && !room->takes_journal(lines.size())) {
    return Error{journal_has_no_room(folder_, *room)};
  }
  if (!segment_is_usable()) {
    if (Result<> opened = open_segment(); !opened) {
      return opened;
    }
  }
  const bool was_empty = ::lseek(file_.get(), 0, SEEK_END) == 0;
  if (write_all(file_.get(), lines) && ::fdatasync(file_.get()) == 0) {
    return {};
  }
  // The segment may end in half a line, so nothing more goes into it.
  Error error = file_error("write to the journal", folder_);
  if (was_empty) {
    ::unlink(path_.c_str());
  }
  file_ = Descriptor();
  return error;
}

}  // namespace tollgate::acct
