#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "budget/balances_file.h"
#include "state/folder.h"

namespace tollgate {

/// The collector's file, as it was read.
struct PublishedBalances {
  std::string text;
  JournalPlace place;
  /// See BalancesHeader.
  std::int64_t token = 0;
  /// The allowances in the last good copy may have gone to other clusters since.
  bool is_copy = false;
  /// Each account's line in `text`.
  std::map<std::string, std::string_view, std::less<>> accounts;
  std::unordered_map<std::string, std::string_view> users;
};

struct NewBalances {
  /// Null unless the file has changed.
  std::shared_ptr<const PublishedBalances> published;
  /// The accounts whose lines differ. One that has gone has an empty book.
  std::vector<AccountLine> accounts;
};

/// Follows the collector's file. It keeps a copy of the last good one, which stands in after a restart.
class BalancesReader {
 public:
  explicit BalancesReader(StateFolder folder) : folder_(std::move(folder)) {}

  [[nodiscard]] NewBalances read();
  /// Renews the copy if any grant has changed, and otherwise now and then. It is for the controller in charge.
  void keep_copy(Instant now);
  /// Why the file could not be read; empty if it could.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  [[nodiscard]] NewBalances parse(const std::filesystem::path& file);

  StateFolder folder_;
  std::pair<std::uint64_t, std::int64_t> file_identity_;
  std::string problem_;
  std::shared_ptr<const PublishedBalances> published_;
  /// By account.
  std::map<std::string, std::vector<Grant>> grants_;
  Instant copy_due_ = Instant::max();
};

}  // namespace tollgate
