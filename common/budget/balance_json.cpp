#include "budget/balance_json.h"

#include <algorithm>

#include "core/work.h"

namespace tollgate {
namespace {

using RowJson = nlohmann::ordered_json;

constexpr std::size_t kMostMembersShown = 500;

RowJson time_json(Instant instant, const TimeZone& zone) {
  return instant == Instant::max() ? RowJson() : RowJson(format_instant(instant, zone));
}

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

RowJson grants_json(const Balance& balance, const TimeZone& zone) {
  RowJson list = RowJson::array();
  for (const GrantPeriod& period : balance.valid) {
    list.push_back({{"number", period.grant->number},
                    {"from", time_json(period.from, zone)},
                    {"to", time_json(period.to, zone)},
                    {"granted", (period.amount + period.carried).exact()},
                    {"left", period.left().exact()},
                    {"held", period.held.exact()},
                    {"overdraft", period.grant->overdraft.exact()},
                    {"partition", period.grant->partition.empty() ? RowJson() : RowJson(period.grant->partition)},
                    {"rank", period.grant->rank}});
  }
  return list;
}

RowJson upcoming_json(const Book& book, const std::string& unit, const BalanceView& view) {
  RowJson list = RowJson::array();
  for (const Grant& grant : book.grants()) {
    if (grant.unit == unit && grant.user.empty() && grant.from > view.now) {
      list.push_back({{"number", grant.number},
                      {"from", time_json(grant.from, view.zone)},
                      {"to", time_json(grant.to, view.zone)},
                      {"granted", grant.amount.exact()}});
    }
  }
  return list;
}

RowJson members_json(const Book& book, const Use& besides, const std::string& unit, const Balance& balance) {
  std::map<std::string, Sum> totals;
  for (const Use* use : {&book.use, &besides}) {
    for (const auto& [key, amount] : *use) {
      if (key.unit == unit && key.start >= balance.since && !key.user.empty()) {
        totals[key.user].add(amount);
      }
    }
  }
  std::ranges::for_each(balance.shares, [&](const auto& share) { totals[share.first]; });
  RowJson list = RowJson::array();
  for (auto member = totals.begin(); member != totals.end() && list.size() < kMostMembersShown; ++member) {
    const auto share = balance.shares.find(member->first);
    list.push_back({{"user", member->first},
                    {"used", member->second.value().exact()},
                    {"share", share == balance.shares.end() ? RowJson() : RowJson(share->second.granted.exact())}});
  }
  return list;
}

}  // namespace

void add_balance_rows(Budgets& budgets, const std::string& account, const BalanceView& view, RowJson& rows) {
  const Budgets::Line line = budgets.line_of(account);
  Names units = Budgets::units_of(*line.front());
  for (const Budgets::Account* above : line) {
    std::ranges::for_each(above->book->grants(), [&](const Grant& grant) { add_once(units, grant.unit); });
  }
  for (const std::string& unit : units) {
    const auto funds = budgets.funds(account, view.user, std::nullopt, unit, view.now, view.counts_queued);
    const Balance& balance = Budgets::balance(*line.front(), unit, view.now, view.counts_queued);
    const Book& book = *line.front()->book;
    RowJson row = {{"account", account},
                   {"unit", unit},
                   {"granted", balance.granted.exact()},
                   {"used", balance.used.exact()},
                   {"balance", balance.balance().exact()},
                   {"held", balance.held.exact()},
                   {"available", balance.available().exact()},
                   {"has_grants", book.has_funds()},
                   {"spendable", funds ? RowJson(funds->available.exact()) : RowJson()},
                   {"limited_by", funds ? RowJson(funds->holder) : RowJson()},
                   {"runs_out", time_json(runs_out(book, unit, balance, view.now), view.zone)},
                   {"grants", grants_json(balance, view.zone)},
                   {"upcoming", upcoming_json(book, unit, view)}};
    if (view.members != nullptr) {
      row["members"] = members_json(*view.members, Budgets::charges_besides(*line.front(), view.now), unit, balance);
    }
    const std::size_t members = row.contains("members") ? row["members"].size() : 0;
    spend(Work::balance_row, row["grants"].size() + row["upcoming"].size() + members);
    rows.push_back(std::move(row));
  }
}

RowJson charges_json(const std::vector<LatestCharge>& charges, const TimeZone& zone) {
  RowJson list = RowJson::array();
  for (const auto& [job, account, end, amount, unit] : charges) {
    list.push_back({{"job", job},
                    {"account", account},
                    {"end", format_instant(end, zone)},
                    {"exact", amount.exact()},
                    {"unit", unit}});
  }
  return list;
}

}  // namespace tollgate
