#include "budget/budgets.h"

#include <algorithm>

#include "core/work.h"

namespace tollgate {
namespace {

constexpr std::size_t kMaxAccountsInLine = 100;

/// Empty where the line ends. A file may put root below an account that has no parent, so root comes only once.
std::string_view next_in_line(const Budgets::Account* account, bool has_passed_root) {
  if (account != nullptr && !account->parent.empty()) {
    return account->parent;
  }
  return has_passed_root ? std::string_view() : kRootAccount;
}

}  // namespace

Budgets::Account& Budgets::account(std::string_view name) {
  const auto [found, is_new] = accounts_.try_emplace(std::string(name));
  if (is_new) {
    found->second.name = name;
    found->second.cluster_ = cluster;
  }
  return found->second;
}

Budgets::Account* Budgets::find(std::string_view name) {
  const auto found = accounts_.find(std::string(name));
  return found != accounts_.end() ? &found->second : nullptr;
}

void Budgets::set_book(std::string_view name, std::shared_ptr<const Book> book, std::string parent) {
  Account& changed = account(name);
  changed.balances_.clear();
  changed.book = std::move(book);
  if (!parent.empty()) {
    changed.parent = std::move(parent);
  }
}

Budgets::Line Budgets::line_of(std::string_view name) {
  Line line{&account(name)};
  for (bool has_passed_root = false; line.size() < kMaxAccountsInLine;) {
    has_passed_root = has_passed_root || line.back()->name == kRootAccount;
    const std::string_view next = next_in_line(line.back(), has_passed_root);
    if (next.empty()) {
      break;
    }
    line.push_back(&account(next));
  }
  return line;
}

void Budgets::add(const Line& line, Account::Kind kind, const Amount& amount) {
  if (amount.value == 0) {
    return;
  }
  for (Account* account : line) {
    const UseKey key{std::string(amount.unit),
                     {},
                     std::string(amount.partition),
                     std::string(account == line.front() ? amount.user : ""),
                     std::string(amount.cluster.empty() ? account->cluster_ : amount.cluster)};
    auto& all = account->amounts_.at(kind);
    Account::Amounts& amounts = all[key];
    const Instant start = amount.start.value_or(Instant::max());
    amounts.total.add(amount.value);
    Fraction& of_start = amounts.by_start[start];
    of_start += amount.value;
    if (of_start == 0) {
      amounts.by_start.erase(start);
    }
    if (amounts.by_start.empty()) {
      all.erase(key);
    }
    account->balances_.clear();
  }
}

void Budgets::sum_up(const Account& account, Account::Kind kind, Instant now, Use& use) {
  for (const auto& [key, amounts] : account.amounts_.at(kind)) {
    const UseKey latest = account.book->summed_key({key.unit, now, key.partition, key.user, key.cluster});
    Sum rest = amounts.total;
    // Nearly all started since the last period began.
    for (auto one = amounts.by_start.begin(); one != amounts.by_start.end() && one->first < latest.start; ++one) {
      spend(Work::earlier_run);
      use[account.book->summed_key({key.unit, one->first, key.partition, key.user, key.cluster})].add(one->second);
      rest.add(-one->second);
    }
    use[latest].add(rest);
  }
}

Use Budgets::charges_besides(const Account& account, Instant now) {
  Use charges;
  sum_up(account, Account::charged, now, charges);
  return charges;
}

Names Budgets::units_of(const Account& account) {
  Names units = account.book->units();
  for (const auto& amounts : account.amounts_) {
    std::ranges::for_each(amounts, [&](const auto& entry) { add_once(units, entry.first.unit); });
  }
  return units;
}

const Balance& Budgets::balance(Account& account, std::string_view unit, Instant now, bool counts_queued) {
  return balance_with(account, unit, now, counts_queued ? Account::Besides::queued_jobs : Account::Besides::nothing);
}

const Balance& Budgets::balance_with(Account& account, std::string_view unit, Instant now, Account::Besides besides) {
  const std::pair key(std::string(unit), besides);
  const auto kept = account.balances_.find(key);
  if (kept != account.balances_.end() && now >= account.balances_from_ && now < kept->second.changes_at) {
    return kept->second;
  }
  Use holds;
  sum_up(account, Account::running, now, holds);
  if (besides == Account::Besides::queued_jobs) {
    sum_up(account, Account::queued, now, holds);
  }
  spend(Work::sums, account.book->allowances.size());
  for (const auto& [pot, its_cluster, allowed, held] : account.book->allowances) {
    if (its_cluster != account.cluster_) {
      account.book->add_hold(pot, its_cluster, besides == Account::Besides::others_allowances ? allowed : held, now,
                             holds);
    }
  }
  Balance fresh = balance_of(*account.book, unit, now, charges_besides(account, now), holds);
  fresh.ended = {};
  account.balances_from_ = now;
  return account.balances_.insert_or_assign(key, std::move(fresh)).first->second;
}

std::optional<Funds> Budgets::funds(std::string_view name, std::string_view user,
                                    std::optional<std::string_view> partition, std::string_view unit, Instant now,
                                    bool counts_queued) {
  std::optional<Funds> funds;
  const auto allow_only = [&](const Fraction& available, Funds::HolderKind kind, const auto&... words) {
    if (funds->holder.empty() || available < funds->available) {
      funds->available = available;
      funds->holder_kind = kind;
      funds->holder.clear();
      (funds->holder.append(words), ...);
    }
  };
  std::string_view next = name;
  bool has_passed_root = false;
  for (std::size_t depth = 0; depth == 0 || (!next.empty() && depth < kMaxAccountsInLine); ++depth) {
    Account* found = find(next);
    has_passed_root = has_passed_root || next == kRootAccount;
    next = next_in_line(found, has_passed_root);
    if (found == nullptr || found->book->grants().empty()) {
      continue;
    }
    Account& holder = *found;
    const Balance& its = balance(holder, unit, now, counts_queued);
    if (holder.book->has_funds()) {
      // Rules see the nearest account with a grant.
      if (!funds) {
        funds = {its.granted, its.used, its.balance()};
      }
      const auto kind = depth == 0 ? Funds::HolderKind::own_account : Funds::HolderKind::account_above;
      allow_only(partition ? its.available_in({*partition, cluster}) : its.available(), kind, "account ", holder.name);
    }
    if (const auto share = depth == 0 ? its.shares.find(user) : its.shares.end(); share != its.shares.end()) {
      funds =
          funds.value_or(Funds{share->second.granted, share->second.used, share->second.granted - share->second.used});
      allow_only(share->second.available(), Funds::HolderKind::share, user, "'s share of ", holder.name);
    }
  }
  return funds || !is_short_without_grant ? funds : Funds{.holder = describe_account(name)};
}

std::vector<Pot> Budgets::pots_of(std::string_view name, std::string_view user, std::string_view partition,
                                  std::string_view unit, Instant now) {
  std::vector<Pot> pots;
  const Line line = line_of(name);
  for (const Account* holder : line) {
    if (holder->book->has_funds()) {
      pots.push_back({holder->name, "", std::string(contains(holder->book->partitions(), partition) ? partition : ""),
                      std::string(unit)});
    }
  }
  if (!line.front()->book->grants().empty() && balance(*line.front(), unit, now, false).shares.contains(user)) {
    pots.push_back({std::string(name), std::string(user), "", std::string(unit)});
  }
  return pots;
}

void Budgets::add_held(const Account& account, PotAmounts& held) {
  const Book& book = *account.book;
  for (const Account::Kind kind : {Account::charged, Account::running}) {
    for (const auto& [key, amounts] : account.amounts_.at(kind)) {
      if (book.has_funds()) {
        held[{account.name, "", contains(book.partitions(), key.partition) ? key.partition : "", key.unit}] +=
            amounts.total.value();
      }
      if (!key.user.empty() && std::ranges::count(book.grants(), key.user, &Grant::user) > 0) {
        held[{account.name, key.user, "", key.unit}] += amounts.total.value();
      }
    }
  }
}

Fraction Budgets::allowed_of(const Pot& pot, Instant now) {
  Account& holder = account(pot.account);
  const auto& all = holder.book->allowances;
  const auto own =
      std::ranges::find_if(all, [&](const Allowance& it) { return it.cluster == cluster && it.pot == pot; });
  PotAmounts held;
  add_held(holder, held);
  return std::min((own != all.end() ? own->allowed : 0) - held[pot],
                  balance_with(holder, pot.unit, now, Account::Besides::others_allowances).available_of(pot, cluster));
}

PotAmounts Budgets::held_here() const {
  PotAmounts held;
  for (const auto& [name, account] : accounts_) {
    add_held(account, held);
  }
  return held;
}

}  // namespace tollgate
