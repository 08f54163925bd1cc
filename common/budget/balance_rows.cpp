#include "budget/balance_rows.h"

#include <algorithm>

#include "core/work.h"

namespace tollgate {
namespace {

constexpr std::size_t kMostMembersShown = 500;

/// When the balance is gone at the recent pace; never, if that is after its grants have ended or over ten years away.
Instant runs_out(const Book& book, const std::string& unit, const Balance& balance, Instant now) {
  const auto recent = book.recent.find(unit);
  const auto near = [](const Fraction& amount) { return amount.rounded_to(); };
  if (recent == book.recent.end() || near(recent->second) <= 0 || balance.valid.empty() || balance.balance() <= 0) {
    return Instant::max();
  }
  const std::chrono::seconds span = std::max<std::chrono::seconds>(now - book.recent_from, std::chrono::days(1));
  const Fraction seconds = near(balance.balance()) / near(recent->second) * span.count();
  const Instant last =
      std::min(std::ranges::max(balance.valid, {}, &GrantPeriod::to).to, now + std::chrono::days(3650));
  return seconds < (last - now).count() ? now + std::chrono::seconds(seconds.to_integer()) : Instant::max();
}

std::vector<BalanceRow::ValidGrant> valid_grants(const Balance& balance, const TimeZone& zone) {
  std::vector<BalanceRow::ValidGrant> list;
  for (const GrantPeriod& period : balance.valid) {
    list.push_back({.number = period.grant->number,
                    .from = {period.from, zone},
                    .to = {period.to, zone},
                    .granted = period.amount + period.carried,
                    .left = period.left(),
                    .held = period.held,
                    .overdraft = period.grant->overdraft,
                    .partition = join(period.grant->partitions, ","),
                    .rank = period.grant->rank,
                    .cluster = period.grant->cluster});
  }
  return list;
}

std::vector<BalanceRow::UpcomingGrant> upcoming_grants(const Book& book, const std::string& unit,
                                                       const BalanceView& view) {
  std::vector<BalanceRow::UpcomingGrant> list;
  for (const Grant& grant : book.grants()) {
    if (grant.unit == unit && grant.user.empty() && grant.from > view.now) {
      list.push_back({grant.number, {grant.from, view.zone}, {grant.to, view.zone}, grant.amount});
    }
  }
  return list;
}

std::vector<BalanceRow::Member> members_of(const Book& book, const Use& besides, const std::string& unit,
                                           const Balance& balance, const TimeZone& zone) {
  std::map<std::string, Sum> totals;
  for (const Use* use : {&book.use, &besides}) {
    for (const auto& [key, amount] : *use) {
      if (key.unit == unit && key.start >= balance.since && !key.user.empty()) {
        totals[key.user].add(amount);
      }
    }
  }
  std::ranges::for_each(balance.shares, [&](const auto& share) { totals[share.first]; });
  std::vector<BalanceRow::Member> list;
  for (auto member = totals.begin(); member != totals.end() && list.size() < kMostMembersShown; ++member) {
    if (const auto found = balance.shares.find(member->first); found != balance.shares.end()) {
      const Share& share = found->second;
      list.push_back({member->first, member->second.value(), share.granted, share.used, {share.from, zone}});
    } else {
      list.push_back({member->first, member->second.value(), std::nullopt});
    }
  }
  return list;
}

/// What the others do not hold is held here.
std::map<std::string, Fraction> held_by_cluster(const Book& book, const std::string& unit, Fraction held,
                                                const std::string& local) {
  std::map<std::string, Fraction> by_cluster;
  for (const Allowance& it : book.allowances) {
    if (it.cluster != local && it.pot.unit == unit && it.pot.user.empty() && it.held != 0) {
      by_cluster[it.cluster] += it.held;
      held += -it.held;
    }
  }
  if (!book.allowances.empty() && !local.empty() && held > 0) {
    by_cluster[local] = held;
  }
  return by_cluster;
}

}  // namespace

void add_balance_rows(Budgets& budgets, const std::string& account, const BalanceView& view,
                      std::vector<BalanceRow>& rows) {
  const Budgets::Line line = budgets.line_of(account);
  Names units = Budgets::units_of(*line.front());
  for (const Budgets::Account* above : line) {
    std::ranges::for_each(above->book->grants(), [&](const Grant& grant) { add_once(units, grant.unit); });
  }
  for (const std::string& unit : units) {
    const auto funds = budgets.funds(account, view.user, std::nullopt, unit, view.now, view.counts_queued);
    const Balance& balance = Budgets::balance(*line.front(), unit, view.now, view.counts_queued);
    const Book& book = *line.front()->book;
    BalanceRow row{.account = account,
                   .unit = unit,
                   .granted = balance.granted,
                   .used = balance.used,
                   .held = balance.held,
                   .available = balance.available(),
                   .has_grants = book.has_funds(),
                   .runs_out = {runs_out(book, unit, balance, view.now), view.zone},
                   .grants = valid_grants(balance, view.zone),
                   .upcoming = upcoming_grants(book, unit, view)};
    row.held_on = held_by_cluster(book, unit, balance.held, budgets.cluster);
    if (funds) {
      row.limit = BalanceRow::Limit{funds->available, funds->holder, funds->holder_kind};
    }
    if (view.members != nullptr) {
      row.members =
          members_of(*view.members, Budgets::charges_besides(*line.front(), view.now), unit, balance, view.zone);
    }
    spend(Work::balance_row, row.grants.size() + row.upcoming.size() + (row.members ? row.members->size() : 0));
    rows.push_back(std::move(row));
  }
}

}  // namespace tollgate
