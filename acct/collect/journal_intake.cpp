#include "acct/collect/journal_intake.h"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <thread>

#include "core/result.h"

namespace tollgate::acct {
namespace {

/// Segments that have been read stay this long, for `sacct -c`, unless the journal outgrows kComfortableBytes.
constexpr std::chrono::days kSegmentKeptFor{7};
constexpr std::int64_t kComfortableBytes = std::int64_t{128} << 20U;

std::string name_of_user(std::uint32_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry != nullptr ? entry->pw_name : std::to_string(uid);
}

/// The controller records a change of prices within the second in which it happens.
void wait_for_record(Instant newest_start) {
  if (newest_start < current_instant()) {
    return;
  }
  const auto left = newest_start + std::chrono::seconds(1) - std::chrono::system_clock::now();
  std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(left, std::chrono::seconds(1)));
}

}  // namespace

bool JournalIntake::is_read(const Segment& segment) const {
  const auto reaches_end = [&segment](const auto& places) {
    const auto place = places.find(segment.name());
    return (place == places.end() ? 0 : place->second) >= segment.size;
  };
  return reaches_end(positions_) || reaches_end(torn_at_);
}

bool JournalIntake::read_some(Ledger& ledger, const std::function<PriceBook()>& open_prices) {
  std::map<std::string, std::int64_t> all = ledger.journal_positions();
  const auto segments = or_throw(list_segments(folder_));
  for (const auto& [name, position] : std::exchange(positions_, {})) {
    if (std::ranges::count(segments, name, &Segment::name) == 0) {
      ledger.database().prepare("DELETE FROM journal_positions WHERE segment = ?").with(name).run();
      torn_at_.erase(name);
    }
  }
  for (const Segment& segment : segments) {
    positions_.insert(all.extract(segment.name()));
  }
  for (const Segment& segment : segments) {
    if (is_read(segment)) {
      continue;
    }
    const auto position = positions_.find(segment.name());
    const std::int64_t from = position == positions_.end() ? 0 : position->second;
    if (JournalBatch batch = read_batch(segment, from); batch.end != from) {
      take_batch(ledger, open_prices, segment, std::move(batch));
      return true;
    }
    torn_at_[segment.name()] = segment.size;
  }
  delete_old(segments);
  return false;
}

void JournalIntake::take_batch(Ledger& ledger, const std::function<PriceBook()>& open_prices, const Segment& segment,
                               JournalBatch batch) {
  const std::string name = segment.name();
  std::vector<FinishedRun> runs;
  for (auto& [line, position] : batch.entries) {
    if (line.run.user.empty()) {
      line.run.user = name_of_user(line.uid);
    }
    runs.push_back(std::move(line.run));
  }

  wait_for_record(runs.empty() ? Instant() : std::ranges::max(runs, {}, &FinishedRun::start).start);
  PriceBook prices = open_prices();
  Intake intake(ledger, prices, std::string(kFromJournal));
  for (FinishedRun& run : runs) {
    intake.take(std::move(run));
  }
  Database& database = ledger.database();
  intake.commit([&] {
    for (const auto& [at, line, cause] : batch.damaged) {
      database.prepare("INSERT INTO damaged_lines VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING")
          .with(name, at, line, cause)
          .run();
    }
    database
        .prepare(
            "INSERT INTO journal_positions VALUES (?, ?) ON CONFLICT (segment) DO UPDATE SET position = "
            "excluded.position")
        .with(name, batch.end)
        .run();
  });

  positions_[name] = batch.end;
  added_ += intake.summary().added;
  for (const auto& [at, line, cause] : batch.damaged) {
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

void JournalIntake::delete_old(const std::vector<Segment>& segments) {
  const Instant now = current_instant();
  std::int64_t size = total_size(segments);
  std::error_code fault;
  for (const Segment& segment : segments) {
    if (segment.is_closed(now) && is_read(segment) &&
        (now - segment.modified > kSegmentKeptFor || size > kComfortableBytes)) {
      std::error_code error;
      size -= std::filesystem::remove(segment.path, error) ? segment.size : 0;
      if (error) {
        fault = error;
      }
    }
  }
  if (std::exchange(delete_fault_, fault) != fault && fault) {
    say_(fmt::format("cannot delete old segments of the journal {}: {}", printable(folder_.string()), fault.message()));
  }
}

std::int64_t JournalIntake::backlog_bytes() const {
  const auto segments = list_segments(folder_);
  if (!segments) {
    return 0;
  }
  std::int64_t bytes = 0;
  for (const Segment& segment : *segments) {
    if (!is_read(segment)) {
      const auto position = positions_.find(segment.name());
      bytes += segment.size - (position == positions_.end() ? 0 : position->second);
    }
  }
  return bytes;
}

}  // namespace tollgate::acct
