#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "budget/balances_file.h"
#include "runs/price_book.h"

namespace tollgate {

/// The collector's file, as it was read.
struct PublishedBalances {
  std::string text;
  JournalPlace place;
  /// Each one's line in `text`.
  std::map<std::string, std::string_view, std::less<>> accounts;
  std::unordered_map<std::string, std::string_view> users;
};

/// A run in the journal.
struct JournalCharge {
  std::string segment;
  /// Of the end of its line.
  std::int64_t position;
  std::uint32_t uid;
  FinishedRun run;
  /// 0 if it has no price, or is a repeat.
  Fraction amount;
  std::string unit;
};

/// Follows the collector's file and the journal, so that a run counts from its end whether or not the collector runs.
class BalancesReader {
 public:
  struct News {
    /// Null unless the file has changed.
    std::shared_ptr<const PublishedBalances> published;
    /// The accounts whose lines differ. One that has gone has an empty book.
    std::vector<AccountLine> accounts;
    /// All that have ended since the last call, also those that the file has already.
    std::vector<JournalCharge> runs;
  };

  BalancesReader(std::filesystem::path file, std::filesystem::path journal)
      : file_(std::move(file)), journal_(std::move(journal)) {}

  /// Gives nothing until the file has been read once.
  News read(const std::function<PriceBook&()>& prices);
  [[nodiscard]] bool has_read() const { return published_ != nullptr; }
  [[nodiscard]] bool has_segment(const std::string& name) const { return place_.contains(name); }
  /// Why the file or the journal could not be read; empty if they could.
  [[nodiscard]] const Names& problems() const { return problems_; }

 private:
  void read_file_if_changed(News& news);
  void read_journal(const std::function<PriceBook&()>& prices, News& news);

  std::filesystem::path file_;
  std::filesystem::path journal_;
  std::pair<std::uint64_t, std::int64_t> file_identity_;
  std::string file_problem_;
  std::shared_ptr<const PublishedBalances> published_;
  JournalPlace place_;
  /// Slurm may report a run's end twice. The latest runs, by id and start.
  std::set<std::pair<std::int64_t, Instant>> seen_;
  std::deque<std::pair<std::int64_t, Instant>> seen_in_order_;
  Names problems_;
};

}  // namespace tollgate
