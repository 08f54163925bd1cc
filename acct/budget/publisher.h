#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "acct/budget/escrow.h"
#include "acct/budget/ledger_books.h"
#include "acct/budget/notices.h"
#include "runs/price_book.h"

namespace tollgate::acct {

/// The collector's part in budgets: it leaves the books for the controller, and enters events for receivers.
class Publisher {
 public:
  /// With no `controller`, there are only the events.
  Publisher(std::optional<LocalCluster> controller, std::vector<NoticeTerms> notices)
      : controller_(std::move(controller)), notices_(std::move(notices)) {}

  /// To be called when the journal has been read to its end, which is `place`. Throws, and starts afresh the next time.
  void publish(Ledger& ledger, const JournalPlace& place, Instant now);
  /// Reads the whole ledger again the next time.
  void forget() { state_ = State(); }
  /// False while the controller has yet to answer its latest allowances.
  [[nodiscard]] bool is_answered() const { return state_.is_answered; }

 private:
  struct State {
    LedgerBooks books;
    std::optional<Escrow> escrow;
    bool is_answered = true;
    std::map<std::string, std::string> account_lines;
    std::map<std::string, std::string> user_lines;
    /// When each account's grants next begin or end, or a notice falls due.
    std::map<std::string, Instant> changes_at;
    std::int64_t announced_grant = 0;
    std::set<std::string> faulty;
    std::optional<BalancesHeader> written;
  };

  LedgerBooks::Changes update_books(Ledger& ledger, Instant now);
  void update_account(const AccountTree& tree, const std::string& account, Instant now, NoticeFinder& notices,
                      std::vector<Event>& events);
  void update_lines(Ledger& ledger, Instant now);
  void write_file(const JournalPlace& place);

  std::optional<LocalCluster> controller_;
  std::vector<NoticeTerms> notices_;
  State state_;
};

}  // namespace tollgate::acct
