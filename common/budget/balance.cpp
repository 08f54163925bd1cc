#include "budget/balance.h"

#include <algorithm>
#include <tuple>

#include "core/work.h"

namespace tollgate {
namespace {

/// By start and venue, so that in each stretch of time the runs with no grant of their own are paid first.
using Charges = std::map<std::pair<Instant, Venue>, Sum>;

void add_charges(const Use& use, std::string_view unit, Instant at, Charges& charges) {
  spend(Work::sums, use.size());
  for (const auto& [key, amount] : use) {
    if (key.unit == unit && key.start <= at) {
      charges[{key.start, {key.partition, key.cluster}}].add(amount);
    }
  }
}

/// An amendment may have moved the period that it was taken from, so the nearest one gives it.
void take_transfer(const Grant& transfer, std::vector<GrantPeriod>& periods) {
  GrantPeriod* giver = nullptr;
  for (GrantPeriod& period : periods) {
    if (period.grant->number == transfer.refers && (giver == nullptr || period.from <= transfer.from)) {
      giver = &period;
    }
  }
  if (giver != nullptr) {
    giver->amount += transfer.amount;
  }
}

/// Those that have begun by `at`, in the order of their starts.
std::vector<GrantPeriod> periods_of(const Book& book, std::string_view unit, Instant at, Instant& changes_at) {
  std::vector<GrantPeriod> periods;
  for (const Grant& grant : book.grants()) {
    Instant from = grant.from;
    if (grant.unit == unit) {
      for (std::int64_t next = 1; from <= at && from < grant.to; ++next) {
        const Instant to = grant.period_start(next);
        if (grant.user.empty() && grant.refers == 0) {
          periods.push_back({&grant, from, to, grant.amount});
        }
        from = to;
      }
    }
    if (from > at) {
      changes_at = std::min(changes_at, from);
    }
  }
  for (const Grant& transfer : book.grants()) {
    if (transfer.refers != 0 && transfer.made <= at && transfer.from <= at) {
      take_transfer(transfer, periods);
    }
  }
  std::ranges::stable_sort(periods, {}, &GrantPeriod::from);
  return periods;
}

/// Walks through time, with the periods that are valid at each charge.
class Payments {
 public:
  Payments(const std::vector<GrantPeriod>& periods, const Charges& charges, Instant at, bool passes_debts)
      : passes_debts_(passes_debts) {
    auto next = periods.begin();
    const auto advance_to = [&](Instant time) {
      for (; next != periods.end() && next->from <= time; ++next) {
        end_by(next->from);
        begin(*next);
      }
      end_by(time);
    };
    for (const auto& [key, amount] : charges) {
      advance_to(key.first);
      pay(key.second, amount.value());
    }
    advance_to(at);
  }

  std::vector<GrantPeriod> valid;
  std::vector<GrantPeriod> ended;
  /// Since a period last began or ended.
  Fraction unpaid;

  [[nodiscard]] Fraction used() const {
    Fraction total = valid.empty() ? unpaid : 0;
    std::ranges::for_each(valid, [&](const GrantPeriod& period) { total += period.paid; });
    return total;
  }
  [[nodiscard]] Fraction granted() const {
    Fraction total;
    std::ranges::for_each(valid, [&](const GrantPeriod& period) { total += period.amount + period.carried; });
    return total;
  }

 private:
  /// What a grant has paid for one venue beyond its funds.
  struct Debt {
    const Grant* grant;
    Venue venue;
    Fraction amount;
  };

  /// It comes before each payment and each new period, so it counts their work.
  void end_by(Instant time) {
    while (!valid.empty()) {
      spend(Work::payment, valid.size());
      const Instant end = std::ranges::min_element(valid, {}, &GrantPeriod::to)->to;
      if (end > time) {
        return;
      }
      end_at(end);
    }
  }

  void end_at(Instant end) {
    for (GrantPeriod& period : valid) {
      if (period.to == end && passes_debts_ && period.left() < 0) {
        pass_debts(period);
      }
    }
    for (GrantPeriod& period : valid) {
      if (period.to == end) {
        period.lapsed = period.left();
        ended.push_back(period);
      }
    }
    std::erase_if(valid, [&](const GrantPeriod& period) { return period.to == end; });
    unpaid = 0;
  }

  /// Its latest come first, since a credit may have paid a part off. What no run has caused has no venue.
  void pass_debts(GrantPeriod& debtor) {
    spend(Work::items, debts_.size());
    Fraction owed = -debtor.left();
    for (std::size_t index = debts_.size(); index-- > 0 && owed > 0;) {
      if (const Debt debt = debts_[index]; debt.grant == debtor.grant) {
        const Fraction part = std::min(owed, debt.amount);
        const Fraction passed = pass(debtor, debt.venue, part);
        debts_[index].amount += -passed;
        owed += -part;
      }
    }
    if (owed > 0) {
      pass(debtor, {}, owed);
    }
  }

  /// Gives what others have taken over.
  Fraction pass(GrantPeriod& debtor, const Venue& venue, const Fraction& amount) {
    spend(Work::payment, valid.size());
    const Fraction passed = amount - share_out(venue, amount, debtor.to);
    debtor.paid += -passed;
    return passed;
  }

  void begin(GrantPeriod period) {
    if (period.from != period.grant->from) {
      GrantPeriod& before = *std::ranges::find(ended.rbegin(), ended.rend(), period.grant, &GrantPeriod::grant);
      const auto& most = period.grant->carry_over;
      period.carried = most ? std::clamp<Fraction>(before.amount - before.paid, 0, *most) : before.left();
      before.lapsed += -period.carried;
    }
    const auto order = [](const GrantPeriod& it) { return std::tuple(it.grant->rank, it.to, it.grant->number); };
    valid.insert(std::ranges::upper_bound(valid, order(period), {}, order), period);
    unpaid = 0;
  }

  void pay(const Venue& venue, const Fraction& amount) { unpaid += share_out(venue, amount, Instant::min()); }

  /// Gives what no period pays. One that ends by `no_debts_until` pays only what it has left.
  Fraction share_out(const Venue& venue, Fraction amount, Instant no_debts_until) {
    GrantPeriod* last = nullptr;
    for (const bool overdraws : {false, true}) {
      for (GrantPeriod& period : valid) {
        if (!period.grant->pays_for(venue) || (overdraws && period.to <= no_debts_until)) {
          continue;
        }
        const Fraction room = period.left() + (overdraws ? period.grant->overdraft : 0);
        // A credit goes to the first.
        const Fraction part = std::min(amount, std::max<Fraction>(room, 0));
        charge(period, venue, part, overdraws);
        amount += -part;
        if (overdraws) {
          last = &period;
        }
      }
    }
    if (last == nullptr) {
      return amount;
    }
    charge(*last, venue, amount, true);
    return 0;
  }

  void charge(GrantPeriod& period, const Venue& venue, const Fraction& amount, bool is_debt) {
    period.paid += amount;
    if (is_debt && amount > 0) {
      debts_.push_back({period.grant, venue, amount});
    }
  }

  bool passes_debts_;
  std::vector<Debt> debts_;
};

Fraction use_by(const Use& use, std::string_view user, std::string_view unit, Instant from, Instant at) {
  spend(Work::items, use.size());
  Sum total;
  for (const auto& [key, amount] : use) {
    if (key.user == user && key.unit == unit && key.start >= from && key.start <= at) {
      total.add(amount);
    }
  }
  return total.value();
}

}  // namespace

Fraction Balance::available_in(const Venue& venue) const {
  Fraction total = valid.empty() ? std::min<Fraction>(available(), 0) : 0;
  for (const GrantPeriod& period : valid) {
    total += period.grant->pays_for(venue) ? period.left() + period.grant->overdraft - period.held : 0;
  }
  return total;
}

Fraction Balance::available_of(const Pot& pot, std::string_view cluster) const {
  if (pot.user.empty()) {
    return available_in({pot.partition, cluster});
  }
  const auto share = shares.find(pot.user);
  return share != shares.end() ? share->second.available() : 0;
}

Balance balance_of(const Book& book, std::string_view unit, Instant at, const Use& charges, const Use& holds) {
  Balance result;
  const std::vector<GrantPeriod> periods = periods_of(book, unit, at, result.changes_at);
  Charges all;
  add_charges(book.use, unit, at, all);
  add_charges(charges, unit, at, all);
  Payments paid(periods, all, at, book.passes_debts);
  result.granted = paid.granted();
  result.used = paid.used();
  if (!holds.empty()) {
    // A hold is paid as its run will be, so it may lie on a period that has ended since.
    add_charges(holds, unit, at, all);
    const Payments with_holds(periods, all, at, book.passes_debts);
    result.held = result.balance() - (with_holds.granted() - with_holds.used());
    for (std::size_t index = 0; index < paid.valid.size(); ++index) {
      paid.valid[index].held = paid.valid[index].left() - with_holds.valid[index].left();
    }
  }
  result.valid = std::move(paid.valid);
  result.ended = std::move(paid.ended);
  result.since = !result.valid.empty()   ? std::ranges::min(result.valid, {}, &GrantPeriod::from).from
                 : !result.ended.empty() ? std::ranges::max(result.ended, {}, &GrantPeriod::to).to
                                         : Instant();
  std::ranges::for_each(result.valid, [&](const GrantPeriod& period) { result.overdraft += period.grant->overdraft; });

  // Of a user's shares, the latest entry stands.
  for (const Grant& share : book.grants()) {
    if (!share.user.empty() && share.unit == unit && share.from <= at && at < share.to) {
      const Instant from = share.is_percentage ? result.since : share.from;
      result.shares[share.user] = {
          share.is_percentage ? result.granted * share.amount / 100 : share.amount,
          use_by(book.use, share.user, unit, from, at) + use_by(charges, share.user, unit, from, at),
          use_by(holds, share.user, unit, from, at), from};
    }
  }
  return result;
}

}  // namespace tollgate
