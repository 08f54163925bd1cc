#include "acct/budget/effects.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "acct/budget/ledger_books.h"
#include "budget/balance.h"
#include "core/file.h"

namespace tollgate::acct {
namespace {

/// Past this, reading all entries is quicker than picking them out.
constexpr std::size_t kMostAccountsPicked = 2000;

/// By account and unit, with the new charges.
using Touched = std::map<std::pair<std::string, std::string>, Use>;

struct TwoStates {
  GrantsByAccount before;
  GrantsByAccount after;
  Rules rules_before = Rules::current;
  std::int64_t last_entry = INT64_MAX;
};

std::optional<Fraction> balance_now(const Book& book, const std::string& unit, Instant now) {
  if (!book.has_funds()) {
    return std::nullopt;
  }
  const Balance balance = balance_of(book, unit, now);
  return balance.valid.empty() ? 0 : balance.balance();
}

/// It reads only the entries that the grants of those accounts can have paid for, and those once.
std::vector<BalanceChange> compare_states(Ledger& ledger, const TwoStates& states, const Touched& touched) {
  const Instant now = current_instant();
  GrantsByAccount all = both_of(states.before, states.after);
  GrantsByAccount wanted;
  Selection paid{.from = now, .through = Period{.ends = Instant::max(), .last_entry = states.last_entry}};
  for (const auto& [key, charges] : touched) {
    if (auto grants = all.extract(key.first)) {
      paid.from = std::min(*paid.from, std::ranges::min(grants.mapped(), {}, &Grant::from).from);
      paid.under.push_back(key.first);
      wanted.insert(std::move(grants));
    }
  }
  if (paid.under.size() > kMostAccountsPicked) {
    paid.under.clear();
  }
  LedgerBooks books(paid, wanted);
  if (!wanted.empty()) {
    books.update(ledger, Instant::max());
  }
  std::vector<BalanceChange> changes;
  for (const auto& [key, charges] : touched) {
    const auto& [account, unit] = key;
    const Book& sums = books.book(account, now);
    Book before = sums.with_grants(grants_of(states.before, account));
    before.passes_debts = states.rules_before != Rules::first;
    Book after = sums.with_grants(grants_of(states.after, account));
    Sum charged;
    for (const auto& [use, amount] : charges) {
      after.add(use, amount);
      charged.add(amount);
    }
    changes.push_back({account, unit, balance_now(before, unit, now), balance_now(after, unit, now), charged.value()});
  }
  return changes;
}

}  // namespace

std::vector<BalanceChange> effect_of_entries(Ledger& ledger, std::span<const Entry> added, std::int64_t last_entry) {
  const AccountTree& tree = ledger.tree();
  const GrantsByAccount grants = counted_grants(read_grants(ledger), tree);
  Touched touched;
  for (const auto& [number, run, posting] : added) {
    for (const std::string_view name : tree.line_at(run.account, run.start)) {
      if (const std::string account(name); account == run.account || grants.contains(account)) {
        touched[{account, posting.unit}][{posting.unit, run.start, run.partition, "", run.cluster}].add(
            *posting.amount);
      }
    }
  }
  return compare_states(ledger, {.before = grants, .after = grants, .last_entry = last_entry}, touched);
}

std::vector<BalanceChange> effect_of_grants(Ledger& ledger, std::span<const GrantEntry> added) {
  if (added.empty()) {
    return {};
  }
  std::vector<GrantEntry> entries = read_grants(ledger, added.front().grant.number - 1);
  const auto earlier = latest_terms(entries);
  Touched touched;
  for (const GrantEntry& entry : added) {
    touched[{entry.grant.account, entry.grant.unit}];
    if (const auto changed = earlier.find(entry.grant.refers); changed != earlier.end()) {
      touched[{changed->second.grant.account, changed->second.grant.unit}];
    }
  }
  TwoStates states{.before = counted_grants(entries, ledger.tree())};
  entries.insert(entries.end(), added.begin(), added.end());
  states.after = counted_grants(entries, ledger.tree());
  return compare_states(ledger, states, touched);
}

std::vector<BalanceChange> effect_of_current_rules(Ledger& ledger) {
  const std::vector<GrantEntry> entries = read_grants(ledger);
  Touched touched;
  for (const GrantEntry& entry : entries) {
    touched[{entry.grant.account, entry.grant.unit}];
  }
  std::vector<BalanceChange> changes = compare_states(
      ledger,
      {counted_grants(entries, ledger.tree(), Rules::first), counted_grants(entries, ledger.tree()), Rules::first},
      touched);
  std::erase_if(changes, [](const BalanceChange& it) { return it.before == it.after; });
  return changes;
}

Names report_migration(Ledger& ledger) {
  const std::filesystem::path& copy = ledger.copy_before_migration();
  if (copy.empty()) {
    return {};
  }
  Names lines{
      printable(fmt::format("the ledger now has version {}; {} is a copy from before", kLedgerVersion, copy.string()))};
  const auto shown = [](const std::optional<Fraction>& balance) { return balance ? balance->decimal() : "none"; };
  try {
    for (const BalanceChange& it : effect_of_current_rules(ledger)) {
      lines.push_back(printable(fmt::format("the balance of {} in {} moves from {} to {}", it.account, it.unit,
                                            shown(it.before), shown(it.after))));
    }
  } catch (const std::runtime_error& error) {
    lines.push_back("the balances could not be compared: " + printable(error.what()));
  }
  if (lines.size() == 1) {
    lines.emplace_back("no balance moves");
  }
  const Result<> kept = replace_file(copy.string() + ".txt", join(lines, "\n") + '\n', std::filesystem::perms{0600});
  if (!kept) {
    lines.push_back(kept.error().text());
  }
  return lines;
}

}  // namespace tollgate::acct
