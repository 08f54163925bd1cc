#include "acct/report/replay.h"

#include <fmt/format.h>
#include <numeric>
#include <set>

#include "acct/report/amounts.h"
#include "acct/report/csv.h"
#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "cli/support/selection.h"

namespace tollgate::cli {
namespace {

Json replayed_jobs_json(const acct::ReplayedJobs& jobs) {
  Json list = Json::array();
  for (const auto& [job, user, account, rules, messages] : jobs.listed) {
    list.push_back({{"job", job}, {"user", user}, {"account", account}, {"rules", rules}, {"messages", messages}});
  }
  return {{"count", jobs.count}, {"by_rule", jobs.by_rule}, {"jobs", list}};
}

/// To a tenth; nothing where there was no charge before.
std::optional<Fraction> percent_changed(const acct::ReplayedBill& bill) {
  const auto near = [](const Sum& sum) { return sum.value().rounded_to(); };
  const Fraction before = near(bill.before);
  return before == 0 ? std::nullopt : std::optional(((near(bill.after) - before) / before * 1000).round() / 10);
}

Json replayed_bills_json(const Names& by, const std::vector<acct::ReplayedBill>& bills) {
  Json list = Json::array();
  for (const acct::ReplayedBill& bill : bills) {
    Json& row = list.emplace_back(Json::object());
    for (std::size_t index = 0; index < bill.keys.size(); ++index) {
      row[by[index]] = bill.keys[index];
    }
    const auto percent = percent_changed(bill);
    row.update({{"unit", bill.unit},
                {"before", sum_json(bill.before)},
                {"after", sum_json(bill.after)},
                {"change", sum_json(bill.after.minus(bill.before))},
                {"percent", percent ? number_json(*percent) : Json()},
                {"refused", sum_json(bill.refused)}});
  }
  return list;
}

Json replay_json(const acct::Replay& replay, const Names& by, bool judged) {
  return {{"runs", replay.runs},
          {"rules_tried", judged},
          {"refused", replayed_jobs_json(replay.refused)},
          {"changed", replayed_jobs_json(replay.changed)},
          {"flagged", replayed_jobs_json(replay.flagged)},
          {"by", by},
          {"accounts", replayed_bills_json(by, replay.bills)},
          {"totals", replayed_bills_json(by, replay.totals)},
          {"not_judged", {{"rules", replay.blind_rules}, {"runs", remarks_json(replay.not_judged)}}},
          {"unpriced", acct::count_runs(replay.unpriced)},
          {"unpriced_reasons", remarks_json(replay.unpriced)}};
}

void print_replayed_jobs(const acct::ReplayedJobs& jobs, std::string_view fate) {
  Names rules;
  for (const auto& [rule, count] : jobs.by_rule) {
    rules.push_back(fmt::format("{} by [{}]", count, printable(rule)));
  }
  fmt::print("{} would be {}{}{}\n", counted(jobs.count, "job"), fate, rules.empty() ? "" : ": ", join(rules, ", "));
  std::vector<Names> rows;
  for (const acct::ReplayedJob& job : jobs.listed) {
    rows.push_back({job.job, job.user, job.account, join(job.messages, " ")});
  }
  print_table(rows);
  if (const auto more = jobs.count - std::ssize(jobs.listed); more > 0) {
    fmt::print("  and {} more; --list shows as many as you say\n", more);
  }
}

void print_replayed_bills(const acct::Replay& replay, const Names& by) {
  std::vector<Names> table{by};
  table.front().insert(table.front().end(), {"charged", "proposed", "change", "percent", "for refused jobs", "unit"});
  std::vector<Fraction> all;
  std::ranges::for_each(replay.bills,
                        [&](const auto& bill) { all.insert(all.end(), {bill.before.value(), bill.after.value()}); });
  const int places = acct::decimals_for(all);
  const auto signed_amount = [](const Fraction& amount, int decimals) {
    return (amount > 0 ? "+" : "") + acct::format_amount(amount, decimals);
  };
  for (const acct::ReplayedBill& total : replay.totals) {
    std::vector<acct::ReplayedBill> bills;
    std::ranges::copy_if(replay.bills, std::back_inserter(bills),
                         [&](const auto& it) { return it.unit == total.unit; });
    const auto column = [&](Sum acct::ReplayedBill::* member) {
      std::vector<Fraction> amounts;
      std::ranges::for_each(bills, [&](const auto& bill) { amounts.push_back((bill.*member).value()); });
      amounts = acct::rounded_to_add_up(amounts, (total.*member).value(), places);
      amounts.push_back(std::accumulate(amounts.begin(), amounts.end(), Fraction()));
      return amounts;
    };
    const auto before = column(&acct::ReplayedBill::before);
    const auto after = column(&acct::ReplayedBill::after);
    const auto refused = column(&acct::ReplayedBill::refused);
    bills.push_back(total);
    for (std::size_t index = 0; index < bills.size(); ++index) {
      Names& cells = table.emplace_back(bills[index].keys.empty() ? Names{"total"} : bills[index].keys);
      cells.resize(by.size());
      const auto percent = percent_changed(bills[index]);
      cells.insert(cells.end(), {acct::format_amount(before[index], places), acct::format_amount(after[index], places),
                                 signed_amount(after[index] - before[index], places),
                                 percent ? signed_amount(*percent, 1) + '%' : "-",
                                 acct::format_amount(refused[index], places), total.unit});
    }
  }
  print_figures(table, by.size(), by.size() + 4);
}

void print_replayed_csv(const acct::Replay& replay, const Names& by, const acct::Csv& csv) {
  fmt::print("{}", csv.header(join(by, ",") + ",charged,proposed,change,percent,refused,unit"));
  for (const acct::ReplayedBill& bill : replay.bills) {
    std::ranges::for_each(bill.keys, [&](const std::string& key) { fmt::print("{},", csv.text(key)); });
    const auto percent = percent_changed(bill);
    fmt::print("{},{},{},{},{},{}\n", bill.before.value().decimal(), bill.after.value().decimal(),
               bill.after.minus(bill.before).value().decimal(), percent ? percent->decimal() : "",
               bill.refused.value().decimal(), csv.text(bill.unit));
  }
}

Exit run_replay(const Arguments& arguments) {
  const auto policy = with_live_tables(policy_argument(arguments));
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  require_one_form(arguments);
  const TimeZone zone = zone_argument(arguments, policy->zone);
  const acct::Selection selection = selection_argument(arguments, ledger, zone);
  const acct::GroupBy by = grouping_argument(arguments, ledger);
  const auto listed = parse_integer(arguments.get("--list").value_or(arguments.json() ? "10000" : "20"));
  if (!listed || *listed < 0) {
    throw Failure("--list takes a number of jobs");
  }
  std::set<std::string> users;
  for (const acct::ReportRow& row : acct::make_report(ledger, selection, {{"user"}}, policy->zone).rows) {
    users.insert(row.keys.front());
  }
  users.erase("");
  const auto facts = optional_cluster_argument(arguments, Names(users.begin(), users.end()));
  const acct::Replay replay = acct::replay(
      ledger, selection, *policy,
      {.facts = facts ? &*facts : nullptr,
       .card_at = arguments.has("--at") ? std::optional(time_argument(arguments, policy->zone)) : std::nullopt,
       .most_listed = static_cast<std::size_t>(*listed),
       .by = by,
       .zone = zone});
  if (arguments.json()) {
    print_json(replay_json(replay, by.dimensions, facts.has_value()));
  } else if (arguments.has("--csv")) {
    print_replayed_csv(replay, by.dimensions, acct::Csv(zone, false));
  } else {
    fmt::print("{} replayed\n", counted(replay.runs, "run"));
    if (facts) {
      print_replayed_jobs(replay.refused, "refused");
      print_replayed_jobs(replay.changed, "changed");
      print_replayed_jobs(replay.flagged, "warned or audited");
    }
    fmt::print("\n");
    print_replayed_bills(replay, by.dimensions);
  }
  print_remarks(replay.unpriced, "would be unpriced");
  print_remarks(replay.not_judged, "not fully judged");
  for (const auto& [rule, fields] : replay.blind_rules) {
    print_note(fmt::format("[{}] cannot be judged, since the ledger does not keep {}; try it in audit mode",
                           printable(rule), join(fields, ", ")));
  }
  if (!facts && !policy->rules.empty()) {
    print_note("only the prices were tried; the rules need a cluster, so name a cluster file with --cluster");
  }
  return Exit::yes;
}

const Registered kReplay(
    {"replay", "Show what a proposed policy would have done to the ledger's jobs and bills",
     with_selection_options({{"--policy", "FILE", "The proposed policy"},
                             kClusterOption,
                             kByOption,
                             kLevelOption,
                             {"--csv", "", "Print the bills as CSV"},
                             {"--at", "TIME", "Price every run by the card in force then, such as a future one"},
                             {"--list", "COUNT",
                              "How many jobs of each kind to list; by default 20, or 10000 in JSON"}}),
     run_replay});

}  // namespace
}  // namespace tollgate::cli
