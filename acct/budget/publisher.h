#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "acct/budget/ledger_books.h"
#include "acct/budget/notices.h"

namespace tollgate::acct {

/// The collector's part in budgets: it leaves the books for the controller, and enters events for receivers.
class Publisher {
 public:
  /// With no `file`, there are only the events.
  Publisher(std::optional<std::filesystem::path> file, std::vector<NoticeTerms> notices)
      : file_(std::move(file)), notices_(std::move(notices)) {}

  /// To be called when the journal has been read to its end. Throws, and starts afresh the next time.
  void publish(Ledger& ledger, Instant now);

 private:
  struct State {
    LedgerBooks books;
    std::map<std::string, std::string> account_lines;
    std::map<std::string, std::string> user_lines;
    /// When each account's grants next begin or end, or a notice falls due.
    std::map<std::string, Instant> changes_at;
    std::int64_t announced_grant = 0;
    std::set<std::string> faulty;
    std::optional<JournalPlace> written_place;
  };

  void update_account(const AccountTree& tree, const std::string& account, Instant now, NoticeFinder& notices,
                      std::vector<Event>& events);
  void update_lines(Ledger& ledger, Instant now);
  void write_file(Ledger& ledger);

  std::optional<std::filesystem::path> file_;
  std::vector<NoticeTerms> notices_;
  State state_;
};

}  // namespace tollgate::acct
