#include "acct/report/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace tollgate::acct {
namespace {

bool may_be_date(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9' && text.find_first_of("/-.: ") != std::string_view::npos;
}

bool opens_formula(char character) { return std::string_view("=+-@").find(character) != std::string_view::npos; }

/// Nearly all text is such: `escaped_cell` would leave it as it is.
bool needs_no_escape(std::string_view text) {
  const auto is_plain = [](unsigned char byte) { return byte >= ' ' && byte <= '~' && byte != ';' && byte != '"'; };
  return text.empty() || (text[0] != ' ' && !opens_formula(text[0]) && std::ranges::all_of(text, is_plain));
}

std::string escaped_cell(std::string_view text) {
  std::string cell;
  // Where spreadsheets split at semicolons, a cell may also begin after one.
  bool at_start = true;
  for (const char character : printable(text)) {
    if (at_start && opens_formula(character)) {
      cell += '\'';
    }
    cell.append(character == '"' ? 2 : 1, character);
    at_start = character == ';' || (at_start && (character == ' ' || character == '"'));
  }
  return cell;
}

}  // namespace

std::string Csv::header(std::string_view names) const {
  // Without the mark, Excel takes UTF-8 for its own code page.
  return fmt::format("{}{}\n", for_spreadsheet_ ? "\ufeff" : "", names);
}

std::string Csv::exact(const Fraction& amount) const {
  return (for_spreadsheet_ && !amount.is_whole() ? "'" : "") + amount.exact();
}

std::string Csv::time(Instant instant) const {
  return for_spreadsheet_ ? cctz::format("%E4Y-%m-%d %H:%M:%S", instant, zone_) : format_instant(instant, zone_);
}

void Csv::add_text(std::string_view text, std::string& line) const {
  const bool is_quoted = std::ranges::any_of(text, [](char it) { return it == ',' || it == ';' || it == '"'; });
  if (is_quoted) {
    line += '"';
  }
  if (for_spreadsheet_ && may_be_date(text)) {
    line += '\'';
  }
  if (needs_no_escape(text)) {
    line += text;
  } else {
    line += escaped_cell(text);
  }
  if (is_quoted) {
    line += '"';
  }
}

std::string Csv::text(std::string_view text) const {
  std::string cell;
  add_text(text, cell);
  return cell;
}

std::string Csv::table(const std::vector<Names>& rows, std::size_t first_figure) const {
  std::string lines = header(join(rows.front(), ","));
  for (const Names& row : std::span(rows).subspan(1)) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      lines += (column < first_figure ? text(row[column]) : row[column]) + (column + 1 < row.size() ? ',' : '\n');
    }
  }
  return lines;
}

std::string Csv::report(const Report& report) const {
  std::string lines = header(join(report.by, ",") + ",jobs,runs,exact,amount,unit,cpu_hours,gpu_hours");
  for (const ReportRow& row : report.rows) {
    for (const std::string& key : row.keys) {
      lines += text(key) + ',';
    }
    const Fraction amount = row.amount.value();
    lines += fmt::format("{},{},{},{},{},{},{}\n", row.jobs, row.runs, row.amount.is_exact() ? exact(amount) : "",
                         amount.decimal(), text(row.unit), row.cpu_hours.value().decimal(),
                         row.knows_gpu_hours ? row.gpu_hours.value().decimal() : "");
  }
  return lines;
}

std::string Csv::entry_header() const {
  return header(
      "id,kind,cluster,job,name,user,account,partition,qos,state,start,end,elapsed,tres,gpu_type,exact,amount,"
      "unit,note,source,recorded,cpu_hours,gpu_hours,period,reservation,category,key");
}

void Csv::add_entry(const Entry& entry, const EntryUse& use, std::string& lines) const {
  const auto& [number, run, posting] = entry;
  const auto& amount = posting.amount;
  const auto words = [&](const auto&... cells) { ((add_text(cells, lines), lines += ','), ...); };
  const auto figure = [&](std::string_view cell) { lines.append(cell) += ','; };
  words(entry.id(), posting.kind_word(), run.cluster, run.job, run.name, run.user, run.account, run.partition, run.qos,
        run.state);
  figure(run.started ? time(run.start) : "");
  figure(time(run.end));
  figure(std::to_string(run.elapsed.count()));
  words(run.tres, posting.gpu_type);
  figure(amount ? exact(*amount) : "");
  figure(amount ? amount->decimal() : "");
  words(posting.unit, posting.note, posting.source);
  figure(time(posting.recorded));
  figure(use.cpu_hours.decimal());
  figure(use.gpu_hours ? use.gpu_hours->decimal() : "");
  words(use.period, run.reservation, entry.category(), posting.key);
  lines.back() = '\n';
}

}  // namespace tollgate::acct
