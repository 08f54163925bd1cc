#include "acct/ledger/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "model/user.h"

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

std::int64_t sql_time(Instant instant) { return instant.time_since_epoch().count(); }

std::string is_one_of(std::string_view column, Names names) {
  std::ranges::transform(names, names.begin(), sql_text);
  return fmt::format(R"("{}" IN ({}))", column, join(names, ","));
}

/// The plus keeps the database from taking this for the range of ids to scan.
std::string is_reached_by(const Period& period) {
  return fmt::format(R"((+id <= {} AND "end" < {}))", period.last_entry, sql_time(period.ends));
}

/// In halves, since SQLite limits how deep an expression is.
std::string any_holds(std::span<const std::string> conditions) {
  const std::size_t half = conditions.size() / 2;
  return half == 0 ? conditions.front()
                   : fmt::format("({} OR {})", any_holds(conditions.first(half)), any_holds(conditions.subspan(half)));
}

std::string is_under_any(const Names& ancestors, const AccountTree& tree) {
  if (tree.is_rooted && contains(ancestors, kRootAccount)) {
    return "1 = 1";
  }
  std::map<std::pair<Instant, Instant>, Names> by_time;
  for (const auto& [account, from, to] : tree.stays_under(ancestors)) {
    by_time[{from, to}].push_back(account);
  }
  Names conditions;
  for (const auto& [time, accounts] : by_time) {
    conditions.push_back(
        fmt::format("({}{}{})", is_one_of("account", accounts),
                    time.first == Instant::min() ? "" : fmt::format(" AND start >= {}", sql_time(time.first)),
                    time.second == Instant::max() ? "" : fmt::format(" AND start < {}", sql_time(time.second))));
  }
  return any_holds(conditions);
}

}  // namespace

std::string_view Selection::date_column() const {
  constexpr std::array<std::string_view, 3> kColumns{"start", R"("end")", "recorded"};
  return kColumns.at(static_cast<std::size_t>(dated_by));
}

std::string Selection::condition(const AccountTree& tree) const {
  std::string sql = "1 = 1";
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
    sql += fmt::format(
        " AND id IN (SELECT id FROM entries WHERE job = {0} OR raw_id = {1} OR"
        " (job > {0} || '+' AND job < {0} || ',') OR (job > {0} || '_' AND job < {0} || '`'))",
        sql_text(job), parse_integer(job).value_or(-1));
  }
  sql += from ? fmt::format(" AND {} >= {}", date_column(), sql_time(*from)) : "";
  sql += to ? fmt::format(" AND {} < {}", date_column(), sql_time(*to)) : "";
  const std::string_view or_moved = amended_in_any_account ? kOrIsAmended : "";
  for (const auto& [column, member] : kNameColumns) {
    if (const Names& names = this->*member; !names.empty()) {
      sql += fmt::format(" AND ({}{})", is_one_of(column, names), member == &Selection::accounts ? or_moved : "");
    }
  }
  if (!under.empty()) {
    sql += fmt::format(" AND ({}{})", is_under_any(under, tree), or_moved);
  }
  if (seen_by) {
    const auto& [user, coordinated] = *seen_by;
    sql += fmt::format(" AND ({}{})", is_one_of("user", {user}),
                       coordinated.empty() ? "" : " OR " + is_one_of("account", coordinated));
  }
  if (during) {
    sql += fmt::format(R"( AND start < {} AND "end" > {})", sql_time(during->second), sql_time(during->first));
  }
  if (through) {
    sql += fmt::format(" AND ({}{})", is_reached_by(*through),
                       last_billed_elsewhere == 0
                           ? ""
                           : fmt::format(" OR (+id <= {} AND billed_in IS NOT NULL)", last_billed_elsewhere));
  }
  sql += after ? " AND NOT " + is_reached_by(*after) : "";
  sql += is_billed_here ? " AND billed_in IS NULL" : "";
  return sql;
}

}  // namespace tollgate::acct
