#include "state/decision_reader.h"

#include <algorithm>
#include <utility>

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

using DecisionVisit = std::function<void(const DecisionRecord&)>;

class DecisionScan {
 public:
  DecisionScan(const DecisionQuery& query, const DecisionVisit& visit) : query_(&query), visit_(&visit) {}

  [[nodiscard]] std::uint64_t unreadable() const { return unreadable_; }

  void take(std::string_view line) {
    if (!may_be_asked_for(line, *query_)) {
      return;
    }
    std::optional<DecisionRecord> whole;
    const DecisionRecord* record = nullptr;
    if (query_->is_brief) {
      record = brief_.parse(line);
    } else {
      whole = parse_decision(line);
      record = whole ? &*whole : nullptr;
    }
    if (record == nullptr) {
      ++unreadable_;
    } else if (record->at >= query_->from && (!query_->to || record->at < query_->to)) {
      (*visit_)(*record);
    }
  }

 private:
  const DecisionQuery* query_;
  const DecisionVisit* visit_;
  BriefDecisions brief_;
  std::uint64_t unreadable_ = 0;
};

}  // namespace

Result<std::uint64_t> read_decisions(const std::filesystem::path& log, const DecisionQuery& query,
                                     const DecisionVisit& visit) {
  const auto choose = [&](const std::vector<LogSegment>& segments) {
    std::vector<std::filesystem::path> older = rotated_logs(log);
    for (const LogSegment& segment : segments) {
      if (segment.closed >= query.from) {
        older.push_back(segment.path);
      }
    }
    return older;
  };
  DecisionScan scan(query, visit);
  const Result<> read = read_log_lines(log, choose, [&](std::string_view line) { scan.take(line); });
  return read ? Result(scan.unreadable()) : read.error();
}

}  // namespace tollgate
