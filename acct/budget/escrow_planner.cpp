#include "acct/budget/escrow_planner.h"

#include <algorithm>

#include "budget/balance.h"

namespace tollgate::acct {
namespace {

Fraction amount_in(const PotAmounts& amounts, const Pot& pot) {
  const auto found = amounts.find(pot);
  return found != amounts.end() ? found->second : 0;
}

/// So that a part of a part has a small denominator.
Fraction in_thousandths(const Fraction& amount) { return std::max<Fraction>((amount * 1000).floor() / 1000, 0); }

class AllowancePlanner {
 public:
  explicit AllowancePlanner(const EscrowFacts& facts) : facts_(facts), targets_(facts.claims.held) {}

  void meet(const Want& want) {
    const auto must_yield = [&](const auto& it) { return need_of_others(it.first.account) == Need::urgent; };
    if (!want.is_urgent && std::ranges::any_of(want.amounts, must_yield)) {
      return;
    }
    PotAmounts without_it;
    bool fits = true;
    for (const auto& [pot, amount] : want.amounts) {
      without_it[pot] = amount_in(targets_, pot);
      fits = fits && raise_target(pot, amount);
    }
    if (fits) {
      return;
    }
    // It needs all of its pots at once, or the others would take one back while they give up the next.
    for (const auto& [pot, target] : without_it) {
      targets_[pot] = target;
      needs_[pot] = std::max(needs_[pot], want.is_urgent ? Need::urgent : Need::queued);
    }
  }

  void add_spares(const std::string& account) {
    const auto own_need = needs_.lower_bound({account});
    if (need_of_others(account) != Need::none || (own_need != needs_.end() && own_need->first.account == account)) {
      return;
    }
    try {
      add_even_parts(account);
    } catch (const ArithmeticError&) {
      return;  // one account's odd sums must not hold up the others' allowances
    }
  }

  /// What was offered stays in the ledger until the controller has answered the lower offer.
  void conclude(const std::string& account, AllowancePlan& plan) {
    std::map<Pot, AllowanceRow> rows;
    for (const auto& [key, row] : facts_.table.of(account)) {
      if (key.second == facts_.cluster) {
        rows[key.first] = row;
      }
    }
    for (auto it = targets_.lower_bound({account}); it != targets_.end() && it->first.account == account; ++it) {
      rows.try_emplace(it->first);
    }
    for (const auto& [pot, old] : rows) {
      const Fraction target = amount_in(targets_, pot);
      const Fraction offered = amount_in(facts_.offers, pot);
      const AllowanceRow row{std::max(target, offered), amount_in(facts_.claims.held, pot),
                             needs_.contains(pot) ? needs_.at(pot) : Need::none};
      if (row != old) {
        plan.rows[pot] = row;
      }
      if (target != offered) {
        plan.offers[pot] = target;
      }
    }
  }

 private:
  /// False if there is no room, or if the sums are too large to tell.
  bool raise_target(const Pot& pot, const Fraction& amount) {
    try {
      const bool fits = room_in(pot, &AllowanceRow::allowed) >= amount;
      targets_[pot] += amount;
      return fits;
    } catch (const ArithmeticError&) {
      return false;
    }
  }

  void add_even_parts(const std::string& account) {
    const std::int64_t kinds_of_partition = std::ssize(facts_.book_of(account).partitions()) + 1;
    std::vector<std::pair<Pot, Fraction>> free;
    for (const Pot& pot : pots_of(account)) {
      free.emplace_back(pot, room_in(pot, &AllowanceRow::held) / (pot.user.empty() ? kinds_of_partition : 1));
    }
    for (const auto& [pot, amount] : free) {
      const Fraction room = room_in(pot, &AllowanceRow::allowed);
      const Fraction even_part = amount / (facts_.clusters + 1);
      const Fraction spare = amount_in(facts_.offers, pot) - amount_in(targets_, pot);
      // It stays while it is near enough, so that not every charge changes it.
      const bool stays = spare >= 0 && spare * 2 >= even_part && spare <= std::min(amount / facts_.clusters, room);
      targets_[pot] += stays ? spare : in_thousandths(std::min(even_part, room));
    }
  }

  Need need_of_others(const std::string& account) {
    Need need = Need::none;
    for (const auto& [key, row] : facts_.table.of(account)) {
      need = std::max(need, key.second != facts_.cluster ? row.need : Need::none);
    }
    return need;
  }

  [[nodiscard]] std::set<Pot> pots_of(const std::string& account) const {
    const Book& book = facts_.book_of(account);
    std::set<Pot> pots;
    for (const Grant& grant : book.grants()) {
      if (grant.to <= facts_.now) {
        continue;
      }
      pots.insert({account, grant.user, "", grant.unit});
      for (const std::string& partition : grant.user.empty() ? book.partitions() : Names()) {
        pots.insert({account, "", partition, grant.unit});
      }
    }
    return pots;
  }

  /// What is left after the targets so far, and that `amount` of each other cluster.
  Fraction room_in(const Pot& pot, Fraction AllowanceRow::* amount) {
    const Book& book = facts_.book_of(pot.account);
    Use holds;
    for (const auto& [key, row] : facts_.table.of(pot.account)) {
      if (key.second != facts_.cluster) {
        book.add_hold(key.first, key.second, row.*amount, facts_.now, holds);
      }
    }
    for (auto it = targets_.lower_bound({pot.account}); it != targets_.end() && it->first.account == pot.account;
         ++it) {
      book.add_hold(it->first, facts_.cluster, it->second, facts_.now, holds);
    }
    return balance_of(book, pot.unit, facts_.now, {}, holds).available_of(pot, facts_.cluster);
  }

  const EscrowFacts& facts_;
  PotAmounts targets_;
  std::map<Pot, Need> needs_;
};

}  // namespace

AllowancePlan plan_allowances(const EscrowFacts& facts, std::set<std::string> accounts) {
  AllowancePlan plan;
  if (accounts.empty()) {
    return plan;
  }
  AllowancePlanner planner(facts);
  for (const Want& want : facts.claims.wants) {
    std::ranges::for_each(want.amounts, [&](const auto& it) { accounts.insert(it.first.account); });
    if (facts.all_share) {
      planner.meet(want);
    }
  }
  for (const std::string& account : accounts) {
    if (facts.all_share) {
      planner.add_spares(account);
    }
    planner.conclude(account, plan);
  }
  return plan;
}

}  // namespace tollgate::acct
