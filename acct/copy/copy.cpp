#include "acct/copy/copy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "acct/copy/merge.h"
#include "acct/ledger/clusters.h"
#include "acct/ledger/tables.h"
#include "acct/progress.h"

namespace tollgate::acct {
namespace {

/// Of every field. Digests are added up, so that the order of rows does not matter.
std::size_t digest_of(const Entry& entry) {
  const auto& [number, run, it] = entry;
  const auto second = [](const std::optional<Instant>& time) { return time ? time->time_since_epoch().count() : -1; };
  const auto exact = [](const std::optional<Fraction>& amount) { return amount ? amount->exact() : ""; };
  const std::array<std::int64_t, 14> numbers{run.raw_id,
                                             run.started,
                                             second(run.submit),
                                             second(run.start),
                                             second(run.other_start),
                                             second(run.end),
                                             run.local_times,
                                             run.elapsed.count(),
                                             run.time_limit ? run.time_limit->count() : -1,
                                             run.forgiven.count(),
                                             run.before_resize.count(),
                                             it.revision,
                                             it.card.value_or(-1),
                                             second(it.recorded)};
  const Names texts{run.cluster,
                    run.job,
                    run.name,
                    run.user,
                    run.account,
                    run.partition,
                    run.qos,
                    run.state,
                    run.tres,
                    run.reservation,
                    std::string(it.kind_word()),
                    exact(it.amount),
                    it.unit,
                    it.note,
                    it.gpu_type,
                    it.source,
                    exact(it.gpu_share),
                    it.category,
                    it.key,
                    it.billed_in};
  return std::hash<std::string>()(fmt::format("{}|{}", fmt::join(numbers, "|"), join(texts, "|")));
}

std::size_t digest_of_table(Database& database, std::string_view table) {
  std::size_t digest = 0;
  for (SqlStatement rows = database.prepare(fmt::format("SELECT * FROM {}", table)); rows.step();) {
    std::string line;
    for (int column = 0; column < rows.columns(); ++column) {
      line.append(rows.is_null(column) ? "NULL" : rows.text(column)) += '|';
    }
    digest += std::hash<std::string>()(line);
  }
  return digest;
}

void require_same(std::size_t written, std::size_t read, std::string_view table) {
  if (written != read) {
    throw Failure(fmt::format("the {} read back otherwise than they were written, so nothing was copied", table));
  }
}

void copy_table(Database& source, Database& target, const SchemaStep& table) {
  if (table.kind == SchemaStep::Kind::table) {
    target.execute(fmt::format("DELETE FROM {}", table.table));
  }
  std::optional<SqlStatement> insert;
  for (SqlStatement rows = source.prepare(fmt::format("SELECT * FROM {}", table.table)); rows.step();) {
    if (!insert) {
      insert.emplace(target.connection().prepare_rows(table.table, rows.columns()));
    }
    insert->reset();
    for (int column = 0; column < rows.columns(); ++column) {
      insert->add(rows.is_null(column) ? std::nullopt : std::optional(rows.text(column)));
    }
    insert->run();
  }
  require_same(digest_of_table(source, table.table), digest_of_table(target, table.table), table.table);
}

/// Allowances are not copied: each cluster asks anew, once all have moved.
void copy_whole(Ledger& source, Ledger& target, bool dry_run, Copied& copied) {
  copied.is_whole = true;
  copied.grants = source.database().last_id("grants");
  copy_entries(source, target, dry_run, [](const Entry& /*entry*/) { return true; }, copied);
  if (dry_run) {
    return;
  }
  for (const SchemaStep& step : kSchemaSteps) {
    const bool is_table = step.kind == SchemaStep::Kind::table || step.kind == SchemaStep::Kind::append_only_table;
    if (is_table && step.table != "entries" && step.table != "allowances") {
      copy_table(source.database(), target.database(), step);
    }
  }
  target.database().execute("UPDATE clusters SET shares = 0");
}

/// So that no collector enters its old moves again.
void copy_tree_marks(Database& source, Database& target) {
  for (const ClusterRecord& cluster : read_clusters(source)) {
    const std::string taken = source.setting(tree_taken_setting(source, cluster.name));
    if (!taken.empty() && target.setting(tree_taken_setting(target, cluster.name)).empty()) {
      target.set(tree_taken_setting(target, cluster.name), taken);
    }
  }
}

}  // namespace

void copy_entries(Ledger& source, Ledger& target, bool dry_run, const std::function<bool(Entry&)>& prepare,
                  Copied& copied) {
  constexpr std::int64_t kEntriesReadBack = 2000;
  std::int64_t last = target.last_number();
  std::size_t written = 0;
  Progress progress("copying", source.last_number());
  source.for_each({}, [&](Entry entry) {
    progress.show(entry.number, entry.number);
    if (!prepare(entry)) {
      return;
    }
    ++copied.entries;
    if (!dry_run && copied.clashes.empty()) {
      target.append(entry.run, entry.posting);
      written += digest_of(entry);
    }
  });
  std::size_t read = 0;
  for (auto page = target.entries({}, last, kEntriesReadBack); !page.empty();
       page = target.entries({}, last, kEntriesReadBack)) {
    std::ranges::for_each(page, [&](const Entry& entry) { read += digest_of(entry); });
    last = page.back().number;
  }
  require_same(written, read, "entries");
}

Copied copy_ledger(Ledger& source, Ledger& target, const CopyOptions& options) {
  const Transaction reading(source.database(), Transaction::Kind::read);
  Transaction writing(target.database(), options.dry_run ? Transaction::Kind::read : Transaction::Kind::write);
  const bool is_empty = target.periods().empty() &&
                        target.database().prepare("SELECT count(*) FROM contacts").scalar() == 0 &&
                        std::ranges::all_of(std::array{"entries", "grants", "accounts"},
                                            [&](const char* table) { return target.database().last_id(table) == 0; });
  Copied copied;
  if (is_empty) {
    copy_whole(source, target, options.dry_run, copied);
  } else {
    merge_ledger(source, target, options, copied);
  }
  if (!options.dry_run && copied.clashes.empty()) {
    copy_tree_marks(source.database(), target.database());
    writing.commit();
  }
  return copied;
}

}  // namespace tollgate::acct
