#include "runs/unwritten_runs.h"

namespace tollgate {

UnwrittenRuns& UnwrittenRuns::of_this_process() {
  static auto* const runs = new UnwrittenRuns;
  return *runs;
}

void UnwrittenRuns::add(JournalLine line) {
  const std::lock_guard guard(mutex_);
  lines_.push_back(std::move(line));
}

void UnwrittenRuns::clear() {
  const std::lock_guard guard(mutex_);
  lines_ = {};
  ++writes_;
}

UnwrittenRuns::News UnwrittenRuns::since(Place& place) {
  const std::lock_guard guard(mutex_);
  const bool were_written = place.writes != writes_;
  const auto first = lines_.begin() + static_cast<std::ptrdiff_t>(were_written ? 0 : place.lines);
  place = {writes_, lines_.size()};
  return {were_written, {first, lines_.end()}};
}

}  // namespace tollgate
