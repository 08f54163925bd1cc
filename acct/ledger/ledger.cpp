#include "acct/ledger/ledger.h"

#include <fmt/format.h>
#include <algorithm>

#include "acct/progress.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

/// `Ledger::append` and `read_entry` have them in the order of the table.
constexpr int kEntryColumns = 36;

constexpr std::int64_t kEntriesInPage = 2000;
constexpr std::int64_t kEntriesInScan = 100'000;

EntryKind read_kind(std::string_view word) {
  const auto found = std::ranges::find(kEntryKinds, word, &EntryKindFacts::word);
  if (found == kEntryKinds.end()) {
    throw Failure(fmt::format("the ledger has an entry of the kind `{}`; use a newer tollgate", printable(word)));
  }
  return found->kind;
}

Entry read_entry(const SqlStatement& row) {
  int column = 0;
  const auto text = [&] { return std::string(row.text(column++)); };
  const auto integer = [&] { return row.integer(column++); };
  const auto instant = [&] { return row.instant(column++); };
  const auto unless_null = [&](auto read) {
    const bool null = row.is_null(column);
    const auto value = read();
    return null ? std::nullopt : std::optional(value);
  };
  Entry entry{.number = integer()};
  auto& [number, run, posting] = entry;
  posting.amount = row.is_null(column) ? std::nullopt : std::optional(read_amount(row, column));
  column += 2;
  posting.unit = text();
  posting.kind = read_kind(row.text(column++));
  run.started = integer() != 0;
  for (std::string* field : {&run.job, &run.cluster, &run.account, &run.user, &run.partition, &posting.gpu_type}) {
    *field = text();
  }
  run.start = instant();
  run.end = instant();
  posting.recorded = instant();
  posting.revision = integer();
  run.elapsed = std::chrono::seconds(integer());
  run.raw_id = unless_null(integer).value_or(parse_integer(run.job).value_or(0));
  run.other_start = unless_null(instant);
  run.submit = unless_null(instant);
  run.time_limit = unless_null([&] { return std::chrono::minutes(integer()); });
  posting.card = unless_null(integer);
  for (std::string* field : {&posting.source, &run.qos, &run.state, &run.tres, &run.name, &posting.note}) {
    *field = text();
  }
  run.local_times = unless_null(integer).value_or(posting.source == "import" ? 1 : 0) != 0;
  posting.gpu_share = row.is_null(column) ? std::nullopt : std::optional(or_throw(parse_fraction(row.text(column))));
  ++column;
  run.forgiven = std::chrono::seconds(unless_null(integer).value_or(0));
  run.before_resize = std::chrono::seconds(unless_null(integer).value_or(0));
  for (std::string* field : {&run.reservation, &posting.category, &posting.key, &posting.billed_in}) {
    *field = text();
  }
  return entry;
}

std::optional<std::string_view> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

void add_rows(SqlStatement& query, std::vector<Entry>& entries) {
  try {
    while (query.step()) {
      entries.push_back(read_entry(query));
    }
  } catch (...) {
    query.reset();
    throw;
  }
}

/// `spare` holds the digits of one that SQLite's integers cannot.
void add_wide_integer(SqlStatement& statement, Fraction::Integer value, std::string& spare) {
  if (value >= INT64_MIN && value <= INT64_MAX) {
    statement.add(static_cast<std::int64_t>(value));
  } else {
    statement.add(spare = fmt::format("{}", value));
  }
}

}  // namespace

Fraction read_amount(const SqlStatement& row, int first) {
  if (row.is_integer(first) && row.is_integer(first + 1) && row.integer(first + 1) != 0) {
    return {row.integer(first), row.integer(first + 1)};
  }
  return or_throw(parse_fraction(fmt::format("{}/{}", row.text(first), row.text(first + 1))));
}

void add_amount(const SqlStatement& row, int first, Sum& sum) {
  if (row.is_integer(first) && row.is_integer(first + 1) && row.integer(first + 1) > 0) {
    sum.add(row.integer(first), row.integer(first + 1));
  } else {
    sum.add(read_amount(row, first));
  }
}

void require_in_range(Ledger& ledger, const Sum& total) {
  if (!total.is_huge()) {
    return;
  }
  SqlStatement rows = ledger.database().prepare(
      "SELECT DISTINCT job FROM entries WHERE abs(CAST(numerator AS DOUBLE PRECISION) / denominator) > 1e18");
  Names jobs;
  while (rows.step()) {
    jobs.emplace_back(rows.text(0));
  }
  throw Failure(fmt::format("job {} has an amount too large to add up; `tollgate refund --job` takes it back",
                            printable(join(jobs, ","))));
}

Ledger::Ledger(OpenedLedger opened)
    : database_(std::move(opened.database)),
      copy_(std::move(opened.copy)),
      tree_(database_),
      by_number_(database_.prepare("SELECT * FROM entries WHERE id = ?")),
      of_run_(database_.prepare("SELECT * FROM entries WHERE job = ? AND start = ? AND cluster = ? ORDER BY revision")),
      by_job_(database_.prepare("SELECT * FROM entries WHERE job = ? AND start BETWEEN ? AND ? AND revision = 0")),
      by_raw_id_(
          database_.prepare("SELECT * FROM entries WHERE raw_id = ? AND start BETWEEN ? AND ? AND revision = 0")),
      by_key_(database_.prepare("SELECT * FROM entries WHERE key = ?")) {}

std::string Ledger::condition(const Selection& selection) {
  return selection.condition(selection.under.empty() ? tree_ : tree(selection.through));
}

void Ledger::append(const FinishedRun& run, const Posting& posting) {
  std::string numerator;
  std::string denominator;
  SqlStatement& insert =
      insert_ ? *insert_ : insert_.emplace(database_.connection().prepare_rows("entries", kEntryColumns));
  if (std::exchange(appended_in_, database_.transactions()) != database_.transactions()) {
    appended_ = last_number();
  }
  insert.with(++appended_);
  if (posting.amount) {
    add_wide_integer(insert, posting.amount->numerator(), numerator);
    add_wide_integer(insert, posting.amount->denominator(), denominator);
    insert.add(posting.unit);
  } else {
    insert.with(appended_, std::nullopt, std::nullopt, std::nullopt);
  }
  const std::string job = run.label();
  const bool has_two_ids = run.raw_id != 0 && parse_integer(job) != run.raw_id;
  [&](const auto&... values) {
    (insert.add(values), ...);
    insert.run();
  }(posting.kind_word(), std::int64_t{run.started ? 1 : 0}, job, run.cluster, run.account, run.user, run.partition,
    posting.gpu_type, run.start, run.end, posting.recorded, posting.revision, run.elapsed,
    has_two_ids ? std::optional(run.raw_id) : std::nullopt, run.other_start, run.submit, run.time_limit, posting.card,
    posting.source, run.qos, run.state, run.tres, run.name, posting.note, std::int64_t{run.local_times ? 1 : 0},
    posting.gpu_share ? std::optional(posting.gpu_share->exact()) : std::nullopt, run.forgiven, run.before_resize,
    unless_empty(run.reservation), unless_empty(posting.category), unless_empty(posting.key),
    unless_empty(posting.billed_in));
}

std::vector<Entry> Ledger::runs_near(const FinishedRun& run, std::chrono::seconds reach) {
  const Instant from = std::min(run.start - reach, run.submit.value_or(run.start));
  const Instant to = std::max(run.start + reach, run.end);
  std::vector<Entry> found;
  const auto look_up = [&](SqlStatement& query, const auto& id) { add_rows(query.with(id, from, to), found); };
  const std::string label = run.label();
  look_up(by_job_, label);
  const std::int64_t raw_id = run.raw_id != 0 ? run.raw_id : parse_integer(label).value_or(0);
  if (raw_id != 0) {
    look_up(by_raw_id_, raw_id);
  }
  if (raw_id != 0 && parse_integer(label) != raw_id) {
    look_up(by_job_, std::to_string(raw_id));
  }
  std::ranges::sort(found, {}, &Entry::number);
  const auto repeated = std::ranges::unique(found, {}, &Entry::number);
  found.erase(repeated.begin(), repeated.end());
  return found;
}

std::vector<Entry> Ledger::entries_of_run(const Entry& entry) {
  std::vector<Entry> found;
  add_rows(of_run_.with(entry.run.job, entry.run.start, entry.run.cluster), found);
  return found;
}

Entry Ledger::entry(std::int64_t number) {
  std::vector<Entry> found;
  add_rows(by_number_.with(number), found);
  return std::move(found.at(0));
}

std::optional<Entry> Ledger::entry_with_key(const std::string& key) {
  std::vector<Entry> found;
  add_rows(by_key_.with(key), found);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<Entry> Ledger::entries(const Selection& selection, std::int64_t after, std::int64_t most) {
  SqlStatement query = database_.prepare(
      fmt::format("SELECT * FROM entries WHERE {} AND id > ? ORDER BY id LIMIT ?", condition(selection)));
  std::vector<Entry> found;
  add_rows(query.with(after, most), found);
  return found;
}

void Ledger::for_each(const Selection& selection, const std::function<void(const Entry&)>& visit) {
  const std::int64_t last = last_number();
  for (auto page = entries(selection, 0, kEntriesInPage); !page.empty();
       page = entries(selection, page.back().number, kEntriesInPage)) {
    for (const Entry& entry : page) {
      if (entry.number > last) {
        return;
      }
      visit(entry);
    }
  }
}

std::int64_t Ledger::scan(std::string_view columns, const Selection& selection,
                          const std::function<void(const SqlStatement&)>& visit, std::int64_t after) {
  SqlStatement query = database_.prepare(
      fmt::format("SELECT {} FROM entries WHERE {} AND id > ? AND id <= ? ORDER BY id", columns, condition(selection)));
  const std::int64_t last = last_number();
  Progress progress("adding up", last);
  for (std::int64_t done = after; done < last; done += kEntriesInScan) {
    if (done > after) {
      progress.show(done, done);
    }
    query.with(done, std::min(done + kEntriesInScan, last));
    while (query.step()) {
      visit(query);
    }
  }
  return last;
}

bool Ledger::has_name(std::string_view column, const std::string& name) {
  return database_.prepare(fmt::format(R"(SELECT 1 FROM entries WHERE "{}" = ? LIMIT 1)", column)).with(name).step();
}

std::optional<Instant> Ledger::last_live_end(const std::string& cluster) {
  SqlStatement last = database_.prepare(
      R"(SELECT "end" FROM entries WHERE cluster = ? AND source IN ('journal', 'reconcile') ORDER BY id DESC LIMIT 1)");
  return last.with(cluster).step() ? std::optional(last.instant(0)) : std::nullopt;
}

Names Ledger::names_in(std::string_view column) {
  Names names;
  SqlStatement rows =
      database_.prepare(fmt::format(R"(SELECT DISTINCT "{0}" FROM entries WHERE "{0}" != '' ORDER BY 1)", column));
  while (rows.step()) {
    names.emplace_back(rows.text(0));
  }
  return names;
}

std::vector<Period> Ledger::periods() {
  std::vector<Period> periods;
  SqlStatement rows = database_.prepare(
      "SELECT name, ends, last_entry, last_grant, closed, author, last_account, "
      "name >= (SELECT value FROM settings WHERE settings.name = 'rooted_from'), rules FROM periods ORDER BY name");
  while (rows.step()) {
    periods.push_back({std::string(rows.text(0)), rows.instant(1), rows.integer(2), rows.integer(3), rows.instant(4),
                       std::string(rows.text(5)), rows.integer(6), rows.integer(7) != 0,
                       static_cast<Rules>(rows.integer(8))});
  }
  return periods;
}

const AccountTree& Ledger::tree(const std::optional<Period>& period) {
  const std::int64_t last = period && period->last_account != 0 ? std::max<std::int64_t>(period->last_account, 0)
                                                                : database_.last_id("accounts");
  if (last != tree_.last_record()) {
    tree_ = AccountTree(database_, last);
  }
  tree_.is_rooted = !period || period->is_rooted;
  return tree_;
}

std::int64_t Ledger::last_number() { return database_.last_id("entries"); }

std::int64_t Ledger::count_unpriced() {
  return database_.prepare(fmt::format("SELECT count(*) FROM entries WHERE {}", condition({.unpriced = true})))
      .scalar();
}

std::int64_t Ledger::keep_card(const std::string& fingerprint, const PolicyFiles& files) {
  if (const auto kept = database_.prepare("SELECT id FROM cards WHERE fingerprint = ?").with(fingerprint).scalar()) {
    return kept;
  }
  const std::int64_t number = database_.last_id("cards") + 1;
  database_.prepare("INSERT INTO cards VALUES (?, ?, ?)").with(number, fingerprint, pack_policy_files(files)).run();
  return number;
}

Result<PolicyFiles> Ledger::card(std::int64_t number) {
  SqlStatement query = database_.prepare("SELECT policy FROM cards WHERE id = ?");
  return unpack_policy_files(query.with(number).step() ? query.text(0) : "");
}

TimeZone Ledger::zone() {
  const std::string name = database_.setting("timezone");
  return name.empty() ? TimeZone() : or_throw(load_time_zone(name));
}

void Ledger::set_zone(const TimeZone& zone) { database_.set("timezone", zone.name()); }

std::map<std::string, std::int64_t> Ledger::journal_positions() {
  std::map<std::string, std::int64_t> positions;
  for (SqlStatement rows = database().prepare("SELECT segment, position FROM journal_positions"); rows.step();) {
    positions.emplace(rows.text(0), rows.integer(1));
  }
  return positions;
}

}  // namespace tollgate::acct
