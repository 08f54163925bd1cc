#include "state/decision_reader.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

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

bool may_be_asked_for(std::string_view line, const DecisionQuery& query) {
  const auto is_in_line = [&](const std::string& needle) { return has_needle(line, needle); };
  if (!query.needles.empty() && std::ranges::none_of(query.needles, is_in_line)) {
    return false;
  }
  const auto at = query.from || query.to ? time_of_line(line) : std::nullopt;
  return !at || (at >= query.from && (!query.to || at < query.to));
}

}  // namespace

Result<> DecisionScan::list_files() {
  if (!newest_.emplace(log_).is_open()) {
    if (errno != ENOENT || ::access((log_.parent_path() / ".").c_str(), F_OK) != 0) {
      return file_error("read", log_);
    }
    newest_.reset();
  }
  const auto segments = list_log_segments(log_);
  if (!segments) {
    return segments.error();
  }
  std::ranges::move(rotated_logs(log_), std::back_inserter(older_));
  for (const LogSegment& segment : *segments) {
    if (segment.closed >= query_.from) {
      older_.push_back(segment.path);
    }
  }
  return {};
}

Result<> DecisionScan::open_next_file() {
  for (; !older_.empty(); older_.pop_front()) {
    LogLines file(older_.front());
    if (!file.is_open() && errno != ENOENT) {
      return file_error("read", older_.front());
    }
    if (newest_ && file.is_same_file(*newest_)) {
      break;
    }
    if (file.is_open()) {
      current_ = std::move(file);
      older_.pop_front();
      return {};
    }
  }
  older_.clear();
  current_ = std::exchange(newest_, std::nullopt);
  return {};
}

void DecisionScan::take(std::string_view line, const Visit& visit) {
  if (!may_be_asked_for(line, query_)) {
    return;
  }
  std::optional<DecisionRecord> whole;
  const DecisionRecord* record = nullptr;
  if (query_.is_brief) {
    record = brief_.parse(line);
  } else {
    whole = parse_decision(line);
    record = whole ? &*whole : nullptr;
  }
  if (record == nullptr) {
    ++unreadable_;
  } else if (record->at >= query_.from && (!query_.to || record->at < query_.to)) {
    visit(*record);
  }
}

Result<bool> DecisionScan::advance(const Visit& visit) {
  if (!has_begun_) {
    if (const Result<> listed = list_files(); !listed) {
      return listed.error();
    }
    has_begun_ = true;
  }
  if (!current_) {
    if (const Result<> opened = open_next_file(); !opened) {
      return opened.error();
    }
  }
  if (!current_) {
    return false;
  }
  const Result<bool> has_more = current_->read_some([&](std::string_view line) { take(line, visit); });
  if (!has_more) {
    return has_more.error();
  }
  if (!*has_more) {
    current_.reset();
  }
  return true;
}

Result<std::uint64_t> read_decisions(const std::filesystem::path& log, const DecisionQuery& query,
                                     const std::function<void(const DecisionRecord&)>& visit) {
  DecisionScan scan(log, query);
  Result<bool> has_more = true;
  while (has_more && *has_more) {
    has_more = scan.advance(visit);
  }
  if (!has_more) {
    return has_more.error();
  }
  return scan.unreadable();
}

}  // namespace tollgate
