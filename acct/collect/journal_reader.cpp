#include "acct/collect/journal_reader.h"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <thread>

#include "runs/failure.h"
#include "runs/line.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kBytesInBatch = std::size_t{1} << 20U;
/// Segments that have been read stay this long, for `sacct -c`, unless the journal outgrows kComfortableBytes.
constexpr std::chrono::days kSegmentKeptFor{7};
constexpr std::int64_t kComfortableBytes = std::int64_t{128} << 20U;

std::string name_of_user(std::uint32_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry != nullptr ? entry->pw_name : std::to_string(uid);
}

/// The controller records a change of prices within the second in which it happens.
void wait_for_record(Instant newest_start) {
  const auto left = newest_start + std::chrono::seconds(1) - std::chrono::system_clock::now();
  std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(left, std::chrono::seconds(1)));
}

}  // namespace

bool JournalReader::is_read(const Segment& segment) const {
  const auto reaches_end = [&segment](const auto& places) {
    const auto place = places.find(segment.name());
    return (place == places.end() ? 0 : place->second) >= segment.size;
  };
  return reaches_end(positions_) || reaches_end(torn_at_);
}

bool JournalReader::read_some(Ledger& ledger, const std::function<PriceBook()>& open_prices) {
  positions_ = ledger.journal_positions();

  const auto segments = or_throw(list_segments(folder_));
  for (const Segment& segment : segments) {
    if (is_read(segment)) {
      continue;
    }
    const auto position = positions_.find(segment.name());
    const std::string text =
        or_throw(read_segment(segment, position == positions_.end() ? 0 : position->second, kBytesInBatch));
    if (!text.empty()) {
      take_lines(ledger, open_prices, segment, text);
      return true;
    }
    torn_at_[segment.name()] = segment.size;
  }
  delete_old(ledger, segments);
  return false;
}

void JournalReader::take_lines(Ledger& ledger, const std::function<PriceBook()>& open_prices, const Segment& segment,
                               std::string_view text) {
  struct Damage {
    std::int64_t position;
    std::string_view line;
    std::string cause;
  };
  const std::string name = segment.name();
  std::int64_t position = positions_[name];
  std::vector<FinishedRun> runs;
  std::vector<Damage> damaged;
  while (!text.empty()) {
    const std::string_view written = text.substr(0, text.find('\n'));
    if (const auto version = journal_line_version(written); version > kJournalVersion) {
      if (position != positions_[name]) {
        break;
      }
      throw Failure(fmt::format("{} has lines of version {}, and this tollgate reads version {}; use a newer one",
                                printable(segment.path.string()), *version, kJournalVersion));
    }
    if (auto line = parse_journal_line(written)) {
      line->run.user = line->run.user.empty() ? name_of_user(line->uid) : line->run.user;
      runs.push_back(std::move(line->run));
    } else {
      damaged.push_back({position, written.substr(0, kMaxJournalLine), line.error().text()});
    }
    const std::size_t length = std::min(written.size() + 1, text.size());
    position += static_cast<std::int64_t>(length);
    text.remove_prefix(length);
  }

  wait_for_record(runs.empty() ? Instant() : std::ranges::max(runs, {}, &FinishedRun::start).start);
  PriceBook prices = open_prices();
  Intake intake(ledger, prices, std::string(kFromJournal));
  for (FinishedRun& run : runs) {
    intake.take(std::move(run));
  }
  Database& database = ledger.database();
  intake.commit([&] {
    for (const auto& [at, line, cause] : damaged) {
      database.prepare("INSERT OR IGNORE INTO damaged_lines VALUES (?, ?, ?, ?)").with(name, at, line, cause).run();
    }
    database.prepare("INSERT OR REPLACE INTO journal_positions VALUES (?, ?)").with(name, position).run();
  });

  positions_[name] = position;
  added_ += intake.summary().added;
  for (const auto& [at, line, cause] : damaged) {
    say_(fmt::format("the line at byte {} of {} is damaged: {}; `tollgate reconcile` brings its run in", at,
                     printable(segment.path.string()), cause));
  }
  for (const auto& [reason, count] : intake.summary().unpriced) {
    say_(fmt::format("kept as unpriced ({}): {}", count, printable(reason)));
  }
  for (const auto& [caveat, count] : intake.summary().caveats) {
    say_(fmt::format("charged with a warning ({}): {}", count, printable(caveat)));
  }
  if (const Names& ids = intake.summary().differing_ids; !ids.empty()) {
    say_("the ledger has these runs with another length or allocation, and keeps its own: " +
         printable(join(ids, " ")));
  }
  for (const auto& [remark, count] : intake.summary().notes) {
    say_(fmt::format("{} of these runs {}", count, printable(remark)));
  }
}

void JournalReader::delete_old(Ledger& ledger, const std::vector<Segment>& segments) {
  const Instant now = current_instant();
  std::int64_t size = total_size(segments);
  std::error_code fault;
  for (const Segment& segment : segments) {
    if (segment.is_closed(now) && is_read(segment) &&
        (now - segment.modified > kSegmentKeptFor || size > kComfortableBytes)) {
      std::error_code error;
      size -= std::filesystem::remove(segment.path, error) ? segment.size : 0;
      fault = error ? error : fault;
    }
  }
  if (std::exchange(delete_fault_, fault) != fault && fault) {
    say_(fmt::format("cannot delete old segments of the journal {}: {}", printable(folder_.string()), fault.message()));
  }
  for (const auto& [name, position] : positions_) {
    if (std::ranges::count(segments, name, &Segment::name) == 0) {
      ledger.database().prepare("DELETE FROM journal_positions WHERE segment = ?").with(name).run();
      torn_at_.erase(name);
    }
  }
}

std::int64_t JournalReader::backlog_bytes() const {
  const auto segments = list_segments(folder_);
  std::int64_t bytes = 0;
  for (const Segment& segment : segments ? *segments : std::vector<Segment>()) {
    const auto position = positions_.find(segment.name());
    bytes += is_read(segment) ? 0 : segment.size - (position == positions_.end() ? 0 : position->second);
  }
  return bytes;
}

}  // namespace tollgate::acct
