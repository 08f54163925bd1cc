#include "state/decision_reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/descriptor.h"
#include "core/file.h"
#include "state/decision_files.h"

namespace tollgate {
namespace {

/// Such as decisions.jsonl.1 and decisions.jsonl-20270301, the oldest first.
std::vector<std::filesystem::path> rotated_logs(const std::filesystem::path& log) {
  const std::string name = log.filename().string();
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(log.parent_path() / ".", ignored)) {
    const std::string other = entry.path().filename().string();
    if (other != name && other.starts_with(name) &&
        other.find_first_not_of(".-0123456789", name.size()) == std::string::npos) {
      found.emplace_back(entry.last_write_time(ignored), entry.path());
    }
  }
  std::ranges::sort(found);
  std::vector<std::filesystem::path> paths;
  for (auto& [written, path] : found) {
    paths.push_back(std::move(path));
  }
  return paths;
}

bool is_same_file(const Descriptor& one, const Descriptor& other) {
  struct stat first{};
  struct stat second{};
  return ::fstat(one.get(), &first) == 0 && ::fstat(other.get(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool may_be_asked_for(std::string_view line, const DecisionQuery& query) {
  const auto is_in_line = [&](const std::string& needle) {
    return ::memmem(line.data(), line.size(), needle.data(), needle.size()) != nullptr;
  };
  if (!query.needles.empty() && std::ranges::none_of(query.needles, is_in_line)) {
    return false;
  }
  const auto at = query.from || query.to ? time_of_line(line) : std::nullopt;
  return !at || (at >= query.from && (!query.to || at < query.to));
}

}  // namespace

Result<std::uint64_t> read_decisions(const std::filesystem::path& log, const DecisionQuery& query,
                                     const std::function<void(const DecisionRecord&)>& visit) {
  // It is opened first, so that it is read even if it becomes a segment meanwhile.
  const Descriptor newest(::open(log.c_str(), O_RDONLY | O_CLOEXEC));
  if (!newest && (errno != ENOENT || ::access((log.parent_path() / ".").c_str(), F_OK) != 0)) {
    return file_error("read", log);
  }
  const auto segments = list_log_segments(log);
  if (!segments) {
    return segments.error();
  }
  std::vector<std::filesystem::path> older = rotated_logs(log);
  for (const LogSegment& segment : *segments) {
    if (segment.closed >= query.from) {
      older.push_back(segment.path);
    }
  }

  std::uint64_t unreadable = 0;
  const auto take = [&](std::string_view line) {
    if (!may_be_asked_for(line, query)) {
      return;
    }
    if (const auto record = parse_decision(line); !record) {
      ++unreadable;
    } else if (record->at >= query.from && (!query.to || record->at < query.to)) {
      visit(*record);
    }
  };
  for (const std::filesystem::path& path : older) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file && is_same_file(file, newest)) {
      break;
    }
    if (file ? !for_each_log_line(file.get(), take) : errno != ENOENT) {
      return file_error("read", path);
    }
  }
  if (newest && !for_each_log_line(newest.get(), take)) {
    return file_error("read", log);
  }
  return unreadable;
}

}  // namespace tollgate
