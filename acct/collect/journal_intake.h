#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "acct/ledger/intake.h"
#include "runs/journal_reader.h"

namespace tollgate::acct {

using Printer = std::function<void(const std::string& line)>;

/// Moves runs from the journal to the ledger. Its place in the journal is in the ledger too, and moves in the same
/// transaction, so a crash neither skips nor repeats anything.
class JournalIntake {
 public:
  JournalIntake(std::filesystem::path folder, Printer say) : folder_(std::move(folder)), say_(std::move(say)) {}

  /// Takes in a few thousand runs at most, and deletes segments that are read and old. True if there may be more.
  /// `open_prices` is called only once the runs have been read, so that the controller's record covers them.
  bool read_some(Ledger& ledger, const std::function<PriceBook()>& open_prices);

  /// What is left unread. It needs no ledger, which may be what is at fault.
  [[nodiscard]] std::int64_t backlog_bytes() const;
  /// Of the segments that this journal has. A shared ledger has those of other clusters too.
  [[nodiscard]] const std::map<std::string, std::int64_t>& positions() const { return positions_; }
  [[nodiscard]] std::int64_t added() const { return added_; }

 private:
  void take_batch(Ledger& ledger, const std::function<PriceBook()>& open_prices, const Segment& segment,
                  JournalBatch batch);
  void delete_old(const std::vector<Segment>& segments);
  [[nodiscard]] bool is_read(const Segment& segment) const;

  std::filesystem::path folder_;
  Printer say_;
  std::map<std::string, std::int64_t> positions_;
  /// The sizes at which segments were found to end in half a line.
  std::map<std::string, std::int64_t> torn_at_;
  std::int64_t added_ = 0;
  std::error_code delete_fault_;
};

}  // namespace tollgate::acct
