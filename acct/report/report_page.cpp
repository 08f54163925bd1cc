#include "acct/report/report_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/report/amounts.h"
#include "acct/report/html.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxListedCorrections = 200;
constexpr std::size_t kMaxChartedMonths = 12;

std::string title_of(const std::string& dimension) {
  return dimension == "gpu_type" ? "GPU type" : dimension == "qos" ? "QOS" : dimension;
}

Fraction size_of(const ReportRow& row) { return drawn_size(row.amount.value()); }

std::string month_chart(std::vector<ReportRow> rows, int places) {
  constexpr std::int64_t kWidth = 900;
  constexpr std::int64_t kHeight = 150;
  rows.erase(rows.begin(), rows.end() - std::min(rows.size(), kMaxChartedMonths));
  const Fraction largest = size_of(std::ranges::max(rows, {}, size_of));
  const std::int64_t step = kWidth / std::ssize(rows);
  const std::int64_t width = std::min<std::int64_t>(step * 2 / 3, 80);
  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Charges by month" {}>)", kWidth,
                                kHeight + 50, kChartStyle);
  for (std::int64_t middle = step / 2; const ReportRow& row : rows) {
    const std::int64_t height = scaled(size_of(row), largest, kHeight);
    const std::int64_t top = kHeight + 20 - height;
    svg += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}"/>)", middle - (width / 2), top, width, height);
    svg += fmt::format(R"(<text x="{0}" y="{1}">{2}</text><text x="{0}" y="{3}">{4}</text>)", middle, top - 6,
                       format_amount(row.amount.value(), largest >= 1000 ? 0 : places), kHeight + 38,
                       html_text(row.keys.front()));
    middle += step;
  }
  return svg + "</svg>\n";
}

std::string bar_table(const Names& by, const std::vector<ReportRow>& rows, int places) {
  std::vector<Names> table(1);
  std::ranges::transform(by, std::back_inserter(table.front()), title_of);
  table.front().insert(table.front().end(), {"jobs", rows.front().unit});
  std::vector<Fraction> bars;
  for (const ReportRow& row : rows) {
    Names& cells = table.emplace_back(row.keys);
    std::ranges::replace(cells, std::string(), std::string("not known"));
    cells.insert(cells.end(), {std::to_string(row.jobs), format_amount(row.shown, places)});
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
    if (report.by == Names{"month"} && rows.size() > 1) {
      html += month_chart(rows, report.places);
    } else if (!contains(report.by, "month")) {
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
    html += fmt::format("<div><b>{}</b> {}<small>{} jobs, {} runs</small></div>",
                        format_amount(total.shown, report.places), html_text(total.unit), total.jobs, total.runs);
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
  if (!main.rows.empty()) {
    html += report_section(main);
    for (const Names& other : {Names{"month"}, Names{"partition"}, Names{"gpu_type"}}) {
      const Report further = other == by.dimensions ? Report() : make_report(ledger, selection, {other}, zone);
      html += further.rows.size() > further.totals.size() ? report_section(further) : "";
    }
  }
  return html_page("Statement of charges", html + corrections_section(ledger, selection, zone));
}

}  // namespace tollgate::acct
