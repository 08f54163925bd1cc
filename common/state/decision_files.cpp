#include "state/decision_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "core/file.h"
#include "core/text.h"

namespace tollgate {
namespace {

constexpr const char* kSegmentName = "%E4Y%m%dT%H%M%SZ.jsonl";
constexpr int kLossesVersion = 1;

std::filesystem::path losses_path(const std::filesystem::path& log) { return archive_of(log) / "lost.json"; }

}  // namespace

std::filesystem::path archive_of(const std::filesystem::path& log) { return log.parent_path() / "decisions"; }

std::filesystem::path segment_path(const std::filesystem::path& log, Instant closed) {
  return archive_of(log) / cctz::format(kSegmentName, closed, TimeZone());
}

Result<std::vector<LogSegment>> list_log_segments(const std::filesystem::path& log) {
  std::vector<LogSegment> segments;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(archive_of(log), failure), end; !failure && entry != end;
       entry.increment(failure)) {
    std::error_code gone;
    const std::uint64_t size = entry->file_size(gone);
    if (Instant closed; !gone && cctz::parse(kSegmentName, entry->path().filename().string(), TimeZone(), &closed)) {
      segments.push_back({entry->path(), closed, size});
    }
  }
  if (failure && failure != std::errc::no_such_file_or_directory) {
    errno = failure.value();
    return file_error("read", archive_of(log));
  }
  std::ranges::sort(segments, {}, &LogSegment::closed);
  return segments;
}

LogLines::LogLines(std::filesystem::path path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {}

bool LogLines::is_same_file(const LogLines& other) const {
  struct stat first{};
  struct stat second{};
  return ::fstat(file_.get(), &first) == 0 && ::fstat(other.file_.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Result<bool> LogLines::read_some(const Visit& visit) {
  constexpr std::size_t kChunk = std::size_t{64} << 10U;
  const std::size_t filled = buffer_.size();
  buffer_.resize(filled + kChunk);
  const auto count = file_ ? ::read(file_.get(), &buffer_[filled], kChunk) : -1;
  if (count < 0) {
    return file_error("read", path_);
  }
  buffer_.resize(filled + static_cast<std::size_t>(count));
  std::size_t start = 0;
  for (std::size_t end = buffer_.find('\n', filled); end != std::string::npos; end = buffer_.find('\n', start)) {
    visit(std::string_view(buffer_).substr(start, end - start));
    start = end + 1;
  }
  buffer_.erase(0, start);
  if (buffer_.size() > kMaxFileSize) {
    visit(buffer_);
    buffer_.clear();
  }
  return count > 0;
}

Result<> LogLines::read_all(const Visit& visit) {
  Result<bool> has_more = true;
  while (has_more && *has_more) {
    has_more = read_some(visit);
  }
  return has_more ? Result<>() : has_more.error();
}

Result<> read_log_lines(const std::filesystem::path& log, const ChooseOlder& choose, const LogLines::Visit& visit) {
  LogLines newest(log);
  if (!newest.is_open() && (errno != ENOENT || ::access((log.parent_path() / ".").c_str(), F_OK) != 0)) {
    return file_error("read", log);
  }
  const auto segments = list_log_segments(log);
  if (!segments) {
    return segments.error();
  }
  for (const std::filesystem::path& path : choose(*segments)) {
    LogLines file(path);
    if (!file.is_open() && errno != ENOENT) {
      return file_error("read", path);
    }
    if (newest.is_open() && file.is_same_file(newest)) {
      break;
    }
    if (Result<> read = file.is_open() ? file.read_all(visit) : Result<>(); !read) {
      return read;
    }
  }
  return newest.is_open() ? newest.read_all(visit) : Result<>();
}

Result<std::vector<LostDecisions>> read_losses(const std::filesystem::path& log) {
  std::vector<LostDecisions> losses;
  if (::access(losses_path(log).c_str(), F_OK) != 0 && errno == ENOENT) {
    return losses;
  }
  const auto text = read_file(losses_path(log), 16 * kMaxFileSize);
  if (!text) {
    return text.error();
  }
  try {
    const auto json = nlohmann::json::parse(*text);
    if (json.at("version") != kLossesVersion) {
      return Error{fmt::format("{} is of a later release", printable(losses_path(log).string()))};
    }
    for (const auto& row : json.at("lost")) {
      losses.push_back({row.at("uid"), instant_of(row.at("last").get<std::int64_t>()), row.at("count")});
    }
  } catch (const nlohmann::json::exception&) {
    return Error{fmt::format("{} is damaged", printable(losses_path(log).string())), "remove it"};
  }
  return losses;
}

Result<> write_losses(const std::filesystem::path& log, const std::vector<LostDecisions>& losses) {
  Names rows;
  for (const LostDecisions& lost : losses) {
    rows.push_back(fmt::format(R"({{"uid":{},"last":{},"count":{}}})", lost.uid, lost.last.time_since_epoch().count(),
                               lost.count));
  }
  return replace_file(losses_path(log),
                      fmt::format("{{\"version\":{},\"lost\":[\n{}]}}\n", kLossesVersion, join(rows, ",\n")),
                      std::filesystem::perms{0600});
}

}  // namespace tollgate
