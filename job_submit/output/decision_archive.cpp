#include "job_submit/output/decision_archive.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <limits>

#include "core/file.h"
#include "state/decision_filter.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// The owner of damaged lines.
constexpr std::uint32_t kNoUid = std::numeric_limits<std::uint32_t>::max();

std::uint64_t segment_size(const DecisionArchive::Limits& limits) {
  return std::min(limits.bytes / 8, std::uint64_t{32} << 20U);
}

Result<> remove_segment(const LogSegment& segment) {
  const bool gone = ::unlink(segment.path.c_str()) == 0 || errno == ENOENT;
  return gone ? Result<>() : file_error("remove", segment.path);
}

std::optional<Instant> time_of_first_line(const std::filesystem::path& path) {
  std::optional<Instant> first;
  LogLines lines(path);
  Result<bool> has_more = true;
  while (!first && has_more && *has_more) {
    has_more = lines.read_some([&](std::string_view line) {
      if (!first) {
        first = time_of_line(line);
      }
    });
  }
  return first;
}

/// The most that each user may keep, for all of them to fit in `room`.
std::uint64_t equal_share(const DecisionArchive::ByUser& usage, std::uint64_t room) {
  std::vector<std::uint64_t> sizes;
  for (const auto& [uid, bytes] : usage) {
    sizes.push_back(bytes);
  }
  std::ranges::sort(sizes);
  for (std::size_t index = 0; index < sizes.size(); room -= sizes[index++]) {
    if (const std::uint64_t share = room / (sizes.size() - index); sizes[index] > share) {
      return share;
    }
  }
  return std::numeric_limits<std::uint64_t>::max();
}

}  // namespace

void DecisionArchive::add(Losses& losses, const LostDecisions& more) {
  LostDecisions& lost = losses[{more.uid, std::chrono::floor<std::chrono::days>(more.last)}];
  lost = {more.uid, std::max(lost.last, more.last), lost.count + more.count};
}

void DecisionArchive::add_losses(const ByUser& counts, Instant now) {
  for (const auto& [uid, count] : counts) {
    add(unsaved_, {uid, now, count});
  }
}

Result<> DecisionArchive::tidy(const Limits& limits, Instant now) {
  // A segment is pruned no sooner than the call after it was closed, when any write to it has ended.
  const bool is_due = pruned_to_ != limits || abs(now - pruned_at_) >= 1h;
  Result<> pruned = is_due ? prune(limits, now) : Result<>();
  if (is_due && pruned) {
    pruned_to_ = limits;
    pruned_at_ = now;
  }
  Result<> saved = is_due || !unsaved_.empty() ? save_losses(now - limits.age) : Result<>();
  Result<> closed = close_newest_if_due(limits, now);
  if (!pruned) {
    return pruned;
  }
  return saved ? closed : saved;
}

Result<> DecisionArchive::make_folder() const {
  const bool is_there = ::mkdir(archive_of(log_).c_str(), 0700) == 0 || errno == EEXIST;
  return is_there ? Result<>() : file_error("make", archive_of(log_));
}

Result<> DecisionArchive::close_newest_if_due(const Limits& limits, Instant now) {
  struct stat facts{};
  if (::stat(log_.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return {};
  }
  const bool is_due = std::cmp_greater_equal(facts.st_size, segment_size(limits)) ||
                      now - time_of_first_line(log_).value_or(now) >= std::chrono::days(1);
  // A line may come in the next second, before the rename.
  const std::filesystem::path segment = segment_path(log_, now + 1s);
  if (!is_due || ::access(segment.c_str(), F_OK) == 0) {
    return {};
  }
  if (Result<> made = make_folder(); !made) {
    return made;
  }
  pruned_to_.reset();
  return std::rename(log_.c_str(), segment.c_str()) == 0 ? Result<>() : file_error("rotate", log_);
}

Result<> DecisionArchive::prune(const Limits& limits, Instant now) {
  const auto all = list_log_segments(log_);
  if (!all) {
    return all.error();
  }
  std::vector<LogSegment> kept;
  std::uint64_t total = 0;
  for (const LogSegment& segment : *all) {
    if (now - segment.closed <= limits.age) {
      kept.push_back(segment);
      total += segment.size;
    } else if (Result<> removed = remove_segment(segment); !removed) {
      return removed;
    }
  }
  const std::uint64_t room = limits.bytes - segment_size(limits);
  if (total <= room) {
    return {};
  }
  // It makes more room than is needed, so that segments are seldom rewritten.
  auto excess = excess_over(room - (room / 8), kept);
  if (!excess) {
    return excess.error();
  }
  for (const LogSegment& segment : kept) {
    const auto must_give = [&](const auto& user) { return (*excess)[user.first] > 0; };
    if (std::ranges::none_of(usage_[{segment.closed, segment.size}], must_give)) {
      continue;
    }
    if (Result<> thinned = thin(segment, *excess); !thinned) {
      return thinned;
    }
  }
  return {};
}

Result<DecisionArchive::ByUser> DecisionArchive::excess_over(std::uint64_t room,
                                                             const std::vector<LogSegment>& segments) {
  auto known = std::exchange(usage_, {});
  ByUser totals;
  for (const LogSegment& segment : segments) {
    ByUser usage = std::move(known[{segment.closed, segment.size}]);
    const auto count = [&](std::string_view line) { usage[uid_of_line(line).value_or(kNoUid)] += line.size() + 1; };
    if (usage.empty()) {
      if (const Result<> read = LogLines(segment.path).read_all(count); !read) {
        return read.error();
      }
    }
    for (const auto& [uid, bytes] : usage) {
      totals[uid] += bytes;
    }
    usage_[{segment.closed, segment.size}] = std::move(usage);
  }
  const std::uint64_t share = equal_share(totals, room);
  for (auto& [uid, bytes] : totals) {
    bytes -= std::min(bytes, share);
  }
  return totals;
}

Result<> DecisionArchive::thin(const LogSegment& segment, ByUser& excess) {
  std::string kept;
  Losses removed;
  Result<> done = LogLines(segment.path).read_all([&](std::string_view line) {
    const std::uint32_t uid = uid_of_line(line).value_or(kNoUid);
    if (std::uint64_t& owed = excess[uid]; owed > 0) {
      owed -= std::min<std::uint64_t>(owed, line.size() + 1);
      add_line(removed, line, segment.closed);
    } else {
      kept.reserve(segment.size);
      kept.append(line).push_back('\n');
    }
  });
  if (done) {
    done = kept.empty() ? remove_segment(segment) : replace_file(segment.path, kept, std::filesystem::perms{0600});
  }
  if (done) {
    count_as_lost(removed);
  }
  return done;
}

void DecisionArchive::add_line(Losses& losses, std::string_view line, Instant closed) {
  // Such a line is no decision of its own.
  static const std::string link = as_logged("hook", "create");
  static const std::string accepted = as_logged("verdict", "accept");
  if (line.find(link) == std::string_view::npos || line.find(accepted) == std::string_view::npos) {
    add(losses, {uid_of_line(line).value_or(kNoUid), time_of_line(line).value_or(closed), 1});
  }
}

void DecisionArchive::count_as_lost(const Losses& removed) {
  for (const auto& [key, lost] : removed) {
    add(unsaved_, lost);
    metrics_->dropped_log_lines += lost.count;
  }
}

Result<> DecisionArchive::give_way(const DiskRoom& room, Instant now) {
  constexpr std::uint64_t kWorthRemoving = std::uint64_t{1} << 20U;
  std::uint64_t owed = room.owed_by_log();
  if (owed == 0) {
    return {};
  }
  auto files = list_log_segments(log_);
  if (!files) {
    return files.error();
  }
  // The newest lines go only for the journal's sake. Nothing is being added to them by then.
  std::error_code absent;
  const std::uint64_t newest = std::filesystem::file_size(log_, absent);
  if (files->empty() && !room.takes_journal() && !absent && newest >= kWorthRemoving) {
    files->push_back({log_, now, newest});
  }
  for (auto file = files->begin(); file != files->end() && owed > 0; ++file) {
    Losses removed;
    Result<> done =
        LogLines(file->path).read_all([&](std::string_view line) { add_line(removed, line, file->closed); });
    if (done) {
      done = remove_segment(*file);
    }
    if (!done) {
      return done;
    }
    count_as_lost(removed);
    owed -= std::min(owed, file->size);
  }
  return {};
}

Result<> DecisionArchive::save_losses(Instant oldest_kept) {
  const auto saved = read_losses(log_);
  if (!saved) {
    return saved.error();
  }
  Losses all = unsaved_;
  for (const LostDecisions& lost : *saved) {
    add(all, lost);
  }
  std::vector<LostDecisions> kept;
  for (const auto& [key, lost] : all) {
    if (lost.last >= oldest_kept) {
      kept.push_back(lost);
    }
  }
  if (unsaved_.empty() && kept.size() == saved->size()) {
    return {};
  }
  if (Result<> made = make_folder(); !made) {
    return made;
  }
  Result<> written = write_losses(log_, kept);
  if (written) {
    unsaved_.clear();
  }
  return written;
}

}  // namespace tollgate
