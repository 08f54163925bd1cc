#include "acct/budget/grants.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "budget/balance.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

GrantEntry read_grant(const SqlStatement& row) {
  const auto text = [&](int column) { return std::string(row.text(column)); };
  GrantEntry entry{.key = text(15), .reason = text(16), .author = text(17), .recorded = row.instant(18)};
  Grant& grant = entry.grant;
  grant.number = row.integer(0);
  grant.kind = static_cast<Grant::Kind>(std::ranges::find(kGrantKinds, row.text(1)) - kGrantKinds.begin());
  grant.account = text(2);
  grant.user = text(3);
  grant.unit = text(4);
  grant.is_percentage = row.text(5).ends_with('%');
  grant.amount = or_throw(parse_fraction(row.text(5).substr(0, row.text(5).find('%'))));
  grant.from = row.instant(6);
  grant.to = row.is_null(7) ? Instant::max() : row.instant(7);
  grant.months = row.integer(8);
  grant.zone = or_throw(load_time_zone(text(9)));
  grant.carry_over = row.text(10) == "all" ? std::nullopt : std::optional(or_throw(parse_fraction(row.text(10))));
  grant.overdraft = or_throw(parse_fraction(row.text(11)));
  grant.partition = text(12);
  grant.rank = row.integer(13);
  grant.refers = row.integer(14);
  return entry;
}

}  // namespace

std::vector<GrantEntry> read_grants(Ledger& ledger, std::int64_t last) {
  std::vector<GrantEntry> entries;
  SqlStatement rows = ledger.database().prepare("SELECT * FROM grants WHERE id <= ? ORDER BY id");
  for (rows.with(last); rows.step();) {
    entries.push_back(read_grant(rows));
  }
  return entries;
}

std::int64_t last_grant_number(Ledger& ledger) {
  return ledger.database().prepare("SELECT max(id) FROM grants").scalar();
}

std::vector<GrantEntry> append_grants(
    Ledger& ledger, bool dry_run, const std::function<std::vector<GrantEntry>(const std::vector<GrantEntry>&)>& make) {
  Transaction transaction(ledger.database(), dry_run ? Transaction::Kind::read : Transaction::Kind::write);
  std::vector<GrantEntry> added = make(read_grants(ledger));
  std::int64_t number = last_grant_number(ledger);
  SqlStatement insert =
      ledger.database().prepare("INSERT INTO grants VALUES (?,?,?,?,?, ?,?,?,?,?, ?,?,?,?,?, ?,?,?,?)");
  for (auto& [grant, key, reason, author, recorded] : added) {
    grant.number = ++number;
    recorded = current_instant();
    if (!dry_run) {
      insert
          .with(number, kGrantKinds.at(static_cast<std::size_t>(grant.kind)), grant.account, grant.user, grant.unit,
                grant.amount.exact() + (grant.is_percentage ? "%" : ""), grant.from,
                grant.to == Instant::max() ? std::nullopt : std::optional(grant.to), grant.months, grant.zone.name(),
                grant.carry_over ? grant.carry_over->exact() : "all", grant.overdraft.exact(), grant.partition,
                grant.rank, grant.refers == 0 ? std::nullopt : std::optional(grant.refers),
                key.empty() ? std::nullopt : std::optional(key), reason, author, recorded)
          .run();
    }
  }
  transaction.commit();
  return added;
}

GrantEntry undoing(const std::vector<GrantEntry>& so_far, std::int64_t number) {
  const auto found = std::ranges::find_if(so_far, [&](const GrantEntry& it) { return it.grant.number == number; });
  if (found == so_far.end() || found->grant.kind != Grant::Kind::grant) {
    throw bad_input(found == so_far.end()
                        ? fmt::format("there is no grant {}; `tollgate grant --list` shows them", number)
                        : fmt::format("entry {} is no grant; a transfer is undone by another", number));
  }
  for (const GrantEntry& later : so_far) {
    if (later.grant.refers == number) {
      throw bad_input(later.grant.kind == Grant::Kind::undo
                          ? fmt::format("grant {} is undone already", number)
                          : fmt::format("entry {} has passed a part of grant {} on; enter a debit instead",
                                        later.grant.number, number));
    }
  }
  GrantEntry entry{found->grant};
  entry.grant.kind = Grant::Kind::undo;
  entry.grant.refers = number;
  return entry;
}

std::vector<Grant> transferring(const std::vector<GrantEntry>& so_far, const BalanceRow& funds, const std::string& to,
                                const Fraction& amount) {
  std::vector<Grant> entries;
  Fraction left = amount;
  for (const BalanceRow::ValidGrant& period : funds.grants) {
    const Fraction part = std::min(left, period.left - period.held);
    if (part <= 0) {
      continue;
    }
    const Grant& source = so_far.at(period.number - 1).grant;
    Grant moved{.kind = Grant::Kind::transfer,
                .account = funds.account,
                .unit = funds.unit,
                .amount = -part,
                .from = period.from.instant,
                .to = period.to.instant,
                .zone = source.zone,
                .partition = source.partition,
                .rank = source.rank,
                .refers = source.number};
    entries.push_back(moved);
    moved.account = to;
    moved.amount = part;
    moved.refers = 0;
    entries.push_back(moved);
    left += -part;
  }
  return entries;
}

bool lifts_budget(const std::vector<GrantEntry>& so_far, const Grant& undo, std::span<const std::string_view> line,
                  bool is_short_without_grant, Instant now) {
  const auto book_without = [&](std::string_view account, std::int64_t number) {
    std::vector<Grant> entries;
    for (const GrantEntry& entry : so_far) {
      if (entry.grant.account == account && entry.grant.number != number) {
        entries.push_back(entry.grant);
      }
    }
    return Book(standing_grants(entries));
  };
  const Book before = book_without(undo.account, 0);
  const Book after = book_without(undo.account, undo.refers);
  if (!undo.user.empty()) {
    const auto has_share = [&](const Book& book) {
      return balance_of(book, undo.unit, std::max(now, undo.from)).shares.contains(undo.user);
    };
    return has_share(before) && !has_share(after);
  }
  const auto has_funds = [&](std::string_view account) { return book_without(account, undo.refers).has_funds(); };
  return !after.has_funds() && (!is_short_without_grant || std::ranges::any_of(line, has_funds));
}

}  // namespace tollgate::acct
