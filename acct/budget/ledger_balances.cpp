#include "acct/budget/ledger_balances.h"

#include <algorithm>
#include <map>

#include "acct/budget/escrow.h"
#include "acct/budget/ledger_books.h"

namespace tollgate::acct {
namespace {

void add_holds_to_row(BalanceRow& row, const BalanceRow& theirs) {
  // A run that the collector has not yet entered still holds its charge.
  row.held = theirs.held + std::max<Fraction>(theirs.used - row.used, 0);
  row.available = row.available - row.held;
  row.limit = theirs.limit;
  if (row.limit && row.limit->holder_kind == Funds::HolderKind::own_account) {
    row.limit->spendable = row.available;
  }
  for (BalanceRow::ValidGrant& grant : row.grants) {
    const auto same = std::ranges::find(theirs.grants, grant.number, &BalanceRow::ValidGrant::number);
    if (same != theirs.grants.end()) {
      grant.held = same->held;
    }
  }
}

}  // namespace

LedgerBalances::LedgerBalances(Ledger& ledger, std::optional<Instant> at, bool is_wary)
    : view_{.user = "", .now = at.value_or(current_instant()), .zone = ledger.zone()} {
  Selection ended{.dated_by = DatedBy::end};
  if (at) {
    ended.to = *at + std::chrono::seconds(1);
  }
  const std::vector<ClusterRecord> clusters = at ? std::vector<ClusterRecord>() : sharing_clusters(ledger.database());
  knows_holds_ = !clusters.empty();
  AllowanceTable allowances;
  if (knows_holds_) {
    allowances.update(ledger.database());
  }
  const auto is_silent = [&](const std::string& name) {
    return std::ranges::any_of(clusters,
                               [&](const ClusterRecord& it) { return it.name == name && it.is_silent(view_.now); });
  };
  LedgerBooks books(ended);
  books.update(ledger, view_.now);
  accounts_ = books.accounts();
  const AccountTree& tree = ledger.tree();
  for (const std::string& name : accounts_) {
    Book& book = books.book(name, view_.now);
    for (const auto& [key, row] : allowances.of(name)) {
      book.allowances.push_back(
          {key.first, key.second, row.allowed, is_wary && is_silent(key.second) ? row.allowed : row.held});
    }
    budgets_.set_book(name, std::make_shared<const Book>(std::move(book)),
                      std::string(tree.parent_at(name, view_.now)));
  }
}

std::vector<BalanceRow> LedgerBalances::all_rows() {
  std::vector<BalanceRow> rows;
  for (const std::string& account : accounts_) {
    add_balance_rows(budgets_, account, view_, rows);
  }
  return rows;
}

std::vector<BalanceRow> LedgerBalances::rows_of(const std::string& account) {
  BalanceView with_members = view_;
  with_members.members = budgets_.account(account).book.get();
  std::vector<BalanceRow> rows;
  add_balance_rows(budgets_, account, with_members, rows);
  return rows;
}

std::vector<GrantPeriod> LedgerBalances::periods_of(const std::string& account, const std::string& unit) {
  Balance balance = balance_of(*budgets_.account(account).book, unit, view_.now);
  balance.ended.insert(balance.ended.end(), balance.valid.begin(), balance.valid.end());
  return std::move(balance.ended);
}

void add_holds(std::vector<BalanceRow>& rows, const std::vector<BalanceRow>& of_controller) {
  std::map<std::pair<std::string, std::string>, const BalanceRow*> live;
  for (const BalanceRow& row : of_controller) {
    live[{row.account, row.unit}] = &row;
  }
  for (BalanceRow& row : rows) {
    if (const auto found = live.find({row.account, row.unit}); found != live.end()) {
      add_holds_to_row(row, *found->second);
    }
  }
}

}  // namespace tollgate::acct
