#include "acct/ledger/closing.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/result.h"

namespace tollgate::acct {

std::vector<ClosedPeriod> close_month(Ledger& ledger, cctz::civil_month month, Instant now, const std::string& author,
                                      bool dry_run) {
  const TimeZone zone = ledger.zone();
  const std::vector<Period> earlier = ledger.periods();
  const Period last{month_name(month),
                    month_start(month + 1, zone),
                    ledger.last_number(),
                    ledger.database().last_id("grants"),
                    now,
                    author,
                    ledger.tree().last_record()};
  if (!earlier.empty() && earlier.back().name >= last.name) {
    return {};
  }
  if (last.ends > now) {
    throw bad_input(
        fmt::format("{} has not ended; it can be closed from {}", last.name, format_instant(last.ends, zone)));
  }

  // Newest first. With no earlier period, it reaches back as far as the entries do.
  std::vector<ClosedPeriod> closed{{last}};
  const auto add_month_before = [&] {
    Period period = last;
    period.name = month_name(month - std::ssize(closed));
    period.ends = month_start(month - std::ssize(closed) + 1, zone);
    closed.push_back({period});
  };
  if (!earlier.empty()) {
    while (month_name(month - std::ssize(closed)) > earlier.back().name) {
      add_month_before();
    }
  }
  Instant begins = month_start(month, zone);
  const Selection selection{
      .through = last, .after = earlier.empty() ? std::nullopt : std::optional(earlier.back()), .is_billed_here = true};
  ledger.scan(R"(numerator, denominator, unit, "end")", selection, [&](const SqlStatement& row) {
    const Instant end = row.instant(3);
    // A job that never started may have no time at all.
    if (earlier.empty() && end != Instant()) {
      while (end < begins) {
        add_month_before();
        begins = month_start(month - std::ssize(closed) + 1, zone);
      }
    }
    ClosedPeriod& its =
        *std::prev(std::ranges::partition_point(closed, [&](const ClosedPeriod& it) { return end < it.period.ends; }));
    ++its.entries;
    if (row.is_null(2)) {
      ++its.unpriced;
      return;
    }
    auto total = its.totals.find(row.text(2));
    add_amount(row, 0, (total != its.totals.end() ? total : its.totals.emplace(row.text(2), Sum()).first)->second);
  });
  std::ranges::reverse(closed);
  for (const ClosedPeriod& each : closed) {
    std::ranges::for_each(each.totals, [&](const auto& total) { require_in_range(ledger, total.second); });
  }
  if (dry_run) {
    return closed;
  }

  // Entries that have come meanwhile are past `last_entry`, so no lock was needed until now.
  Transaction transaction(ledger.database());
  if (ledger.periods().size() != earlier.size()) {
    throw Failure("another program has just closed a month; run this again");
  }
  SqlStatement insert = ledger.database().prepare("INSERT INTO periods VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (const ClosedPeriod& each : closed) {
    insert
        .with(each.period.name, each.period.ends, last.last_entry, last.last_grant, now, author, last.last_account,
              static_cast<std::int64_t>(last.rules))
        .run();
  }
  ledger.database()
      .prepare("INSERT INTO settings VALUES ('rooted_from', ?) ON CONFLICT DO NOTHING")
      .with(closed.front().period.name)
      .run();
  transaction.commit();
  return closed;
}

}  // namespace tollgate::acct
