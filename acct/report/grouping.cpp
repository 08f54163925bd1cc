#include "acct/report/grouping.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tollgate::acct {

const Names& report_dimensions() {
  static const Names dimensions{"account", "parent", "user",    "partition", "gpu_type",    "month",   "period",
                                "qos",     "state",  "cluster", "day",       "reservation", "category"};
  return dimensions;
}

Grouping::Grouping(Ledger& ledger, GroupBy by, const Selection& selection, const TimeZone& zone)
    : by_(std::move(by)),
      dated_by_(selection.dated_by),
      zone_(zone),
      tree_(&ledger.tree(selection.through)),
      periods_(ledger.periods()) {
  for (const std::string& name : by_.dimensions) {
    const auto place = static_cast<int>(std::ranges::count(columns_, ','));
    const auto add = [&](Kind kind, std::string_view columns) {
      kinds_.emplace_back(kind, place);
      columns_.append(", ").append(columns);
    };
    if (name == "month") {
      add(Kind::month, selection.date_column());
    } else if (name == "day") {
      add(Kind::day, selection.date_column());
    } else if (name == "category") {
      add(Kind::column, "CASE WHEN job != '' THEN 'jobs' WHEN category IS NULL THEN 'other' ELSE category END");
    } else if (name == "parent") {
      add(Kind::parent, "account, start");
    } else if (name == "period") {
      add(Kind::period, R"(id, "end", billed_in)");
    } else {
      add(Kind::column, fmt::format(R"("{}")", name));
    }
  }
}

std::string_view Grouping::key(std::size_t dimension, const SqlStatement& row, int first) {
  const int column = first + kinds_[dimension].second;
  switch (kinds_[dimension].first) {
    case Kind::month:
      return month_of(row.instant(column));
    case Kind::day:
      return day_of(row.instant(column));
    case Kind::parent:
      return parent_of(row.text(column), row.instant(column + 1));
    case Kind::period:
      return row.is_null(column + 2) ? period_of(periods_, row.integer(column), row.instant(column + 1))
                                     : kBilledElsewhere;
    default:
      return row.text(column);
  }
}

Names Grouping::keys(const Entry& entry) {
  const auto& [number, run, posting] = entry;
  const Instant time = std::array{run.start, run.end, posting.recorded}.at(static_cast<std::size_t>(dated_by_));
  const std::string category = entry.category();
  const std::array<std::string_view, 13> all{
      run.account,
      parent_of(run.account, run.start),
      run.user,
      run.partition,
      posting.gpu_type,
      month_of(time),
      posting.billed_in.empty() ? period_of(periods_, number, run.end) : kBilledElsewhere,
      run.qos,
      run.state,
      run.cluster,
      day_of(time),
      run.reservation,
      category};
  Names keys;
  for (const std::string& name : by_.dimensions) {
    keys.emplace_back(all.at(std::ranges::find(report_dimensions(), name) - report_dimensions().begin()));
  }
  return keys;
}

std::string_view Grouping::month_of(Instant instant) {
  if (instant < month_from_ || instant >= month_to_) {
    const cctz::civil_month month(cctz::convert(instant, zone_));
    month_from_ = month_start(month, zone_);
    month_to_ = month_start(month + 1, zone_);
    month_ = month_name(month);
  }
  return month_;
}

std::string_view Grouping::day_of(Instant instant) {
  if (instant < day_from_ || instant >= day_to_) {
    const cctz::civil_day day(cctz::convert(instant, zone_));
    day_from_ = cctz::convert(cctz::civil_second(day), zone_);
    day_to_ = cctz::convert(cctz::civil_second(day + 1), zone_);
    day_ = cctz::format("%Y-%m-%d", instant, zone_);
  }
  return day_;
}

std::string_view Grouping::parent_of(std::string_view account, Instant start) const {
  if (by_.level == 0) {
    return tree_->parent_at(account, start);
  }
  const std::vector<std::string_view> line = tree_->line_at(account, start);
  // Slurm's top is root. A file may begin below that.
  const std::size_t depth = line.size() - (line.back() == "root" ? 1 : 0);
  return line[depth - std::min(depth, by_.level)];
}

}  // namespace tollgate::acct
