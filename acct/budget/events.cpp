#include "acct/budget/events.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/budget/grant_fields.h"

namespace tollgate::acct {

nlohmann::ordered_json grant_json(const GrantEntry& entry) {
  using Json = nlohmann::ordered_json;
  const Grant& grant = entry.grant;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"number", grant.number},
          {"entry", kGrantKinds.at(static_cast<std::size_t>(grant.kind))},
          {"account", grant.account},
          {"user", or_null(grant.user)},
          {"granted", grant.amount.exact() + (grant.is_percentage ? "%" : "")},
          {"unit", grant.unit},
          {"from", format_instant(grant.from, grant.zone)},
          {"to", or_null(grant.to == Instant::max() ? "" : format_instant(grant.to, grant.zone))},
          {"every", or_null(std::string(period_word(grant.months)))},
          {"carry_over", grant.carry_over ? grant.carry_over->exact() : "all"},
          {"overdraft", grant.overdraft.exact()},
          {"partition", or_null(join(grant.partitions, ","))},
          {"cluster", or_null(grant.cluster)},
          {"rank", grant.rank},
          {"refers", grant.refers == 0 ? Json() : Json(grant.refers)},
          {"key", or_null(entry.key)},
          {"reason", entry.reason},
          {"author", entry.author},
          {"recorded", format_instant(entry.recorded, grant.zone)}};
}

Event grant_event(const GrantEntry& entry) {
  nlohmann::ordered_json data = grant_json(entry);
  data.erase("recorded");  // every event has its own
  return {fmt::format("grant:{}", entry.grant.number), "grant", entry.grant.account, entry.recorded, std::move(data)};
}

void add_balance_events(const std::string& account, const std::string& unit, const Balance& balance, Instant now,
                        std::vector<Event>& events) {
  for (const GrantPeriod& period : balance.ended) {
    if (period.lapsed > 0) {
      events.push_back({fmt::format("lapse:{}:{}", period.grant->number, period.to.time_since_epoch().count()),
                        "lapse",
                        account,
                        period.to,
                        {{"number", period.grant->number}, {"lapsed", period.lapsed.exact()}, {"unit", unit}}});
    }
  }
  // A new period, a further grant or an amendment makes a threshold one that can be passed again.
  const auto newest = std::ranges::max_element(
      balance.valid, {}, [](const GrantPeriod& it) { return std::pair(it.from, it.grant->number); });
  std::int64_t amendment = 0;
  for (const GrantPeriod& period : balance.valid) {
    amendment = std::max(amendment, period.grant->amended_by);
  }
  for (const std::int64_t percent : {80, 100}) {
    if (balance.granted > 0 && balance.used * 100 >= balance.granted * percent) {
      events.push_back(
          {fmt::format("threshold:{}:{}:{}{}", newest->grant->number, newest->from.time_since_epoch().count(), percent,
                       amendment == 0 ? "" : fmt::format(":{}", amendment)),
           "threshold",
           account,
           now,
           {{"percent", percent},
            {"granted", balance.granted.exact()},
            {"used", balance.used.exact()},
            {"unit", unit}}});
    }
  }
}

void enter_events(Ledger& ledger, std::vector<Event> events) {
  Database& database = ledger.database();
  if (const Transaction reading(database, Transaction::Kind::read); !events.empty()) {
    SqlStatement known = database.prepare("SELECT count(*) FROM events WHERE key = ?");
    std::erase_if(events, [&](const Event& event) { return known.with(event.key).scalar() > 0; });
  }
  if (events.empty()) {
    return;
  }
  Transaction transaction(database);
  SqlStatement insert = database.prepare(
      "INSERT INTO events VALUES ((SELECT coalesce(max(id), 0) + 1 FROM events), ?, ?, ?, ?, ?) ON CONFLICT DO "
      "NOTHING");
  for (const auto& [key, kind, account, at, data] : events) {
    insert.with(key, kind, account, at, data.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace))
        .run();
  }
  transaction.commit();
}

}  // namespace tollgate::acct
