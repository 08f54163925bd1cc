#include "acct/report/report_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "acct/budget/grants.h"
#include "acct/budget/ledger_balances.h"
#include "acct/ledger/period.h"
#include "acct/report/amounts.h"
#include "acct/report/charts.h"
#include "acct/report/html.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxListedCorrections = 200;
constexpr std::size_t kMaxChartedAwards = 12;
/// Up to so many days are drawn one by one, and more by month.
constexpr std::int64_t kMaxChartedDays = 70;
constexpr std::size_t kMaxChartedMonths = 120;

std::string title_of(const std::string& dimension) {
  return dimension == "gpu_type" ? "GPU type" : dimension == "qos" ? "QOS" : dimension;
}

Fraction size_of(const ReportRow& row) { return drawn_size(row.amount.value()); }

/// Every day or month from the first of `days` to the last. A month's name is the start of its days'.
Names times_between(const std::set<std::string>& days) {
  const auto day_of = [](const std::string& name) {
    return cctz::civil_day(cctz::convert(*parse_instant(name, {}), TimeZone()));
  };
  const cctz::civil_day first = day_of(*days.begin());
  const cctz::civil_day last = day_of(*days.rbegin());
  Names times;
  if (last - first < kMaxChartedDays) {
    for (cctz::civil_day day = first; day <= last; ++day) {
      times.push_back(fmt::format("{}-{:02}", month_name(cctz::civil_month(day)), day.day()));
    }
    return times;
  }
  const cctz::civil_month earliest = cctz::civil_month(last) - (kMaxChartedMonths - 1);
  for (cctz::civil_month month = std::max(cctz::civil_month(first), earliest); month <= last; ++month) {
    times.push_back(month_name(month));
  }
  return times;
}

/// The report is by day, and then by what the charts are split by. One with a single part is drawn only if all are so.
std::string charts_over_time(const Report& report, const std::string& unit) {
  std::set<std::string> days;
  for (const ReportRow& row : report.rows) {
    if (row.unit == unit && size_of(row) != 0) {
      days.insert(row.keys.front());
    }
  }
  if (days.empty()) {
    return "";
  }
  const Names times = times_between(days);
  std::string html;
  for (std::size_t dimension = 1; dimension < report.by.size(); ++dimension) {
    std::map<std::string, std::map<std::string, Fraction>> amounts;
    for (const ReportRow& row : report.rows) {
      if (const std::string& key = row.keys[dimension]; row.unit == unit && size_of(row) != 0) {
        amounts[key.empty() ? "not known" : key][row.keys.front().substr(0, times.front().size())] += size_of(row);
      }
    }
    if (amounts.size() > 1 || (html.empty() && dimension + 1 == report.by.size())) {
      html += stacked_columns(fmt::format("Charges in {} over time, by {}", unit, title_of(report.by[dimension])),
                              times, amounts);
    }
  }
  return html;
}

/// What one period has passed to the next counts once.
Meter meter_of(const std::string& account, const std::vector<GrantPeriod>& periods, Instant at) {
  Meter meter{.name = account};
  std::set<const Grant*> seen;
  Instant from = Instant::max();
  Instant to = Instant::min();
  for (const GrantPeriod& period : periods) {
    meter.used += drawn_size(period.paid);
    meter.granted += drawn_size(period.amount + (seen.insert(period.grant).second ? period.carried : 0));
    from = std::min(from, period.from);
    to = std::max(to, period.to);
  }
  const bool is_running = at < to && to != Instant::max();
  meter.time_passed = is_running ? Fraction((at - from).count(), (to - from).count()) : -1;
  return meter;
}

struct AwardUse {
  std::string parent;
  bool is_parent;
  std::string unit;
  Meter meter;
};

/// Those that were valid in the selection, as of its end. A selection of users or runs has no awards.
std::vector<AwardUse> awards_in(Ledger& ledger, const Selection& selection) {
  if (last_grant_number(ledger) == 0 || !selection.users.empty() || !selection.job.empty()) {
    return {};
  }
  const Instant end = selection.through ? selection.through->ends : selection.to.value_or(Instant::max());
  const Instant at = std::min(end - std::chrono::seconds(1), current_instant());
  const Instant begin = selection.through
                            ? month_start(cctz::civil_month(cctz::convert(at, ledger.zone())), ledger.zone())
                            : selection.from.value_or(Instant::min());
  LedgerBalances balances(ledger, at);
  const AccountTree& tree = ledger.tree();
  std::set<std::string> parents{std::string(kRootAccount)};
  std::ranges::for_each(tree.parents_at(at), [&](const auto& it) { parents.insert(it.second); });
  std::vector<AwardUse> awards;
  for (const BalanceRow& row : balances.all_rows()) {
    const auto is_above = [&](const std::string& ancestor) { return tree.is_under(row.account, at, ancestor); };
    std::vector<GrantPeriod> periods = balances.periods_of(row.account, row.unit);
    std::erase_if(periods, [&](const GrantPeriod& it) { return it.to <= begin; });
    if (periods.empty() || !(selection.accounts.empty() || contains(selection.accounts, row.account)) ||
        !(selection.under.empty() || std::ranges::any_of(selection.under, is_above))) {
      continue;
    }
    awards.push_back({std::string(tree.parent_at(row.account, at)), parents.contains(row.account), row.unit,
                      meter_of(row.account, periods, at)});
  }
  return awards;
}

std::vector<Meter> fullest_of(std::vector<Meter> all) {
  std::ranges::stable_sort(all, std::greater(),
                           [](const Meter& it) { return it.granted > 0 ? it.used / it.granted : 1; });
  all.resize(std::min(all.size(), kMaxChartedAwards));
  return all;
}

/// A parent's own award stands for its branch. One that has none gets the sum of those just below it.
std::string award_charts(const std::vector<AwardUse>& awards, const std::string& unit) {
  std::map<std::string, Meter> by_parent;
  std::vector<Meter> accounts;
  for (const auto& [parent, is_parent, its_unit, meter] : awards) {
    if (its_unit == unit && !is_parent) {
      accounts.push_back(meter);
      Meter& sum = by_parent.try_emplace(parent, Meter{.name = parent}).first->second;
      sum.used += meter.used;
      sum.granted += meter.granted;
    }
  }
  by_parent.erase("");
  if (by_parent.size() == 1) {
    by_parent.clear();
  }
  for (const auto& [parent, is_parent, its_unit, meter] : awards) {
    if (its_unit == unit && is_parent) {
      by_parent.insert_or_assign(meter.name, meter);
    }
  }
  std::vector<Meter> parents;
  std::ranges::for_each(by_parent, [&](const auto& it) { parents.push_back(it.second); });
  const auto chart = [&](std::string_view what, const std::vector<Meter>& all) {
    const std::string part =
        all.size() > kMaxChartedAwards ? fmt::format(": the {} fullest of {}", kMaxChartedAwards, all.size()) : "";
    return meters(fmt::format("Use against awards in {}, by {}{}", unit, what, part), fullest_of(all));
  };
  const std::string html = chart("parent", parents) + chart("account", accounts);
  return html.empty() ? ""
                      : html +
                            "<small>Use counts from each award's start. A dark mark shows how much of its time has "
                            "passed.</small>\n";
}

std::string awards_table(const std::vector<AwardUse>& awards) {
  std::vector<Names> rows{{"account", "parent", "unit", "granted", "used", "left"}};
  for (const auto& [parent, is_parent, unit, meter] : awards) {
    const int places = decimals_for({meter.granted, meter.used});
    rows.push_back({meter.name, parent, unit, format_amount(meter.granted, places), format_amount(meter.used, places),
                    format_amount(meter.granted - meter.used, places)});
  }
  return awards.empty() ? "" : "<h2>Awards</h2>" + html_table(rows, 3);
}

std::string bar_table(const Names& by, const std::vector<ReportRow>& rows, int places) {
  std::vector<Names> table(1);
  std::ranges::transform(by, std::back_inserter(table.front()), title_of);
  table.front().insert(table.front().end(),
                       {"jobs", "CPU-hours held", "GPU-hours held", "charge in " + rows.front().unit});
  std::vector<Fraction> bars;
  for (const ReportRow& row : rows) {
    Names& cells = table.emplace_back(row.keys);
    std::ranges::replace(cells, std::string(), std::string("not known"));
    cells.insert(cells.end(), {std::to_string(row.jobs), format_amount(row.cpu_hours.value(), 1),
                               row.knows_gpu_hours ? format_amount(row.gpu_hours.value(), 1) : "unknown",
                               format_amount(row.amount.value(), places)});
    bars.push_back(size_of(row));
  }
  return html_table(table, by.size(), bars);
}

/// A part for each unit, since different units share no scale.
std::string report_section(const Report& report) {
  Names titles;
  std::ranges::transform(report.by, std::back_inserter(titles), title_of);
  std::string html = fmt::format("<h2>By {}</h2>\n", join(titles, " and "));
  for (const ReportRow& total : report.totals) {
    std::vector<ReportRow> rows;
    std::ranges::copy_if(report.rows, std::back_inserter(rows),
                         [&](const auto& row) { return row.unit == total.unit; });
    if (rows.empty()) {
      continue;
    }
    if (!contains(report.by, "month") && !contains(report.by, "day")) {
      std::ranges::stable_sort(rows, std::greater(), size_of);
    }
    html += bar_table(report.by, rows, report.places);
  }
  return html;
}

std::string scope_line(const Selection& selection, const TimeZone& zone) {
  constexpr std::array<std::string_view, 3> kBasis{"Runs that started", "Runs that ended", "Entries recorded"};
  const auto minute = [&zone](Instant instant) { return cctz::format("%Y-%m-%d %H:%M", instant, zone); };
  std::string text(selection.from || selection.to ? kBasis.at(static_cast<std::size_t>(selection.dated_by))
                                                  : "All runs");
  if (selection.through) {
    text = "The closed period " + selection.through->name;
  }
  text += selection.from ? " from " + minute(*selection.from) : "";
  text += selection.to ? " before " + minute(*selection.to) : "";
  for (const auto& [what, names] :
       {std::pair("account", &selection.accounts), std::pair("under", &selection.under),
        std::pair("state", &selection.states), std::pair("user", &selection.users),
        std::pair("partition", &selection.partitions), std::pair("cluster", &selection.clusters)}) {
    text += names->empty() ? "" : fmt::format("; {} {}", what, join(*names, ", "));
  }
  text += selection.job.empty() ? "" : "; job " + selection.job;
  return fmt::format("<p>{}. Drawn up {} ({}).</p>\n", html_text(text), minute(current_instant()),
                     html_text(zone.name()));
}

std::string summary_section(const Report& report) {
  std::string html = R"(<div class="totals">)";
  for (const ReportRow& total : report.totals) {
    html += fmt::format("<div><b>{}</b> {}<small>charged for {} jobs, in {} runs</small></div>",
                        format_amount(total.amount.value(), report.places), html_text(total.unit),
                        format_amount(total.jobs, 0), format_amount(total.runs, 0));
  }
  html += report.totals.empty() ? "<div>Nothing was charged.</div></div>\n" : "</div>\n";
  for (const auto& [reason, runs] : report.unpriced) {
    html += fmt::format(R"(<p class="warning">Unpriced, and so left out ({}): {}</p>)", runs, html_text(reason));
  }
  return html;
}

std::string corrections_section(Ledger& ledger, Selection selection, const TimeZone& zone) {
  selection.corrections = true;
  const std::vector<Entry> entries = ledger.entries(selection, 0, kMaxListedCorrections);
  if (entries.empty()) {
    return "";
  }
  std::string html =
      "<h2>Refunds and corrections, included above</h2>\n<table><tr><th>date</th><th>job</th><th>name</th>"
      R"(<th>account</th><th>reason</th><th class="number">amount</th></tr>)";
  for (const auto& [number, run, posting] : entries) {
    html += fmt::format(
        R"(<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td class="number">{} {}</td></tr>)",
        cctz::format("%Y-%m-%d", posting.recorded, zone), html_text(run.job), html_text(run.name),
        html_text(run.account), html_text(posting.note), posting.amount.value_or(0).decimal(), html_text(posting.unit));
  }
  return html + (entries.size() < kMaxListedCorrections ? "</table>\n" : "</table><p>The export has any others.</p>\n");
}

}  // namespace

std::string report_page(Ledger& ledger, const Selection& selection, const GroupBy& by, const TimeZone& zone) {
  const Report main = make_report(ledger, selection, by, zone);
  std::string html = scope_line(selection, zone) + summary_section(main);
  const std::vector<AwardUse> awards = awards_in(ledger, selection);
  const Report over_time = make_report(ledger, selection, {{"day", "parent", "cluster", "gpu_type"}, by.level}, zone);
  Names units;
  std::ranges::for_each(main.totals, [&](const ReportRow& total) { add_once(units, total.unit); });
  std::ranges::for_each(awards, [&](const AwardUse& award) { add_once(units, award.unit); });
  for (const std::string& unit : units) {
    html += award_charts(awards, unit) + charts_over_time(over_time, unit);
  }
  html += main.rows.empty() ? "" : report_section(main);
  return html_page("Use and awards", html + awards_table(awards) + corrections_section(ledger, selection, zone));
}

}  // namespace tollgate::acct
