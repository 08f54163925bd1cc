#include "acct/budget/grants.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "acct/budget/grant_fields.h"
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
  grant.partitions = split(row.text(12), ',');
  grant.cluster = text(19);
  grant.rank = row.integer(13);
  grant.refers = row.integer(14);
  return entry;
}

std::vector<Grant> standing_in(const std::vector<GrantEntry>& entries) {
  std::vector<Grant> grants;
  std::ranges::transform(entries, std::back_inserter(grants), &GrantEntry::grant);
  return standing_grants(grants);
}

/// Its two entries follow each other: first the giver's. An entry that moves a parent's ceiling has no partner.
bool is_within_branch(const Grant& transfer, const std::vector<GrantEntry>& entries, const AccountTree& tree) {
  const auto other = static_cast<std::size_t>(transfer.refers != 0 ? transfer.number : transfer.number - 2);
  return other < entries.size() && entries[other].grant.kind == Grant::Kind::transfer &&
         (entries[other].grant.refers == 0) != (transfer.refers == 0) &&
         tree.is_under(entries[other].grant.account, entries[other].recorded, transfer.account);
}

GrantTerms terms_of_grant(const std::vector<GrantEntry>& so_far, std::int64_t number) {
  if (number < 1 || number > std::ssize(so_far)) {
    throw bad_input(fmt::format("there is no grant {}; `tollgate grant --list` shows them", number));
  }
  const Grant& entry = so_far[number - 1].grant;
  if (entry.kind == Grant::Kind::amendment || entry.kind == Grant::Kind::undo) {
    throw bad_input(fmt::format("entry {} is no grant, but a change to grant {}", number, entry.refers));
  }
  return latest_terms(so_far).at(number);
}

}  // namespace

GrantsByAccount counted_grants(const std::vector<GrantEntry>& entries, const AccountTree& tree, Rules rules) {
  GrantsByAccount counted;
  for (Grant& grant : standing_in(entries)) {
    if (rules == Rules::first && grant.partitions.size() > 1) {
      grant.partitions = {join(grant.partitions, ",")};
    }
    if (rules != Rules::first && grant.kind == Grant::Kind::transfer) {
      if (is_within_branch(grant, entries, tree)) {
        continue;
      }
      grant.made = entries.at(grant.number - 1).recorded;
      if (grant.refers == 0) {
        grant.from = std::clamp(grant.made, grant.from, grant.to);
      }
    }
    counted[grant.account].push_back(std::move(grant));
  }
  return counted;
}

GrantsByAccount both_of(GrantsByAccount one, const GrantsByAccount& other) {
  for (const auto& [account, grants] : other) {
    if (std::vector<Grant>& all = one[account]; all != grants) {
      all.insert(all.end(), grants.begin(), grants.end());
    }
  }
  return one;
}

std::vector<Grant> grants_of(const GrantsByAccount& grants, const std::string& account) {
  const auto found = grants.find(account);
  return found != grants.end() ? found->second : std::vector<Grant>();
}

std::map<std::int64_t, GrantTerms> latest_terms(const std::vector<GrantEntry>& entries) {
  std::map<std::int64_t, GrantTerms> all;
  for (const GrantEntry& entry : entries) {
    const Grant& grant = entry.grant;
    if (grant.kind == Grant::Kind::undo) {
      all[grant.refers].is_undone = true;
    } else if (grant.kind == Grant::Kind::amendment) {
      GrantTerms& known = all[grant.refers];
      known.grant = standing_grants(std::array{known.grant, grant}).at(0);
      known.is_undone = false;
    } else {
      all[grant.number].grant = grant;
    }
    if (grant.kind == Grant::Kind::transfer && grant.refers != 0) {
      all[grant.refers].passed_on_by = grant.number;
    }
  }
  return all;
}

std::vector<GrantEntry> read_grants(Ledger& ledger, std::int64_t last) {
  std::vector<GrantEntry> entries;
  SqlStatement rows = ledger.database().prepare("SELECT * FROM grants WHERE id <= ? ORDER BY id");
  for (rows.with(last); rows.step();) {
    entries.push_back(read_grant(rows));
  }
  return entries;
}

std::int64_t last_grant_number(Ledger& ledger) { return ledger.database().last_id("grants"); }

void write_grants(Ledger& ledger, const std::vector<GrantEntry>& entries) {
  SqlStatement insert(ledger.database().connection().prepare_rows("grants", 20));
  for (const auto& [grant, key, reason, author, recorded] : entries) {
    insert
        .with(grant.number, kGrantKinds.at(static_cast<std::size_t>(grant.kind)), grant.account, grant.user, grant.unit,
              grant.amount.exact() + (grant.is_percentage ? "%" : ""), grant.from,
              grant.to == Instant::max() ? std::nullopt : std::optional(grant.to), grant.months, grant.zone.name(),
              grant.carry_over ? grant.carry_over->exact() : "all", grant.overdraft.exact(),
              join(grant.partitions, ","), grant.rank, grant.refers == 0 ? std::nullopt : std::optional(grant.refers),
              key.empty() ? std::nullopt : std::optional(key), reason, author, recorded, grant.cluster)
        .run();
  }
}

std::vector<GrantEntry> append_grants(
    Ledger& ledger, bool dry_run, const std::function<std::vector<GrantEntry>(const std::vector<GrantEntry>&)>& make) {
  Transaction transaction(ledger.database(), dry_run ? Transaction::Kind::read : Transaction::Kind::write);
  std::vector<GrantEntry> added = make(read_grants(ledger));
  const Instant now = current_instant();
  for (std::int64_t number = last_grant_number(ledger); GrantEntry & entry : added) {
    entry.grant.number = ++number;
    entry.recorded = now;
  }
  if (!dry_run) {
    write_grants(ledger, added);
  }
  transaction.commit();
  return added;
}

GrantEntry undoing(const std::vector<GrantEntry>& so_far, std::int64_t number) {
  const GrantTerms known = terms_of_grant(so_far, number);
  if (known.grant.kind != Grant::Kind::grant) {
    throw bad_input(fmt::format("entry {} is no grant; a transfer is undone by another", number));
  }
  if (known.is_undone) {
    throw bad_input(fmt::format("grant {} is undone already", number));
  }
  if (known.passed_on_by != 0) {
    throw bad_input(
        fmt::format("entry {} has passed a part of grant {} on; enter a debit instead", known.passed_on_by, number));
  }
  GrantEntry entry{known.grant};
  entry.grant.kind = Grant::Kind::undo;
  entry.grant.refers = number;
  return entry;
}

GrantTerms terms_to_amend(const std::vector<GrantEntry>& so_far, std::int64_t number) {
  GrantTerms known = terms_of_grant(so_far, number);
  if (known.grant.refers != 0) {
    throw bad_input(fmt::format("entry {} is what a transfer took; a transfer is undone by another", number));
  }
  return known;
}

Grant amending(const GrantTerms& known, Grant terms) {
  const Grant& old = known.grant;
  Grant with_new_end = old;
  with_new_end.to = terms.to;
  if (old.kind == Grant::Kind::transfer && !is_same_grant(with_new_end, terms)) {
    throw bad_input(fmt::format("entry {} is a transfer, so only its end can be amended", old.number));
  }
  if (known.passed_on_by != 0 &&
      std::tie(old.account, old.user, old.unit) != std::tie(terms.account, terms.user, terms.unit)) {
    throw bad_input(fmt::format("entry {} has passed a part of grant {} on, so its account and unit stay",
                                known.passed_on_by, old.number));
  }
  terms.kind = Grant::Kind::amendment;
  terms.refers = old.number;
  return terms;
}

std::vector<Grant> transferring(const std::vector<GrantEntry>& so_far, const BalanceRow& funds, const std::string& to,
                                const Fraction& amount, Instant now) {
  const auto terms = latest_terms(so_far);
  std::vector<Grant> entries;
  Fraction left = amount;
  for (const BalanceRow::ValidGrant& period : funds.grants) {
    const Fraction part = std::min(left, period.left - period.held);
    if (part <= 0) {
      continue;
    }
    const Grant& source = terms.at(period.number).grant;
    Grant moved{.kind = Grant::Kind::transfer,
                .account = funds.account,
                .unit = funds.unit,
                .amount = -part,
                .from = period.from.instant,
                .to = period.to.instant,
                .zone = source.zone,
                .partitions = source.partitions,
                .cluster = source.cluster,
                .rank = source.rank,
                .refers = source.number};
    entries.push_back(moved);
    moved.account = to;
    moved.amount = part;
    moved.from = now;
    moved.refers = 0;
    entries.push_back(moved);
    left += -part;
  }
  return entries;
}

std::vector<Grant> with_ceilings(const std::vector<GrantEntry>& so_far, const std::vector<Grant>& pairs,
                                 const std::vector<BalanceRow>& lowered, const Names& raised, Instant now) {
  const auto takes = [](const Grant& it) { return it.refers != 0; };
  std::vector<Grant> brought;
  std::ranges::remove_copy_if(pairs, std::back_inserter(brought), takes);
  Fraction amount;
  std::ranges::for_each(brought, [&](const Grant& it) { amount += it.amount; });
  std::vector<Grant> entries;
  for (const BalanceRow& parent : lowered) {
    std::ranges::copy_if(transferring(so_far, parent, "", amount, now), std::back_inserter(entries), takes);
  }
  entries.insert(entries.end(), pairs.begin(), pairs.end());
  for (const std::string& parent : raised) {
    for (Grant& part : brought) {
      part.account = parent;
      entries.push_back(part);
    }
  }
  return entries;
}

bool lifts_budget(const std::vector<GrantEntry>& so_far, const Grant& undo, std::span<const std::string_view> line,
                  bool is_short_without_grant, Instant now) {
  const std::vector<Grant> standing = standing_in(so_far);
  const auto book_without = [&](std::string_view account, std::int64_t number) {
    std::vector<Grant> grants;
    std::ranges::copy_if(standing, std::back_inserter(grants),
                         [&](const Grant& it) { return it.account == account && it.number != number; });
    return Book(std::move(grants));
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
