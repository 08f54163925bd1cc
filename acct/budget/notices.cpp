#include "acct/budget/notices.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/result.h"

namespace tollgate::acct {
namespace {

/// The kind of a notice that is only kept so that it is not sent later.
constexpr const char* kLongPast = "long past";

std::string setting_of(const std::string& receiver) { return "notices_from:" + receiver; }

/// Use is counted anew whenever a period ends.
Instant use_counts_from(const Balance& balance) {
  Instant from = balance.since;
  for (const GrantPeriod& period : balance.ended) {
    from = std::max(from, period.to);
  }
  return from;
}

}  // namespace

NoticeFinder::NoticeFinder(Ledger& ledger, const std::vector<NoticeTerms>& terms, Instant now)
    : ledger_(&ledger),
      terms_(&terms),
      now_(now),
      earlier_(ledger.database().prepare("SELECT key FROM events WHERE key > ? AND key < ?")) {
  for (const NoticeTerms& it : terms) {
    if (ledger.database().setting(setting_of(it.receiver)).empty()) {
      new_ones_.push_back(it.receiver);
    }
  }
}

bool NoticeFinder::was_told(const std::string& prefix, const Fraction& percent, const Balance& balance) {
  const Instant from = use_counts_from(balance);
  Fraction older_use;
  for (const GrantPeriod& period : balance.valid) {
    older_use += period.from < from ? period.paid : 0;
  }
  const std::string beyond = prefix + '~';
  bool was = false;
  for (earlier_.with(prefix, beyond); earlier_.step();) {
    const Names then = split(earlier_.text(0).substr(prefix.size()), ':');
    const Instant counted_from{std::chrono::seconds(parse_integer(then.at(0)).value_or(0))};
    const Fraction granted = or_throw(parse_fraction(then.at(1)));
    const bool is_same_use =
        counted_from == from || (counted_from >= balance.since && older_use * 100 >= granted * percent);
    was = was || (is_same_use && granted >= balance.granted);
  }
  return was;
}

Instant NoticeFinder::add(const std::string& account, const Book& book, const std::string& unit, const Balance& balance,
                          std::vector<Event>& events) {
  Instant next = Instant::max();
  for (const auto& [receiver, at, before_end] : *terms_) {
    const std::string kind = notice_kind(receiver);
    const auto has_passed = [&](const Fraction& used, const Fraction& percent) {
      return balance.granted > 0 && used * 100 >= balance.granted * percent;
    };
    for (const Fraction& percent : at) {
      const std::string prefix = fmt::format("{}:{}:{}:{}:", kind, account, unit, percent.exact());
      if (!has_passed(balance.used, percent) || was_told(prefix, percent, balance)) {
        continue;
      }
      const auto recent = book.recent.find(unit);
      const bool is_long_past = contains(new_ones_, receiver) &&
                                has_passed(balance.used - (recent != book.recent.end() ? recent->second : 0), percent);
      events.push_back(
          {fmt::format("{}{}:{}", prefix, use_counts_from(balance).time_since_epoch().count(), balance.granted.exact()),
           is_long_past ? kLongPast : kind,
           account,
           now_,
           {{"percent", percent.exact()},
            {"granted", balance.granted.exact()},
            {"used", balance.used.exact()},
            {"unit", unit}}});
    }
    for (const GrantPeriod& period : balance.valid) {
      const Grant& grant = *period.grant;
      if (grant.to == Instant::max() || before_end.count() == 0) {
        continue;
      }
      if (now_ < grant.to - before_end) {
        next = std::min(next, grant.to - before_end);
      } else if (period.left() > 0 && balance.balance() > 0) {
        events.push_back({fmt::format("{}:end:{}:{}", kind, grant.number, grant.to.time_since_epoch().count()),
                          kind,
                          account,
                          now_,
                          {{"number", grant.number},
                           {"left", std::min(period.left(), balance.balance()).exact()},
                           {"ends", cctz::format("%Y-%m-%d %H:%M", grant.to, grant.zone)},
                           {"zone", grant.zone.name()},
                           {"unit", unit}}});
      }
    }
  }
  return next;
}

void NoticeFinder::finish() {
  for (const std::string& receiver : new_ones_) {
    ledger_->database().set(setting_of(receiver), format_instant(now_));
  }
}

}  // namespace tollgate::acct
