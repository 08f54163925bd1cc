#include "job_submit/budgets/run_follower.h"

#include <algorithm>

#include "core/result.h"
#include "pricing/charge.h"
#include "runs/journal_reader.h"

namespace tollgate {
namespace {

constexpr std::size_t kRunsRemembered = 20'000;

EndedRun priced(JournalLine line, bool is_repeat, PriceBook& prices) {
  EndedRun ended{.uid = line.uid, .run = std::move(line.run)};
  if (is_repeat || !ended.run.started || ended.run.is_empty_resize()) {
    return ended;
  }
  if (auto charge = price_run(*prices.snapshot_for(ended.run).policy, run_to_price(ended.run), Working::omitted)) {
    ended.amount = charge->amount;
    ended.unit = std::move(charge->unit);
  }
  return ended;
}

}  // namespace

void RunFollower::remember(const Key& key) {
  seen_.insert(key);
  seen_in_order_.push_back(key);
  if (seen_in_order_.size() > kRunsRemembered) {
    seen_.erase(seen_in_order_.front());
    seen_in_order_.pop_front();
  }
}

void RunFollower::read_journal(const std::function<PriceBook&()>& prices, NewRuns& news) {
  const std::vector<Segment> segments = or_throw(list_segments(journal_));
  std::erase_if(*place_, [&](const auto& it) { return std::ranges::count(segments, it.first, &Segment::name) == 0; });
  for (const Segment& segment : segments) {
    for (std::int64_t& position = (*place_)[segment.name()]; position < segment.size;) {
      JournalBatch batch = read_batch(segment, position);
      if (batch.end == position) {
        break;
      }
      PriceBook& book = prices();
      for (auto& [line, end] : batch.entries) {
        const Key key(line.run.raw_id, line.run.start);
        EndedRun& ended = news.runs.emplace_back(priced(std::move(line), seen_.contains(key), book));
        ended.segment = segment.name();
        ended.position = position = end;
        if (!ended.unit.empty()) {
          remember(key);
        }
      }
      position = batch.end;
    }
  }
}

NewRuns RunFollower::read(const JournalPlace& published, const std::function<PriceBook&()>& prices) {
  if (!place_) {
    place_ = published;
  }
  // In this order, so that a run which has left memory is found in the journal.
  UnwrittenRuns::Place unwritten = unwritten_;
  UnwrittenRuns::News waiting = UnwrittenRuns::of_this_process().since(unwritten);
  NewRuns news;
  problem_.clear();
  try {
    read_journal(prices, news);
  } catch (const std::exception& error) {
    problem_ = "budgets miss the runs that the collector has not yet entered: " + printable(error.what());
  }
  for (const auto& [segment, position] : *place_) {
    news.segments.insert(segment);
  }
  news.drops_unwritten = waiting.were_written && problem_.empty();
  if (news.drops_unwritten) {
    counted_from_memory_.clear();
  } else if (waiting.were_written) {
    return news;
  }
  for (JournalLine& line : waiting.lines) {
    const Key key(line.run.raw_id, line.run.start);
    news.runs.push_back(priced(std::move(line), seen_.contains(key) || counted_from_memory_.contains(key), prices()));
    if (!news.runs.back().unit.empty()) {
      counted_from_memory_.insert(key);
    }
  }
  unwritten_ = unwritten;
  return news;
}

}  // namespace tollgate
