#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "budget/balances_file.h"
#include "runs/price_book.h"
#include "runs/unwritten_runs.h"

namespace tollgate {

/// A run that has ended, with its charge.
struct EndedRun {
  /// Empty while it is only in memory.
  std::string segment;
  /// The position of the end of its line.
  std::int64_t position;
  std::uint32_t uid;
  FinishedRun run;
  /// 0 if it has no price, or is a repeat.
  Fraction amount;
  std::string unit;
};

struct NewRuns {
  /// The runs that were given as only in memory are to be taken back. They come again from the journal.
  bool drops_unwritten = false;
  /// They include runs that the collector's file has already.
  std::vector<EndedRun> runs;
  /// The segments that the journal has now.
  std::set<std::string> segments;
};

/// Follows the journal and what has yet to get there, so that a run counts from its end whether or not the collector
/// runs or the disk has room.
class RunFollower {
 public:
  explicit RunFollower(std::filesystem::path journal) : journal_(std::move(journal)) {}

  /// The first call reads the journal from `published` on.
  [[nodiscard]] NewRuns read(const JournalPlace& published, const std::function<PriceBook&()>& prices);
  /// Why the journal could not be read; empty if it could.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] bool has_unwritten() const { return unwritten_.lines > 0; }

 private:
  /// As in the ledger, a job's id and a start are one run. Slurm may report its end twice.
  using Key = std::pair<std::int64_t, Instant>;

  void read_journal(const std::function<PriceBook&()>& prices, NewRuns& news);
  void remember(const Key& key);

  std::filesystem::path journal_;
  std::optional<JournalPlace> place_;
  UnwrittenRuns::Place unwritten_;
  std::set<Key> counted_from_memory_;
  /// The journal's latest runs.
  std::set<Key> seen_;
  std::deque<Key> seen_in_order_;
  std::string problem_;
};

}  // namespace tollgate
