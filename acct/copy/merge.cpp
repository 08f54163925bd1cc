#include "acct/copy/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "acct/budget/grant_fields.h"
#include "acct/budget/grants.h"
#include "acct/ledger/identity.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMostClashesListed = 200;

std::size_t hash_of_run(std::string_view job, Instant start) {
  return std::hash<std::string_view>()(job) + static_cast<std::size_t>(start.time_since_epoch().count());
}

bool charge_the_same(const Entry& one, const Entry& other) {
  return one.run.account == other.run.account && one.posting.amount == other.posting.amount &&
         one.posting.unit == other.posting.unit && one.posting.kind == other.posting.kind;
}

bool is_change(const GrantEntry& entry) {
  return entry.grant.kind == Grant::Kind::amendment || entry.grant.kind == Grant::Kind::undo;
}

bool give_the_same(const GrantTerms& one, const GrantTerms& other) {
  return one.is_undone == other.is_undone && (one.is_undone || is_same_grant(one.grant, other.grant));
}

class Merger {
 public:
  Merger(Ledger& source, Ledger& target, const CopyOptions& options, Copied& copied)
      : source_(source),
        target_(target),
        options_(options),
        copied_(copied),
        periods_(source.periods()),
        last_known_(target.last_number()) {}

  void merge() {
    compare_settings();
    merge_tree();
    merge_grants();
    target_.scan("job, start", {},
                 [&](const SqlStatement& row) { runs_.push_back(hash_of_run(row.text(0), row.instant(1))); });
    std::ranges::sort(runs_);
    copy_entries(source_, target_, options_.dry_run, [&](Entry& entry) { return prepare(entry); }, copied_);
    if (writes()) {
      add_missing_rows();
    }
  }

 private:
  [[nodiscard]] bool writes() const { return !options_.dry_run && copied_.clashes.empty(); }

  void clash(std::string text) {
    if (copied_.clashes.size() <= kMostClashesListed) {
      copied_.clashes.push_back(copied_.clashes.size() < kMostClashesListed ? std::move(text) : "and more");
    }
  }

  void compare_settings() {
    const std::string from = source_.database().setting("timezone");
    const std::string to = target_.database().setting("timezone");
    if (!from.empty() && !to.empty() && from != to) {
      clash(fmt::format("months are those of {} in FROM and of {} in TO; give the policies one `timezone`", from, to));
    }
    const std::vector<Period> closed = target_.periods();
    if (!periods_.empty() && (closed.empty() || closed.back().name < periods_.back().name)) {
      clash(fmt::format("FROM has closed {0} and TO has not; run `tollgate close {0}` on TO", periods_.back().name));
    }
  }

  void merge_tree() {
    const Parents known = target_.tree().parents_at(current_instant());
    for (const auto& [account, parent] : source_.tree().parents_at(current_instant())) {
      if (const auto found = known.find(account); found != known.end() && found->second != parent) {
        clash(fmt::format("{} is below {} in FROM and below {} in TO; move it with `tollgate accounts --file`", account,
                          parent, found->second));
      }
    }
    std::int64_t number = target_.database().last_id("accounts");
    SqlStatement rows = source_.database().prepare("SELECT account, parent, since FROM accounts ORDER BY id");
    while (writes() && rows.step()) {
      if (!known.contains(rows.text(0))) {
        target_.database()
            .prepare("INSERT INTO accounts VALUES (?, ?, ?, ?)")
            .with(++number, rows.text(0), rows.text(1), rows.integer(2))
            .run();
      }
    }
  }

  /// An entry that an earlier copy has brought has the same time, author and terms.
  void merge_grants() {
    const std::vector<GrantEntry> known = read_grants(target_);
    std::multimap<std::pair<Instant, std::string>, const GrantEntry*> unmatched;
    std::ranges::for_each(
        known, [&](const GrantEntry& it) { unmatched.emplace(std::pair(it.recorded, it.grant.account), &it); });
    const std::vector<GrantEntry> entries = read_grants(source_);
    std::map<std::int64_t, std::int64_t> numbers{{0, 0}};
    std::vector<GrantEntry> added;
    for (GrantEntry entry : entries) {
      const std::int64_t own_number = entry.grant.number;
      entry.grant.refers = numbers.at(entry.grant.refers);
      const auto [first, last] = unmatched.equal_range({entry.recorded, entry.grant.account});
      const auto same = std::find_if(first, last, [&](const auto& it) {
        const GrantEntry& other = *it.second;
        return is_same_grant(other.grant, entry.grant) && other.grant.kind == entry.grant.kind &&
               other.grant.refers == entry.grant.refers && other.reason == entry.reason && other.author == entry.author;
      });
      if (same != last) {
        numbers[own_number] = same->second->grant.number;
        unmatched.erase(same);
        ++copied_.known;
      } else {
        numbers[own_number] = entry.grant.number = std::ssize(known) + std::ssize(added) + 1;
        added.push_back(std::move(entry));
      }
    }
    std::set<std::int64_t> changed_in_target;
    for (const auto& [made, entry] : unmatched) {
      if (is_change(*entry)) {
        changed_in_target.insert(entry->grant.refers);
      }
    }
    compare_changes(known, entries, numbers, changed_in_target);
    compare_awards(known, entries, numbers, added);
    copied_.grants = std::ssize(added);
    if (writes()) {
      write_grants(target_, added);
    }
  }

  /// The source's changes to a grant are added last, so they would overrule those that only the target has.
  void compare_changes(const std::vector<GrantEntry>& known, const std::vector<GrantEntry>& entries,
                       const std::map<std::int64_t, std::int64_t>& numbers, std::set<std::int64_t> changed_in_target) {
    const auto in_source = latest_terms(entries);
    const auto in_target = latest_terms(known);
    for (const GrantEntry& entry : entries) {
      const std::int64_t from = entry.grant.refers;
      const std::int64_t to = numbers.at(from);
      if (is_change(entry) && numbers.at(entry.grant.number) > std::ssize(known) && changed_in_target.erase(to) > 0 &&
          !give_the_same(in_source.at(from), in_target.at(to))) {
        clash(fmt::format("grant {} in FROM is grant {} in TO, and each has changed it; amend or undo one to match",
                          from, to));
      }
    }
  }

  /// `numbers` has the target's for each of the source's. An undone grant leaves its id to the target's.
  void compare_awards(const std::vector<GrantEntry>& known, const std::vector<GrantEntry>& entries,
                      const std::map<std::int64_t, std::int64_t>& numbers, std::vector<GrantEntry>& added) {
    std::map<std::string, std::int64_t> keys;
    std::ranges::for_each(known, [&](const GrantEntry& it) { keys[it.key] = it.grant.number; });
    keys.erase("");
    std::set<std::int64_t> of_source;
    std::ranges::for_each(numbers, [&](const auto& it) { of_source.insert(it.second); });
    std::multimap<std::string, Grant> standing;
    for (const auto& [number, terms] : latest_terms(known)) {
      if (!terms.is_undone && terms.grant.kind == Grant::Kind::grant && !of_source.contains(number)) {
        standing.emplace(terms.grant.account, terms.grant);
      }
    }
    for (const auto& [number, terms] : latest_terms(entries)) {
      const Grant& grant = terms.grant;
      const std::string& key = entries.at(number - 1).key;
      if (numbers.at(number) <= std::ssize(known) || grant.kind != Grant::Kind::grant) {
        continue;
      }
      const auto [first, last] = standing.equal_range(grant.account);
      const auto alike = std::find_if(first, last, [&](const auto& it) {
        const Grant& other = it.second;
        return other.user == grant.user && other.unit == grant.unit && other.amount == grant.amount &&
               other.from < grant.to && grant.from < other.to;
      });
      if (keys.contains(key) && terms.is_undone) {
        added.at(numbers.at(number) - std::ssize(known) - 1).key.clear();
      } else if (keys.contains(key)) {
        clash(fmt::format("the award {} is grant {} in FROM and grant {} in TO; undo it in FROM", key, number,
                          keys.at(key)));
      } else if (alike != last && !terms.is_undone && !options_.keeps_both) {
        clash(fmt::format("grant {} in FROM and grant {} in TO both give {} {} {}; undo one, or give --keep-both",
                          number, alike->second.number, grant.account, grant.amount.decimal(), grant.unit));
      }
    }
  }

  /// The one that the target had before this copy.
  std::optional<Entry> counterpart_of(const Entry& entry) {
    if (auto keyed = entry.posting.key.empty() ? std::nullopt : target_.entry_with_key(entry.posting.key)) {
      return keyed;
    }
    if (!std::ranges::binary_search(runs_, hash_of_run(entry.run.job, entry.run.start))) {
      return std::nullopt;
    }
    std::vector<Entry> near =
        entry.posting.revision == 0 ? target_.runs_near(entry.run, {}) : target_.entries_of_run(entry);
    std::erase_if(near, [&](const Entry& it) { return it.number > last_known_ || matched_.contains(it.number); });
    if (entry.posting.revision == 0) {
      const auto same = find_same_run(entry.run, near, INT64_MAX);
      return same ? std::optional(*same->entry) : std::nullopt;
    }
    const auto found = std::ranges::find_if(near, [&](const Entry& it) {
      return entry.has_no_job() ? charge_the_same(it, entry) && it.posting.recorded == entry.posting.recorded
                                : it.posting.revision == entry.posting.revision;
    });
    return found != near.end() ? std::optional(*found) : std::nullopt;
  }

  /// False for one that the target has.
  bool prepare(Entry& entry) {
    if (const auto known = counterpart_of(entry)) {
      ++copied_.known;
      if (entry.has_no_job()) {
        matched_.insert(known->number);
      }
      if (!charge_the_same(*known, entry)) {
        clash(fmt::format("the entry {} has another account or amount in each ledger",
                          entry.posting.key.empty() ? entry.id() : entry.posting.key));
      }
      return false;
    }
    Posting& posting = entry.posting;
    if (const Period* period = find_period(periods_, entry.number, entry.run.end);
        period != nullptr && posting.billed_in.empty()) {
      posting.billed_in = period->name;
    }
    if (entry.has_no_job()) {
      posting.revision = last_revision_.with(entry.run.start).scalar() + 1;
    }
    if (posting.card && writes()) {
      posting.card = card_in_target(*posting.card);
    }
    return true;
  }

  std::int64_t card_in_target(std::int64_t card) {
    if (!cards_.contains(card)) {
      SqlStatement row = source_.database().prepare("SELECT fingerprint FROM cards WHERE id = ?");
      const std::string fingerprint(row.with(card).step() ? row.text(0) : "");
      cards_[card] = target_.keep_card(fingerprint, or_throw(source_.card(card)));
    }
    return cards_.at(card);
  }

  void add_missing_rows() {
    for (const char* select : {"* FROM contacts", "* FROM journal_positions", "* FROM damaged_lines",
                               "name, installation, host, reported, answered, 0, retired FROM clusters"}) {
      const std::string table = split(select, ' ').back();
      for (SqlStatement rows = source_.database().prepare(fmt::format("SELECT {}", select)); rows.step();) {
        SqlStatement insert = target_.database().prepare(fmt::format(
            "INSERT INTO {} VALUES ({}) ON CONFLICT DO NOTHING", table, join(Names(rows.columns(), "?"), ",")));
        for (int column = 0; column < rows.columns(); ++column) {
          insert.add(rows.text(column));
        }
        insert.run();
      }
    }
  }

  Ledger& source_;
  Ledger& target_;
  const CopyOptions& options_;
  Copied& copied_;
  std::vector<Period> periods_;
  std::int64_t last_known_;
  /// Hashes of the target's runs, in order.
  std::vector<std::size_t> runs_;
  /// Debits of the target's that stand for one of the source's.
  std::set<std::int64_t> matched_;
  std::map<std::int64_t, std::int64_t> cards_;
  SqlStatement last_revision_ =
      target_.database().prepare("SELECT max(revision) FROM entries WHERE job = '' AND start = ? AND cluster = ''");
};

}  // namespace

void merge_ledger(Ledger& source, Ledger& target, const CopyOptions& options, Copied& copied) {
  Merger(source, target, options, copied).merge();
}

}  // namespace tollgate::acct
