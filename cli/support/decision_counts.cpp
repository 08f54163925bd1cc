#include "cli/support/decision_counts.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/support/accounting.h"
#include "cli/support/decisions.h"

namespace tollgate::cli {
namespace {

/// For any key but "rule".
std::string value_under(std::string_view key, const DecisionRecord& record, const TimeZone& zone) {
  if (key == "user") {
    return owner_name(record);
  }
  if (key == "verdict") {
    return record.accepted ? "accept" : "refuse";
  }
  if (key == "day" || key == "hour") {
    return cctz::format(key == "day" ? "%E4Y-%m-%d" : "%E4Y-%m-%d %H:00", record.at, zone);
  }
  if (key == "hook" || key == "policy") {
    return key == "hook" ? record.hook : record.policy;
  }
  return key == "partition" ? record.partition : record.account;
}

}  // namespace

Names rules_in(const DecisionRecord& record) {
  Names rules;
  for (const auto* notes : {&record.rewrites, &record.exceptions, &record.findings}) {
    for (const RecordedNote& note : *notes) {
      add_once(rules, note.rule);
    }
  }
  return rules;
}

DecisionCounts::DecisionCounts(Names by, Names rules, TimeZone zone)
    : by_(std::move(by)), rules_(std::move(rules)), zone_(zone) {
  const Names keys{"user", "rule", "verdict", "day", "hour", "hook", "partition", "account", "policy"};
  for (const std::string& key : by_) {
    if (!contains(keys, key)) {
      throw Failure(fmt::format("--by: decisions have no `{}`; {}", printable(key), suggest(key, keys)));
    }
  }
}

void DecisionCounts::add(const DecisionRecord& record) {
  if (!contains(by_, "rule")) {
    count(record, rules_);
    return;
  }
  for (const std::string& rule : rules_in(record)) {
    if (rules_.empty() || contains(rules_, rule)) {
      count(record, {rule});
    }
  }
}

void DecisionCounts::count(const DecisionRecord& record, const Names& rules) {
  Names values;
  for (const std::string& key : by_) {
    values.push_back(key == "rule" ? rules.front() : value_under(key, record, zone_));
  }
  const auto any = [&](const std::vector<RecordedNote>& notes, std::string_view kind) {
    return std::ranges::any_of(
        notes, [&](const RecordedNote& it) { return it.kind == kind && (rules.empty() || contains(rules, it.rule)); });
  };
  Tally& tally = tallies_[values];
  ++tally.decisions;
  tally.refused += !record.accepted && (rules.empty() || any(record.findings, "refusal")) ? 1 : 0;
  tally.audited += any(record.findings, "audit") ? 1 : 0;
  tally.rewritten += any(record.rewrites, "") ? 1 : 0;
  tally.excepted += any(record.exceptions, "") ? 1 : 0;
  tally.last = std::max(tally.last, record.at);
}

Json DecisionCounts::rows() const {
  std::vector<std::pair<Names, Tally>> sorted(tallies_.begin(), tallies_.end());
  if (!contains({"day", "hour"}, by_.front())) {
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& row) { return row.second.decisions; });
  }
  Json rows = Json::array();
  for (const auto& [values, tally] : sorted) {
    Json& row = rows.emplace_back(Json::object());
    for (std::size_t index = 0; index < by_.size(); ++index) {
      row[by_[index]] = values[index].empty() ? Json() : Json(values[index]);
    }
    row.update({{"decisions", tally.decisions},
                {"refused", tally.refused},
                {"audited", tally.audited},
                {"rewritten", tally.rewritten},
                {"excepted", tally.excepted},
                {"last", format_instant(tally.last, zone_)}});
  }
  return rows;
}

void DecisionCounts::print() const {
  Names heading = by_;
  heading.insert(heading.end(), {"decisions", "refused", "audited", "rewritten", "excepted", "last"});
  std::vector<Names> table{heading};
  for (const Json& row : rows()) {
    Names& cells = table.emplace_back();
    for (const Json& cell : row) {
      cells.push_back(cell.is_string() ? cell.get<std::string>() : cell.is_null() ? "-" : cell.dump());
    }
    cells.back() = cells.back().substr(0, 10) + ' ' + cells.back().substr(11, 8);
  }
  print_figures(table, by_.size(), heading.size() - 2);
}

}  // namespace tollgate::cli
