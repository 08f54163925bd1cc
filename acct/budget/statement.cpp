#include "acct/budget/statement.h"

#include <algorithm>
#include <optional>
#include <set>

#include "acct/budget/ledger_books.h"
#include "acct/ledger/line_cache.h"
#include "acct/report/amounts.h"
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
  add_to_item(entry, use,
              entry.has_no_job() ? statement.categories[entry.category()]
                                 : statement.resources[{run.partition, posting.gpu_type}]);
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

Fraction stated_balance(const Balance& balance) { return balance.valid.empty() ? 0 : balance.balance(); }

/// `history` has the charges up to each of some times, since the one before.
void add_awards(const Balance& closing, const std::map<Instant, Sum>& history, Instant begins, Instant ends,
                UnitStatement& statement) {
  std::vector<GrantPeriod> periods = closing.valid;
  std::ranges::copy_if(closing.ended, std::back_inserter(periods),
                       [&](const GrantPeriod& it) { return it.to > begins; });
  if (periods.empty()) {
    return;
  }
  AwardCourse& course = statement.course = {.from = Instant::max()};
  Fraction used;
  for (const GrantPeriod& period : periods) {
    statement.awards.push_back({*period.grant, period.from, period.to, period.amount + period.carried, period.left()});
    if (period.to >= ends || closing.valid.empty()) {
      course.from = std::min(course.from, period.from);
      course.to = std::max(course.to, period.to);
      course.size += drawn_size(period.amount + period.carried);
      used += drawn_size(period.paid);
    }
  }
  // Backwards from the end, since grants that have ended paid for some of the earlier charges.
  course.used.emplace_back(std::min(ends, course.to), used);
  for (auto step = history.rbegin(); step != history.rend() && step->first > course.from; ++step) {
    course.used.emplace_back(std::min(step->first, course.to), used);
    used += -drawn_size(step->second.value());
  }
  course.used.emplace_back(course.from, 0);
  std::ranges::reverse(course.used);
}

/// With no tree at its close, a month would follow any later one.
Period with_fixed_tree(Period period) {
  if (period.last_account == 0 && period.rules != Rules::first) {
    period.last_account = -1;
  }
  return period;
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
      : ledger_(&ledger),
        selection_(selection),
        period_(with_fixed_tree(*selection.through)),
        only_(only.begin(), only.end()) {
    const TimeZone zone = ledger.zone();
    const cctz::civil_month month = or_throw(parse_month(period_.name));
    begins_ = selection.after ? selection.after->ends : month_start(month, zone);
    day_ends_ = day_ends_in(period_, month, zone);
    earlier_ = selection.after ? with_fixed_tree(*selection.after) : period_;
    earlier_.last_entry = selection.after ? earlier_.last_entry : 0;
  }

  std::map<std::string, Statement> make(const std::optional<Csv>& csv) {
    read_earlier_periods();
    open_statements();
    add_entries(csv);
    const AccountTree& tree = ledger_->tree(period_);
    for (auto& [account, statement] : statements_) {
      statement.parent = tree.parent_at(account, period_.ends - kLastSecond);
      add_balances(account, statement);
    }
    return std::move(statements_);
  }

 private:
  /// An account's charges in the month.
  struct Month {
    Use use;
    /// By unit, and the end of the day.
    std::map<std::string, std::map<Instant, Sum>> by_day;
  };
  /// A statement that an account's entries appear in.
  struct Recipient {
    Statement* statement;
    const Book* book;
    Month* month;
    /// Whom it lists them under. Absent in the account's own statement, which has each entry's user.
    std::optional<std::string> member;
  };

  [[nodiscard]] bool is_wanted(const std::string& account) const { return only_.empty() || only_.contains(account); }

  /// Their books keep every week, and so are as of the beginning of time.
  void read_earlier_periods() {
    entries_ = read_grants(*ledger_, period_.last_grant);
    stated_ = counted_grants({entries_.begin(), entries_.begin() + std::min(earlier_.last_grant, std::ssize(entries_))},
                             ledger_->tree(earlier_), earlier_.rules);
    current_ = counted_grants(entries_, ledger_->tree(period_), period_.rules);
    const GrantsByAccount both = both_of(stated_, current_);
    Period with_this_tree = earlier_;
    with_this_tree.last_account = period_.last_account;
    with_this_tree.is_rooted = period_.is_rooted;
    const bool has_merged =
        ledger_->database()
            .prepare("SELECT 1 FROM entries WHERE id > ? AND id <= ? AND billed_in IS NOT NULL LIMIT 1")
            .with(earlier_.last_entry, period_.last_entry)
            .scalar() != 0;
    books_ =
        LedgerBooks({.through = with_this_tree, .last_billed_elsewhere = has_merged ? period_.last_entry : 0}, both);
    books_.update(*ledger_, Instant());
    if (has_merged || earlier_.last_account != period_.last_account || earlier_.is_rooted != period_.is_rooted) {
      stated_books_.emplace(Selection{.through = earlier_}, both).update(*ledger_, Instant::max());
    }
  }

  /// An account that was asked for, or has a valid grant at the last close or since, gets one even with no entry.
  void open_statements() {
    for (const std::string& account : only_) {
      statements_.try_emplace(account);
    }
    for (const auto& [account, grants] : period_.rules == Rules::first ? current_ : both_of(stated_, current_)) {
      for (const Grant& grant : grants) {
        if (grant.user.empty() && grant.from < period_.ends && grant.to >= begins_ && is_wanted(account)) {
          statements_[account].units.try_emplace(grant.unit);
        }
      }
    }
    for (const GrantEntry& entry : entries_) {
      const auto statement = statements_.find(entry.grant.account);
      const bool is_change = entry.grant.kind == Grant::Kind::amendment || entry.grant.kind == Grant::Kind::undo;
      if (is_change && entry.grant.number > earlier_.last_grant && statement != statements_.end()) {
        statement->second.changes.push_back(entry);
      }
    }
  }

  [[nodiscard]] bool covers_branch(const std::string& account) const {
    return Book(grants_of(current_, account)).has_funds() || only_.contains(account) ||
           (period_.rules != Rules::first && account != kRootAccount);
  }

  std::vector<Recipient> recipients_in(const std::vector<std::string_view>& line) {
    std::vector<Recipient> recipients;
    std::optional<std::string> member;
    for (const std::string_view name : line) {
      const std::string account(name);
      if (is_wanted(account) && (name == line.front() || covers_branch(account))) {
        recipients.push_back({&statements_[account], &books_.book(account, Instant()), &months_[account], member});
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
      UnitStatement& statement = recipient.statement->units[posting.unit];
      add_to_statement(entry, use, recipient.member ? *recipient.member : run.user, statement);
      if (recipient.member) {
        statement.charges_below.add(*posting.amount);
      }
      Month& month = *recipient.month;
      month.use[recipient.book->summed_key({posting.unit, run.start, run.partition, "", run.cluster})].add(
          *posting.amount);
      month.by_day[posting.unit][*std::ranges::upper_bound(day_ends_, run.end)].add(*posting.amount);
    }
  }

  void add_entries(const std::optional<Csv>& csv) {
    EntryUses uses(*ledger_);
    LineCache<Recipient> lines(ledger_->tree(period_));
    std::string text;
    ledger_->for_each(selection_, [&](const Entry& entry) {
      const std::vector<Recipient>& recipients =
          lines.at(entry.run.account, entry.run.start, [this](const auto& line) { return recipients_in(line); });
      if (recipients.empty()) {
        return;
      }
      const EntryUse use = uses.of(entry);
      text.clear();
      if (csv) {
        csv->add_entry(entry, use, text);
      }
      const auto csv_line = csv ? std::make_shared<const std::string>(text) : nullptr;
      for (const Recipient& recipient : recipients) {
        if (csv) {
          recipient.statement->csv_lines.push_back(csv_line);
        }
        add_entry(entry, use, recipient);
      }
    });
  }

  void add_balances(const std::string& account, Statement& statement) {
    const Book& earlier = books_.book(account, Instant());
    Book stated =
        (stated_books_ ? stated_books_->book(account, Instant()) : earlier).with_grants(grants_of(stated_, account));
    stated.passes_debts = earlier_.rules != Rules::first;
    std::vector<Grant> grants = grants_of(current_, account);
    Book book = earlier.with_grants(grants);
    book.passes_debts = period_.rules != Rules::first;
    // One with a later number but an earlier date has come from another ledger.
    std::erase_if(grants, [&](const Grant& it) {
      return it.number > earlier_.last_grant && entries_.at(it.number - 1).recorded >= earlier_.closed;
    });
    const Book restated = period_.rules == Rules::first ? stated : earlier.with_grants(std::move(grants));
    Month& month = months_[account];
    for (const auto& [key, amount] : month.use) {
      book.add(key, amount);
    }
    for (const auto& [key, amount] : books_.use_by_week(account)) {
      month.by_day[key.first][std::min<Instant>(key.second + std::chrono::weeks(1), begins_)].add(amount);
    }
    for (auto& [unit, its] : statement.units) {
      const Balance opening = balance_of(stated, unit, begins_ - kLastSecond);
      const Balance adjusted = balance_of(restated, unit, begins_ - kLastSecond);
      const Balance closing = balance_of(book, unit, period_.ends - kLastSecond);
      add_awards(closing, month.by_day[unit], begins_, period_.ends, its);
      its.has_grants = !its.awards.empty() || !opening.valid.empty() || !adjusted.valid.empty();
      its.opening = stated_balance(opening);
      its.adjustment = stated_balance(adjusted) - its.opening;
      its.closing = stated_balance(closing);
      its.grants = total_of(closing, &GrantPeriod::amount) - total_of(adjusted, &GrantPeriod::amount);
      its.lapses = total_of(closing, &GrantPeriod::lapsed) - total_of(adjusted, &GrantPeriod::lapsed);
    }
  }

  Ledger* ledger_;
  Selection selection_;
  Period period_;
  /// The last one before it. For the first, it is this one with no entry.
  Period earlier_;
  std::set<std::string> only_;
  Instant begins_;
  std::vector<Instant> day_ends_;
  std::vector<GrantEntry> entries_;
  /// As of the last close, and of this one.
  GrantsByAccount stated_;
  GrantsByAccount current_;
  /// The earlier periods' charges under this close's tree and, where that differs, under the last one's.
  LedgerBooks books_;
  std::optional<LedgerBooks> stated_books_;
  std::map<std::string, Statement> statements_;
  std::map<std::string, Month> months_;
};

}  // namespace

UnitStatement::Summary UnitStatement::summary() const {
  const int places = decimals_for({charges.value(), closing});
  const auto shown = [&](const Fraction& value) { return value.rounded_to(places); };
  const Fraction uncovered = closing - (opening + adjustment + grants - charges.value() - lapses);
  Summary it{
      places, shown(opening), shown(adjustment), shown(grants), shown(charges.value()), shown(lapses), shown(uncovered),
      0,      shown(closing)};
  it.rounding = it.closing - (it.opening + it.adjusted + it.granted - it.used - it.lapsed + it.uncovered);
  return it;
}

std::map<std::string, Statement> make_statements(Ledger& ledger, const Selection& selection, const Names& only,
                                                 const std::optional<Csv>& csv) {
  return StatementMaker(ledger, selection, only).make(csv);
}

}  // namespace tollgate::acct
