#include "acct/budget/statement.h"

#include <algorithm>

#include "acct/budget/ledger_books.h"
#include "acct/report/html.h"
#include "budget/balance.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kDearestShown = 10;
constexpr std::size_t kCorrectionsShown = 50;
constexpr std::chrono::seconds kLastSecond{1};

void add_to_item(const Entry& entry, const EntryUse& use, UnitStatement::Item& item) {
  const bool is_run = entry.posting.kind == kCharge && entry.run.started;
  item.runs += is_run ? 1 : 0;

  item.cpu_hours.add(use.cpu_hours);
  item.gpu_hours.add(use.gpu_hours.value_or(0));
  item.amount.add(*entry.posting.amount);
}

void add_to_statement(const Entry& entry, const EntryUse& use, const std::string& member, UnitStatement& statement) {
  const auto& [number, run, posting] = entry;
  statement.charges.add(*posting.amount);
  add_to_item(entry, use, statement.members[member]);
  add_to_item(entry, use, statement.resources[{run.partition, posting.gpu_type}]);
  if (run.started && !contains({"COMPLETED", "RESIZING"}, run.state)) {
    add_to_item(entry, use, statement.failures[run.state]);
  }
  if (posting.kind != kCharge && ++statement.correction_count <= kCorrectionsShown) {
    statement.corrections.push_back(entry);
  } else if (auto& dearest = statement.dearest; posting.kind == kCharge && *posting.amount > 0) {
    const auto is_dearer = [&](const Entry& other) { return *other.posting.amount >= *posting.amount; };
    if (const auto place = std::ranges::partition_point(dearest, is_dearer);
        place - dearest.begin() < static_cast<std::ptrdiff_t>(kDearestShown)) {
      dearest.insert(place, entry);
      dearest.resize(std::min(dearest.size(), kDearestShown));
    }
  }
}

Fraction total_of(const Balance& balance, Fraction GrantPeriod::* member) {
  Fraction total;
  for (const auto* periods : {&balance.valid, &balance.ended}) {
    std::ranges::for_each(*periods, [&](const GrantPeriod& period) { total += period.*member; });
  }
  return total;
}

Fraction at_even_pace(const Balance& balance, Instant at) {
  Fraction left;
  for (const GrantPeriod& period : balance.valid) {
    const Fraction share =
        period.to == Instant::max() ? 1 : Fraction((period.to - at).count(), (period.to - period.from).count());
    left += drawn_size(drawn_size(period.amount + period.carried) * share);
  }
  return left;
}

/// `book` has the earlier periods' charges, and `by_day` this one's.
void add_balances(const Book& before, Book& book, const std::vector<Use>& by_day, const std::vector<Instant>& day_ends,
                  Instant begins, std::map<std::string, UnitStatement>& units) {
  for (std::size_t day = 0; day < day_ends.size(); ++day) {
    if (day < by_day.size()) {
      for (const auto& [key, amount] : by_day[day]) {
        book.use[key].add(amount);
      }
    }
    for (auto& [unit, statement] : units) {
      const Balance balance = balance_of(book, unit, day_ends[day] - kLastSecond);
      statement.days.push_back({balance.balance(), at_even_pace(balance, day_ends[day] - kLastSecond)});
      statement.has_grants = statement.has_grants || !balance.valid.empty();
    }
  }
  for (auto& [unit, statement] : units) {
    // The last period's closing balance, whatever has been entered since.
    const Balance opening = balance_of(before, unit, begins - kLastSecond);
    const Balance closing = balance_of(book, unit, day_ends.back() - kLastSecond);
    statement.has_grants = statement.has_grants || !opening.valid.empty();
    statement.opening = opening.valid.empty() ? 0 : opening.balance();
    statement.closing = closing.valid.empty() ? 0 : closing.balance();
    statement.grants = total_of(closing, &GrantPeriod::amount) - total_of(opening, &GrantPeriod::amount);
    statement.lapses = total_of(closing, &GrantPeriod::lapsed) - total_of(opening, &GrantPeriod::lapsed);
  }
}

}  // namespace

std::map<std::string, Statement> make_statements(Ledger& ledger, const Selection& selection, const Names& also,
                                                 const Csv& csv) {
  const Period& period = *selection.through;
  const TimeZone zone = ledger.zone();
  const cctz::civil_month month = or_throw(parse_month(period.name));
  const Instant begins = selection.after ? selection.after->ends : month_start(month, zone);
  std::vector<Instant> day_ends;
  for (cctz::civil_day day = cctz::civil_day(month) + 1; day < cctz::civil_day(month + 1); ++day) {
    day_ends.push_back(cctz::convert(cctz::civil_second(day), zone));
  }
  day_ends.push_back(period.ends);

  Period earlier = selection.after.value_or(Period{.last_grant = period.last_grant});
  LedgerBooks before({.through = earlier}, earlier.last_grant);
  before.update(ledger, begins);
  earlier.last_account = period.last_account;
  earlier.is_rooted = period.is_rooted;
  LedgerBooks books({.through = earlier}, period.last_grant);
  books.update(ledger, begins);

  std::map<std::string, Statement> statements;
  std::ranges::for_each(also, [&](const std::string& account) { statements[account]; });
  for (const std::string& account : books.accounts()) {
    for (const Grant& grant : books.book(account, begins).grants()) {
      if (grant.user.empty() && grant.from < period.ends && grant.to >= begins) {
        statements[account].units[grant.unit];
      }
    }
  }
  std::map<std::string, std::vector<Use>> by_day;
  const std::vector<Period> periods = ledger.periods();
  const AccountTree& tree = ledger.tree(period);
  ledger.for_each(selection, [&](const Entry& entry) {
    const auto& [number, run, posting] = entry;
    const EntryUse use = use_of(ledger, entry, periods);
    std::string member = run.user;
    for (const std::string_view name : tree.line_at(run.account, run.start)) {
      const std::string account(name);
      const Book& book = books.book(account, begins);
      if (account == run.account || book.has_funds()) {
        Statement& statement = statements[account];
        statement.csv += csv.entry(entry, use);
        statement.unpriced += posting.amount ? 0 : 1;
        if (posting.amount && (run.started || *posting.amount != 0)) {
          add_to_statement(entry, use, member, statement.units[posting.unit]);
          std::vector<Use>& days = by_day[account];
          days.resize(day_ends.size());
          const std::size_t day = std::ranges::upper_bound(day_ends, run.end) - day_ends.begin();
          days.at(day)[book.summed_key({posting.unit, run.start, run.partition, ""})].add(*posting.amount);
        }
      }
      member = "account " + account;
    }
  });
  for (auto& [account, statement] : statements) {
    add_balances(before.book(account, begins), books.book(account, begins), by_day[account], day_ends, begins,
                 statement.units);
  }
  return statements;
}

}  // namespace tollgate::acct
