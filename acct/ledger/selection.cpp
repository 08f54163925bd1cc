#include "acct/ledger/selection.h"

#include <fmt/format.h>

#include <array>

namespace tollgate::acct {
namespace {

constexpr auto kNameColumns = std::to_array<std::pair<std::string_view, Names Selection::*>>({
    {"account", &Selection::accounts},
    {"user", &Selection::users},
    {"partition", &Selection::partitions},
    {"cluster", &Selection::clusters},
    {"state", &Selection::states},
});

constexpr std::string_view kOrIsAmended =
    " OR EXISTS (SELECT 1 FROM entries AS later WHERE later.job = entries.job AND later.start = entries.start AND "
    "later.cluster = entries.cluster AND later.revision > 0)";

}  // namespace

std::string_view Selection::date_column() const {
  constexpr std::array<std::string_view, 3> kColumns{"start", R"("end")", "recorded"};
  return kColumns.at(static_cast<std::size_t>(dated_by));
}

std::string Selection::condition() const {
  std::string sql = "1";
  if (unpriced) {
    // A price that came after a period was closed does not change that period.
    sql = fmt::format(
        "unit IS NULL AND NOT EXISTS (SELECT 1 FROM entries AS later WHERE later.job = entries.job AND later.start = "
        "entries.start AND later.cluster = entries.cluster AND later.revision > 0 AND +later.id <= {})",
        through ? through->last_entry : INT64_MAX);
  }
  sql += corrections ? " AND revision > 0" : "";
  if (!job.empty()) {
    // In the order of bytes, "12+" and "12_" are followed by "12," and "12`".
    sql +=
        " AND id IN (SELECT id FROM entries WHERE job = :job OR raw_id = :job OR"
        " (job > :job || '+' AND job < :job || ',') OR (job > :job || '_' AND job < :job || '`'))";
  }
  sql += from ? fmt::format(" AND {} >= ?", date_column()) : "";
  sql += to ? fmt::format(" AND {} < ?", date_column()) : "";
  const std::string_view or_moved = amended_in_any_account ? kOrIsAmended : "";
  for (const auto& [column, member] : kNameColumns) {
    if (const Names& names = this->*member; !names.empty()) {
      sql += fmt::format(R"( AND ("{}" IN ({}){}))", column, join(Names(names.size(), "?"), ","),
                         member == &Selection::accounts ? or_moved : "");
    }
  }
  if (!under.empty()) {
    sql += fmt::format(" AND ({}{})", join(Names(under.size(), "is_under(account, start, ?)"), " OR "), or_moved);
  }
  for (const auto& [period, word] : {std::pair(&through, ""), {&after, "NOT"}}) {
    if (*period) {
      // The plus keeps SQLite from taking this for the range of ids to scan.
      sql += fmt::format(R"( AND {} (+id <= {} AND "end" < {}))", word, (*period)->last_entry,
                         (*period)->ends.time_since_epoch().count());
    }
  }
  return sql;
}

void Selection::bind(SqlStatement& statement) const {
  if (!job.empty()) {
    statement.add(job);
  }
  for (const auto& limit : {from, to}) {
    if (limit) {
      statement.add(*limit);
    }
  }
  for (const auto& [column, member] : kNameColumns) {
    for (const std::string& name : this->*member) {
      statement.add(name);
    }
  }
  for (const std::string& account : under) {
    statement.add(account);
  }
}

}  // namespace tollgate::acct
