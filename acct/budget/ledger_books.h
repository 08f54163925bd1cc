#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "acct/budget/grants.h"
#include "budget/balances_file.h"

namespace tollgate::acct {

/// Each account's book, from the ledger. After the first time only new entries are read, unless a grant or a move in
/// the tree reaches back among an account's charges.
class LedgerBooks {
 public:
  /// Of the whole ledger, with each user's latest charges.
  LedgerBooks() : keeps_latest_(true) {}
  /// Of the selected entries.
  explicit LedgerBooks(Selection selection) : selection_(std::move(selection)) {}
  /// The same under these grants and not the ledger's, and with no member's own use.
  LedgerBooks(Selection selection, const GrantsByAccount& grants);

  struct Changes {
    std::set<std::string> accounts;
    std::set<std::string> users;
  };
  /// Use since four weeks before `now` is also kept by week.
  Changes update(Ledger& ledger, Instant now);

  /// Those with an entry, a grant or a place in the tree.
  [[nodiscard]] Names accounts() const;
  /// With its recent pace as of `now`; empty for an unknown account.
  [[nodiscard]] Book& book(const std::string& account, Instant now);
  using UseByWeek = std::map<std::pair<std::string, std::chrono::sys_days>, Sum>;
  /// By unit and the week of the runs' starts.
  [[nodiscard]] const UseByWeek& use_by_week(const std::string& account) { return accounts_[account].weeks; }
  /// Newest first.
  [[nodiscard]] std::vector<LatestCharge> latest_charges(const std::string& user) const;

 private:
  struct Account {
    Book book;
    Instant first_start = Instant::max();
    Instant last_start;
    UseByWeek weeks;
  };
  struct Payer {
    std::string_view name;
    Account* account;
    bool is_own;
  };

  void take_in_grants(Ledger& ledger, Changes& changes, std::set<std::string>& to_read_again);
  void take_in_tree(Ledger& ledger, Changes& changes, std::set<std::string>& to_read_again);
  void read_again(Ledger& ledger, const std::set<std::string>& names, Instant now, Changes& changes);
  void read_new(Ledger& ledger, Instant now, Changes& changes);
  /// The accounts of a line that its first one's charges count in: that one, and those above it that have funds.
  std::vector<Payer> payers_in(const std::vector<std::string_view>& line);
  void charge(const std::vector<Payer>& payers, const SqlStatement& row, Instant now) const;
  void note_latest(const SqlStatement& row, Changes& changes);

  Selection selection_;
  bool has_fixed_grants_ = false;
  bool keeps_latest_ = false;
  std::int64_t last_entry_ = 0;
  std::int64_t last_grant_ = 0;
  std::int64_t last_record_ = 0;
  std::map<std::string, Account, std::less<>> accounts_;
  std::map<std::string, std::vector<LatestCharge>, std::less<>> latest_;
};

}  // namespace tollgate::acct
