#include "acct/budget/statement.h"

#include <algorithm>
#include <optional>
#include <set>

#include "acct/budget/ledger_books.h"
#include "acct/ledger/line_cache.h"
#include "acct/report/html.h"
#include "budget/balance.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kDearestShown = 10;
constexpr std::size_t kCorrectionsShown = 50;
constexpr std::chrono::seconds kLastSecond{1};

void add_to_item(const Entry& entry, const EntryUse& use, UnitStatement::Item& item) {
  const bool is_run = entry.posting.is_first_price() && entry.run.started;
  item.runs += is_run ? 1 : 0;
  item.cpu_hours.add(use.cpu_hours);
  item.gpu_hours.add(use.gpu_hours.value_or(0));
  item.amount.add(*entry.posting.amount);
}

void note_if_dear(const Entry& entry, std::vector<Entry>& dearest) {
  const auto is_dearer = [&](const Entry& other) { return *other.posting.amount >= *entry.posting.amount; };
  if (*entry.posting.amount <= 0 || (dearest.size() == kDearestShown && is_dearer(dearest.back()))) {
    return;
  }
  dearest.insert(std::ranges::partition_point(dearest, is_dearer), entry);
  dearest.resize(std::min(dearest.size(), kDearestShown));
}

void add_to_statement(const Entry& entry, const EntryUse& use, const std::string& member, UnitStatement& statement) {
  const auto& [number, run, posting] = entry;
  statement.charges.add(*posting.amount);
  add_to_item(entry, use, statement.members[member]);
  add_to_item(entry, use, statement.resources[{run.partition, posting.gpu_type}]);
  if (run.started && run.state != "COMPLETED" && run.state != "RESIZING") {
    add_to_item(entry, use, statement.failures[run.state]);
  }
  if (posting.is_first_price()) {
    note_if_dear(entry, statement.dearest);
    return;
  }
  ++statement.correction_count;
  if (statement.corrections.size() < kCorrectionsShown) {
    statement.corrections.push_back(entry);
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

std::vector<Instant> day_ends_in(const Period& period, cctz::civil_month month, const TimeZone& zone) {
  std::vector<Instant> day_ends;
  for (cctz::civil_day day = cctz::civil_day(month) + 1; day < cctz::civil_day(month + 1); ++day) {
    day_ends.push_back(cctz::convert(cctz::civil_second(day), zone));
  }
  day_ends.push_back(period.ends);
  return day_ends;
}

/// Makes the statements of one period in one pass over its entries.
class StatementMaker {
 public:
  StatementMaker(Ledger& ledger, const Selection& selection, const Names& only)
      : ledger_(&ledger), selection_(&selection), only_(only.begin(), only.end()) {
    const Period& period = *selection.through;
    const TimeZone zone = ledger.zone();
    const cctz::civil_month month = or_throw(parse_month(period.name));
    begins_ = selection.after ? selection.after->ends : month_start(month, zone);
    day_ends_ = day_ends_in(period, month, zone);
  }

  std::map<std::string, Statement> make(const Csv& csv) {
    read_earlier_periods();
    open_statements();
    add_entries(csv);
    for (auto& [account, statement] : statements_) {
      add_balances(before_.book(account, begins_), books_.book(account, begins_), by_day_[account], day_ends_, begins_,
                   statement.units);
    }
    return std::move(statements_);
  }

 private:
  /// A statement that an account's entries appear in.
  struct Recipient {
    Statement* statement;
    const Book* book;
    std::vector<Use>* by_day;
    /// Whom it lists them under. Absent in the account's own statement, which has each entry's user.
    std::optional<std::string> member;
  };

  [[nodiscard]] bool is_wanted(const std::string& account) const { return only_.empty() || only_.contains(account); }

  void read_earlier_periods() {
    const Period& period = *selection_->through;
    Period earlier = selection_->after.value_or(Period{.last_grant = period.last_grant});
    before_ = LedgerBooks({.through = earlier}, earlier.last_grant);
    before_.update(*ledger_, begins_);
    if (earlier.last_grant == period.last_grant && earlier.last_account == period.last_account &&
        earlier.is_rooted == period.is_rooted) {
      books_ = before_;
      return;
    }
    earlier.last_account = period.last_account;
    earlier.is_rooted = period.is_rooted;
    books_ = LedgerBooks({.through = earlier}, period.last_grant);
    books_.update(*ledger_, begins_);
  }

  /// An account that was asked for, or has a valid grant, gets one even with no entry.
  void open_statements() {
    for (const std::string& account : only_) {
      statements_.try_emplace(account);
    }
    for (const std::string& account : books_.accounts()) {
      for (const Grant& grant : books_.book(account, begins_).grants()) {
        if (grant.user.empty() && grant.from < day_ends_.back() && grant.to >= begins_ && is_wanted(account)) {
          statements_[account].units.try_emplace(grant.unit);
        }
      }
    }
  }

  std::vector<Recipient> recipients_in(const std::vector<std::string_view>& line) {
    std::vector<Recipient> recipients;
    std::optional<std::string> member;
    for (const std::string_view name : line) {
      const std::string account(name);
      const Book& book = books_.book(account, begins_);
      if ((name == line.front() || book.has_funds()) && is_wanted(account)) {
        std::vector<Use>& days = by_day_[account];
        days.resize(day_ends_.size());
        recipients.push_back({&statements_[account], &book, &days, member});
      }
      member = "account " + account;
    }
    return recipients;
  }

  void add_entry(const Entry& entry, const EntryUse& use, const Recipient& recipient) const {
    const auto& [number, run, posting] = entry;
    if (!posting.amount) {
      ++recipient.statement->unpriced;
    } else if (run.started || *posting.amount != 0) {
      const std::string& member = recipient.member ? *recipient.member : run.user;
      add_to_statement(entry, use, member, recipient.statement->units[posting.unit]);
      Use& day = recipient.by_day->at(std::ranges::upper_bound(day_ends_, run.end) - day_ends_.begin());
      day[recipient.book->summed_key({posting.unit, run.start, run.partition, ""})].add(*posting.amount);
    }
  }

  void add_entries(const Csv& csv) {
    EntryUses uses(*ledger_);
    LineCache<Recipient> lines(ledger_->tree(selection_->through));
    std::string text;
    ledger_->for_each(*selection_, [&](const Entry& entry) {
      const std::vector<Recipient>& recipients =
          lines.at(entry.run.account, entry.run.start, [this](const auto& line) { return recipients_in(line); });
      if (recipients.empty()) {
        return;
      }
      const EntryUse use = uses.of(entry);
      text.clear();
      csv.add_entry(entry, use, text);
      const auto csv_line = std::make_shared<const std::string>(text);
      for (const Recipient& recipient : recipients) {
        recipient.statement->csv_lines.push_back(csv_line);
        add_entry(entry, use, recipient);
      }
    });
  }

  Ledger* ledger_;
  const Selection* selection_;
  std::set<std::string> only_;
  Instant begins_;
  std::vector<Instant> day_ends_;
  /// Both have the earlier periods' charges: with the grants and the tree of the last close, and with this one's.
  LedgerBooks before_;
  LedgerBooks books_;
  std::map<std::string, Statement> statements_;
  std::map<std::string, std::vector<Use>> by_day_;
};

}  // namespace

std::map<std::string, Statement> make_statements(Ledger& ledger, const Selection& selection, const Names& only,
                                                 const Csv& csv) {
  return StatementMaker(ledger, selection, only).make(csv);
}

}  // namespace tollgate::acct
