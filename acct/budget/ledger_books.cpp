#include "acct/budget/ledger_books.h"

#include <algorithm>

#include "acct/ledger/line_cache.h"
#include "model/user.h"

namespace tollgate::acct {
namespace {

constexpr std::chrono::days kPaceOver{28};
constexpr std::string_view kBookColumns =
    R"(numerator, denominator, unit, account, "user", "partition", start, "end", job, started, id, cluster)";
enum BookColumn : std::uint8_t {
  amount_at = 0,
  unit_at = 2,
  account_at,
  user_at,
  partition_at,
  start_at,
  end_at,
  job_at,
  started_at,
  id_at,
  cluster_at
};

std::chrono::sys_days week_of(Instant instant) { return std::chrono::floor<std::chrono::weeks>(instant); }

template <typename Map>
auto& place_of(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return *(found != map.end() ? found : map.try_emplace(std::string(name)).first);
}

}  // namespace

LedgerBooks::LedgerBooks(Selection selection, const GrantsByAccount& grants)
    : selection_(std::move(selection)), has_fixed_grants_(true) {
  for (const auto& [name, its] : grants) {
    accounts_[name].book = Book(its);
  }
}

/// What a transfer counts for follows the tree.
void LedgerBooks::take_in_grants(Ledger& ledger, Changes& changes, std::set<std::string>& to_read_again) {
  const std::int64_t last = last_grant_number(ledger);
  const AccountTree& tree = ledger.tree(selection_.through);
  if (last == last_grant_ && tree.last_record() == last_record_) {
    return;
  }
  GrantsByAccount counted = counted_grants(read_grants(ledger, last), tree);
  std::ranges::for_each(accounts_, [&](const auto& it) { counted.try_emplace(it.first); });
  std::set<std::string> parents{std::string(kRootAccount)};
  std::ranges::for_each(tree.parents_at(current_instant()), [&](const auto& it) { parents.insert(it.second); });
  for (auto& [name, grants] : counted) {
    Account& account = accounts_[name];
    const std::vector<Grant>& known = account.book.grants();
    if (grants == known) {
      continue;
    }
    const bool reaches_back = std::ranges::any_of(grants, [&](const Grant& it) {
      return it.from <= account.last_start && std::ranges::find(known, it) == known.end();
    });
    Book book(std::move(grants));
    if (reaches_back || (book.has_funds() != account.book.has_funds() && parents.contains(name))) {
      to_read_again.insert(name);
    }
    book.use = std::move(account.book.use);
    account.book = std::move(book);
    changes.accounts.insert(name);
  }
  last_grant_ = last;
}

void LedgerBooks::take_in_tree(Ledger& ledger, Changes& changes, std::set<std::string>& to_read_again) {
  const AccountTree& tree = ledger.tree(selection_.through);
  SqlStatement rows = ledger.database().prepare("SELECT account, since FROM accounts WHERE id > ? AND id <= ?");
  bool reaches_back = false;
  for (rows.with(last_record_, tree.last_record()); rows.step();) {
    const auto& [name, account] = place_of(accounts_, rows.text(0));
    changes.accounts.insert(name);
    // A first record holds for all earlier runs.
    const bool is_first = !tree.has_record_by(name, rows.instant(1) - std::chrono::seconds(1));
    reaches_back =
        reaches_back ||
        (last_entry_ > 0 && (tree.has_children(name) ||
                             (account.last_start != Instant() && (is_first || rows.instant(1) <= account.last_start))));
  }
  last_record_ = tree.last_record();
  if (!reaches_back) {
    return;
  }
  for (const auto& [name, account] : accounts_) {
    if (account.book.has_funds()) {
      to_read_again.insert(name);
    }
  }
}

std::vector<LedgerBooks::Payer> LedgerBooks::payers_in(const std::vector<std::string_view>& line) {
  std::vector<Payer> payers;
  for (const std::string_view holder : line) {
    auto& [name, account] = place_of(accounts_, holder);
    const bool is_own = holder == line.front();
    if (is_own || account.book.has_funds()) {
      payers.push_back({name, &account, is_own});
    }
  }
  return payers;
}

void LedgerBooks::charge(const std::vector<Payer>& payers, const SqlStatement& row, Instant now) const {
  const Instant start = row.instant(start_at);
  const std::string unit(row.text(unit_at));
  const bool is_recent = week_of(start) >= week_of(now - kPaceOver);
  for (const auto& [name, account, is_own] : payers) {
    UseKey key{unit, start, std::string(row.text(partition_at)),
               std::string(is_own && !has_fixed_grants_ ? row.text(user_at) : ""), std::string(row.text(cluster_at))};
    add_amount(row, amount_at, account->book.use[account->book.summed_key(std::move(key))]);
    account->first_start = std::min(account->first_start, start);
    account->last_start = std::max(account->last_start, start);
    if (is_recent) {
      add_amount(row, amount_at, account->weeks[{unit, week_of(start)}]);
    }
  }
}

void LedgerBooks::note_latest(const SqlStatement& row, Changes& changes) {
  auto& [user, charges] = place_of(latest_, row.text(user_at));
  charges.erase(charges.begin(), charges.end() - std::min(charges.size(), kLatestCharges - 1));
  charges.push_back({std::string(row.text(job_at)), std::string(row.text(account_at)), row.instant(end_at),
                     read_amount(row, amount_at), std::string(row.text(unit_at))});
  changes.users.insert(user);
}

void LedgerBooks::read_again(Ledger& ledger, const std::set<std::string>& names, Instant now, Changes& changes) {
  const AccountTree& tree = ledger.tree(selection_.through);
  for (const std::string& name : names) {
    Account& account = accounts_[name];
    account = {Book(account.book.grants())};
    changes.accounts.insert(name);
  }
  // The database passes over other accounts' entries many times faster than we do.
  Selection again = selection_;
  again.under.assign(names.begin(), names.end());
  const auto named_payers = [&](const std::vector<std::string_view>& line) {
    std::vector<Payer> payers = payers_in(line);
    std::erase_if(payers, [&](const Payer& payer) { return !names.contains(std::string(payer.name)); });
    return payers;
  };
  LineCache<Payer> lines(tree);
  ledger.scan(kBookColumns, again, [&](const SqlStatement& row) {
    if (!row.is_null(unit_at) && row.integer(id_at) <= last_entry_) {
      charge(lines.at(row.text(account_at), row.instant(start_at), named_payers), row, now);
    }
  });
}

void LedgerBooks::read_new(Ledger& ledger, Instant now, Changes& changes) {
  const auto changed_payers = [&](const std::vector<std::string_view>& line) {
    std::vector<Payer> payers = payers_in(line);
    for (const Payer& payer : payers) {
      changes.accounts.emplace(payer.name);
    }
    return payers;
  };
  LineCache<Payer> lines(ledger.tree(selection_.through));
  const auto add = [&](const SqlStatement& row) {
    if (row.is_null(unit_at)) {
      return;
    }
    charge(lines.at(row.text(account_at), row.instant(start_at), changed_payers), row, now);
    if (keeps_latest_ && row.integer(started_at) != 0 && !row.text(user_at).empty()) {
      note_latest(row, changes);
    }
  };
  last_entry_ = ledger.scan(kBookColumns, selection_, add, last_entry_);
}

LedgerBooks::Changes LedgerBooks::update(Ledger& ledger, Instant now) {
  Changes changes;
  std::set<std::string> to_read_again;
  if (!has_fixed_grants_) {
    take_in_grants(ledger, changes, to_read_again);
  }
  take_in_tree(ledger, changes, to_read_again);
  if (!to_read_again.empty() && last_entry_ > 0) {
    read_again(ledger, to_read_again, now, changes);
  }
  read_new(ledger, now, changes);
  return changes;
}

Names LedgerBooks::accounts() const {
  Names names;
  std::ranges::for_each(accounts_, [&](const auto& it) { names.push_back(it.first); });
  return names;
}

Book& LedgerBooks::book(const std::string& account, Instant now) {
  Account& its = accounts_[account];
  const std::chrono::sys_days first_week = week_of(now - kPaceOver);
  std::erase_if(its.weeks, [&](const auto& week) { return week.first.second < first_week; });
  std::map<std::string, Sum> totals;
  std::ranges::for_each(its.weeks, [&](const auto& week) { totals[week.first.first].add(week.second); });
  its.book.recent.clear();
  std::ranges::for_each(totals, [&](const auto& total) { its.book.recent[total.first] = total.second.value(); });
  its.book.recent_from = totals.empty() ? Instant() : std::max<Instant>(first_week, its.first_start);
  return its.book;
}

std::vector<LatestCharge> LedgerBooks::latest_charges(const std::string& user) const {
  const auto found = latest_.find(user);
  return found == latest_.end() ? std::vector<LatestCharge>()
                                : std::vector(found->second.rbegin(), found->second.rend());
}

}  // namespace tollgate::acct
