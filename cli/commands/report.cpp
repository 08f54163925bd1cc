#include <fmt/format.h>

#include "acct/report/amounts.h"
#include "acct/report/csv.h"
#include "acct/report/entry_json.h"
#include "acct/report/itemised.h"
#include "acct/report/report_page.h"
#include "cli/support/accounting.h"
#include "cli/support/selection.h"
#include "core/units.h"

namespace tollgate::cli {
namespace {

/// How long after a month its runs are taken to have ended.
constexpr std::chrono::days kLongestRun{30};

void note_if_not_final(const acct::Selection& selection, const acct::GroupBy& by) {
  const Instant now = current_instant();
  const Instant settled = selection.dated_by == acct::DatedBy::start ? now - kLongestRun : now;
  const bool is_of_months = selection.from || selection.to || contains(by.dimensions, "month");
  if (is_of_months && !selection.through && selection.job.empty() && selection.to.value_or(Instant::max()) > settled) {
    print_note(
        "runs of this time may still be going, and are entered only once they end; to bill a month, "
        "`tollgate close` it and give --period");
  }
}

Json report_rows_json(const Names& by, const std::vector<acct::ReportRow>& rows) {
  Json list = Json::array();
  for (const acct::ReportRow& row : rows) {
    Json item = Json::object();
    for (std::size_t index = 0; index < row.keys.size(); ++index) {
      item[by[index]] = row.keys[index];
    }
    item.update({{"jobs", row.jobs}, {"runs", row.runs}});
    item.update(sum_json(row.amount));
    item.update({{"unit", row.unit},
                 {"cpu_hours", number_json(row.cpu_hours.value())},
                 {"gpu_hours", row.knows_gpu_hours ? number_json(row.gpu_hours.value()) : Json()}});
    list.push_back(std::move(item));
  }
  return list;
}

Json report_json(const acct::Report& report) {
  return {{"by", report.by},
          {"rows", report_rows_json(report.by, report.rows)},
          {"totals", report_rows_json(report.by, report.totals)},
          {"unpriced", acct::count_runs(report.unpriced)},
          {"unpriced_reasons", remarks_json(report.unpriced)}};
}

void print_report(const acct::Report& report) {
  std::vector<Names> table{report.by};
  table.front().insert(table.front().end(), {"jobs", "CPU-hours", "GPU-hours", "charge", "unit"});
  const auto add_row = [&](Names cells, const Names& figures) {
    std::ranges::replace(cells, std::string(), std::string("-"));
    cells.resize(report.by.size());
    cells.insert(cells.end(), figures.begin(), figures.end());
    table.push_back(std::move(cells));
  };
  const auto figures_of = [&](const acct::ReportRow& row) -> Names {
    return {std::to_string(row.jobs), acct::format_amount(row.cpu_hours.value(), 1),
            row.knows_gpu_hours ? acct::format_amount(row.gpu_hours.value(), 1) : "unknown",
            acct::format_amount(row.amount.value(), report.places), row.unit};
  };
  for (const acct::ReportRow& row : report.rows) {
    add_row(row.keys, figures_of(row));
  }
  for (const acct::ReportRow& total : report.totals) {
    if (const Fraction rounding = report.rounding_in(total); rounding != 0) {
      add_row({"rounding"}, {"", "", "", acct::format_amount(rounding, report.places), total.unit});
    }
    add_row({"total"}, figures_of(total));
  }
  print_figures(table, report.by.size(), report.by.size() + 3);
  if (!report.unpriced.empty()) {
    fmt::print("and {} unpriced\n", counted(acct::count_runs(report.unpriced), "run"));
  }
}

void print_item(const acct::ItemisedEntry& item, const TimeZone& zone) {
  const auto& [number, run, posting] = item.entry;
  const std::string amount = posting.amount ? posting.amount->decimal() + ' ' + posting.unit : "unpriced";
  Names lines;
  if (posting.revision == 0) {
    fmt::print("{}\n",
               printable(fmt::format("job {}{}: {}", run.job, run.name.empty() ? "" : " (" + run.name + ")", amount)));
    lines.push_back(fmt::format("{} for {} in {}, {}", run.user, run.account, run.partition, run.state));
    if (run.started) {
      lines.push_back(
          fmt::format("{} from {}, for {}", run.tres, format_instant(run.start, zone), format_duration(run.elapsed)));
    }
  } else {
    fmt::print("{}\n", printable(fmt::format("{} for job {}, account {}: {}", posting.kind_word(), run.job, run.account,
                                             amount)));
    lines.push_back(fmt::format("by {} at {}, for the run from {}", posting.source,
                                format_instant(posting.recorded, zone), format_instant(run.start, zone)));
  }
  lines.insert(lines.end(), item.working.begin(), item.working.end());
  for (const std::string& line : lines) {
    fmt::print("  {}\n", printable(line));
  }
}

void print_job(const Arguments& arguments, const std::vector<acct::ItemisedEntry>& items, const acct::Report& report,
               const TimeZone& zone) {
  if (items.empty()) {
    throw bad_input(fmt::format("the ledger has no job {}; a job is entered once it has ended",
                                printable(*arguments.get("--job"))));
  }
  if (arguments.json()) {
    Json json = report_json(report);
    for (const acct::ItemisedEntry& item : items) {
      json["entries"].push_back(acct::entry_json(item.entry, zone));
      json["entries"].back()["working"] = item.working;
    }
    print_json(json);
    return;
  }
  for (const acct::ItemisedEntry& item : items) {
    print_item(item, zone);
  }
  for (const acct::ReportRow& total : report.totals) {
    fmt::print("total: {} {}\n", total.amount.value().decimal(), printable(total.unit));
  }
}

Exit run_report(const Arguments& arguments) {
  require_one_form(arguments);
  acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
  const acct::GroupBy by = grouping_argument(arguments, ledger);
  const TimeZone zone = zone_argument(arguments, ledger.zone());
  const acct::Selection selection = selection_argument(arguments, ledger, zone);
  note_if_not_final(selection, by);
  if (arguments.has("--html")) {
    fmt::print("{}", acct::report_page(ledger, selection, by, zone));
    return Exit::yes;
  }
  const acct::Report report = acct::make_report(ledger, selection, by, zone);
  if (arguments.has("--csv") || arguments.has("--spreadsheet")) {
    fmt::print("{}", acct::Csv(zone, arguments.has("--spreadsheet")).report(report));
  } else if (arguments.has("--job") && !arguments.has("--by")) {
    print_job(arguments, acct::itemise(ledger, selection), report, zone);
  } else if (arguments.json()) {
    print_json(report_json(report));
  } else {
    print_report(report);
  }
  print_remarks(report.unpriced, "unpriced and left out");
  return Exit::yes;
}

const Registered kReport({"report", "Add up the ledger, or itemise one job's charge",
                          with_selection_options({kByOption,
                                                  kLevelOption,
                                                  kSpreadsheetOption,
                                                  {"--csv", "", "Print the result as CSV"},
                                                  {"--html", "", "Print one HTML page with charts of use and awards"}}),
                          run_report});

}  // namespace
}  // namespace tollgate::cli
