#include "acct/ledger/account_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "acct/ledger/clusters.h"
#include "core/result.h"
#include "model/user.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxTreeDepth = 100;

void refuse_loops(const Parents& parents) {
  for (const auto& [account, parent] : parents) {
    std::size_t depth = 0;
    for (auto above = parents.find(parent); above != parents.end(); above = parents.find(above->second)) {
      if (++depth >= kMaxTreeDepth) {
        throw bad_input(fmt::format("`{}` would be below itself, or over {} levels deep", above->first, kMaxTreeDepth));
      }
    }
  }
}

Instant end_of_closed_periods(Database& database) {
  return instant_of(database.prepare("SELECT max(ends) FROM periods").scalar());
}

}  // namespace

AccountTree::AccountTree(Database& database, std::int64_t last_record) {
  SqlStatement rows = database.prepare("SELECT account, since, parent, id FROM accounts WHERE id <= ? ORDER BY id");
  for (rows.with(last_record); rows.step();) {
    history_[std::string(rows.text(0))][rows.instant(1)] = rows.text(2);
    last_record_ = rows.integer(3);
  }
  for (const auto& [account, records] : history_) {
    for (auto move = std::next(records.begin()); move != records.end(); ++move) {
      moves_.push_back(move->first);
    }
  }
  std::ranges::sort(moves_);
}

Names AccountTree::accounts() const {
  std::set<std::string> names;
  for (const auto& [account, records] : history_) {
    names.insert(account);
    std::ranges::for_each(records, [&](const auto& record) { names.insert(record.second); });
  }
  return {names.begin(), names.end()};
}

Parents AccountTree::parents_at(Instant time) const {
  Parents parents;
  for (const auto& [account, records] : history_) {
    parents.emplace_hint(parents.end(), account, parent_at(account, time));
  }
  return parents;
}

bool AccountTree::has_record_by(std::string_view account, Instant time) const {
  const auto found = history_.find(account);
  return found != history_.end() && found->second.begin()->first <= time;
}

bool AccountTree::has_children(std::string_view account) const {
  return std::ranges::any_of(history_, [&](const auto& child) {
    return std::ranges::any_of(child.second, [&](const auto& record) { return record.second == account; });
  });
}

std::size_t AccountTree::moves_by(Instant time) const {
  return std::ranges::upper_bound(moves_, time) - moves_.begin();
}

std::string_view AccountTree::parent_at(std::string_view account, Instant time) const {
  const auto found = history_.find(account);
  if (found == history_.end()) {
    return {};
  }
  const auto later = found->second.upper_bound(time);
  return (later == found->second.begin() ? later : std::prev(later))->second;
}

std::vector<std::string_view> AccountTree::line_at(std::string_view account, Instant time) const {
  std::vector<std::string_view> line{account};
  // Records of different times may make a loop.
  while (!(account = parent_at(account, time)).empty() && std::ranges::count(line, account) == 0) {
    line.push_back(account);
  }
  if (is_rooted && std::ranges::count(line, kRootAccount) == 0) {
    line.push_back(kRootAccount);
  }
  return line;
}

bool AccountTree::is_under(std::string_view account, Instant time, std::string_view ancestor) const {
  for (std::size_t depth = 0; account != ancestor && !account.empty() && depth < kMaxTreeDepth; ++depth) {
    account = parent_at(account, time);
  }
  return account == ancestor || (is_rooted && ancestor == kRootAccount);
}

void AccountTree::add_stays(const Stay& stay, std::string_view above,
                            const std::set<std::string, std::less<>>& ancestors, std::size_t depth,
                            std::vector<Stay>& stays) const {
  const auto found = history_.find(above);
  if (ancestors.contains(above)) {
    stays.push_back(stay);
  } else if (found != history_.end() && depth < kMaxTreeDepth) {
    const auto& records = found->second;
    for (auto record = records.begin(); record != records.end(); ++record) {
      const Instant from = record == records.begin() ? stay.from : std::max(stay.from, record->first);
      const Instant to = std::next(record) == records.end() ? stay.to : std::min(stay.to, std::next(record)->first);
      if (from < to) {
        add_stays({stay.account, from, to}, record->second, ancestors, depth + 1, stays);
      }
    }
  }
}

std::vector<AccountTree::Stay> AccountTree::stays_under(const Names& ancestors) const {
  const std::set<std::string, std::less<>> wanted(ancestors.begin(), ancestors.end());
  std::vector<Stay> stays;
  for (const std::string& account : wanted) {
    stays.push_back({account, Instant::min(), Instant::max()});
  }
  for (const auto& [account, records] : history_) {
    if (!wanted.contains(account)) {
      add_stays({account, Instant::min(), Instant::max()}, account, wanted, 0, stays);
    }
  }
  return stays;
}

Parents record_parents(Database& database, const Parents& parents, Instant since, bool dry_run) {
  const auto find_changes = [&] {
    const AccountTree recorded(database);
    Parents tree = recorded.parents_at(since);
    const Instant closed = end_of_closed_periods(database);
    Parents changes;
    for (const auto& [account, parent] : parents) {
      const std::string before = std::exchange(tree[account], parent);
      if (before != parent && !before.empty() && since < closed) {
        throw bad_input(fmt::format("moving `{}` as of then would change a closed period", account));
      }
      if (before != parent || !recorded.has_record_by(account, since)) {
        changes.emplace(account, parent);
      }
    }
    refuse_loops(tree);
    return changes;
  };
  Parents changes = find_changes();
  if (changes.empty() || dry_run) {
    return changes;
  }
  Transaction transaction(database);
  changes = find_changes();
  SqlStatement insert = database.prepare("INSERT INTO accounts VALUES (?, ?, ?, ?)");
  for (std::int64_t number = database.last_id("accounts"); const auto& [account, parent] : changes) {
    insert.with(++number, account, parent, since).run();
  }
  transaction.commit();
  return changes;
}

std::string tree_taken_setting(const Database& database, const std::string& cluster) {
  return database.is_server() ? "tree_taken:" + cluster : "tree_taken";
}

void record_tree_history(Database& database, const std::string& cluster, const TreeHistory& history, Instant now) {
  const std::string setting = tree_taken_setting(database, cluster);
  Instant taken = instant_of(parse_integer(database.setting(setting)).value_or(0));
  if (taken > now) {
    taken = Instant();  // the clock was ahead
  }
  // The controller may still be writing those of this second.
  for (auto change = history.upper_bound(taken); change != history.end() && change->first < now; ++change) {
    const auto& [since, parents] = *change;
    const auto note_as_taken = [&, time = since] {
      database.set(setting, std::to_string(time.time_since_epoch().count()));
    };
    try {
      record_parents(database, parents, std::max(since, end_of_closed_periods(database)));
    } catch (const Failure& failure) {
      // A loop with parents from a file must not hold up the later changes.
      if (failure.is_bad_input) {
        note_as_taken();
      }
      throw;
    }
    note_as_taken();
  }
}

void record_answer_of_slurm(Database& database, Parents parents, Instant asked) {
  const Instant now = current_instant();
  SqlStatement newer = database.prepare("SELECT account FROM accounts WHERE since > ? AND since <= ?");
  for (newer.with(sharing_clusters(database).empty() ? asked : Instant(), now); newer.step();) {
    parents.erase(std::string(newer.text(0)));
  }
  record_parents(database, parents, now);
}

}  // namespace tollgate::acct
