#include "acct/sacct/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/sacct/regroup.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

constexpr std::int64_t kMaxLinesBeforeHeader = 100;
constexpr std::size_t kMostCellsInTitle = 2;
constexpr std::int64_t kMaxLinesInRow = 1000;

/// A spreadsheet that took each line for one cell quotes those that hold a comma.
std::string_view without_quotes_around(std::string_view line) {
  const bool is_one_cell = line.starts_with('"') && line.size() > 1 && line.find('"', 1) == line.size() - 1;
  return is_one_cell ? line.substr(1, line.size() - 2) : line;
}

/// sacct's warnings and people's comments, which the same file may have caught.
bool is_remark(std::string_view line) { return line.empty() || line.starts_with('#') || line.starts_with("sacct: "); }

}  // namespace

Result<SacctRow> SacctReader::read(std::string_view line) {
  ++lines_;
  line = without_byte_order_mark(line);
  while (line.ends_with('\r')) {
    line.remove_suffix(1);
  }
  if (unfinished_row_.empty()) {
    row_line_ = lines_;
  }
  if (line.size() + unfinished_row_.size() > kMaxSacctLine) {
    return Error{fmt::format("it is longer than the limit of {} KiB", kMaxSacctLine >> 10U)};
  }
  if (!unfinished_row_.empty()) {
    return continue_row(line);
  }
  line = without_quotes_around(line);
  if (line.starts_with("sacct: error") || line.starts_with("sacct: fatal")) {
    return Error{fmt::format("sacct failed, so jobs may be missing: {}", printable(line))};
  }
  if (!header_ || looks_like_header(line)) {
    return read_header(line);
  }
  split(line);
  if (cells_.size() == 1 ? is_remark(trim(line)) : line.find_first_not_of(header_->delimiter) == std::string::npos) {
    return SacctRow{};
  }
  if (cells_.size() >= header_->width()) {
    return read_cells();
  }
  unfinished_fields_ = cells_.size();
  if (std::count(header_->is_free_text.begin(), header_->is_free_text.begin() + cells_.size(), true) == 0) {
    return too_few_fields();
  }
  unfinished_row_ = line;
  return SacctRow{};
}

Result<SacctRow> SacctReader::read_header(std::string_view line) {
  if (line.find('\r') != std::string_view::npos && line.find('\0') == std::string_view::npos) {
    return Error{"its lines end with a carriage return alone", "save it with LF or CRLF line ends"};
  }
  // A title, or the command that made the file, may come first.
  const bool is_aside = is_remark(line) || line.find("sacct ") != std::string_view::npos;
  if (is_aside || !looks_like_header(line)) {
    const bool is_row = !is_aside && tollgate::split(line, '|').size() > kMostCellsInTitle;
    return !header_ && (is_row || lines_ > kMaxLinesBeforeHeader) ? Result<SacctRow>(no_header()) : SacctRow{};
  }
  auto header = parse_sacct_header(line);
  if (!header && header_ && tollgate::split(line, header_->delimiter.front()).size() > kMostCellsInTitle) {
    return header.error();
  }
  if (!header) {
    bad_header_ = {header.error(), lines_};
    return SacctRow{};
  }
  header_ = std::move(*header);
  return SacctRow{};
}

void SacctReader::split(std::string_view line) {
  header_->split(line, cells_);
  if (header_->ends_with_delimiter && cells_.size() > header_->width() && trim(cells_.back()).empty()) {
    cells_.pop_back();
  }
}

Result<SacctRow> SacctReader::read_cells() {
  if (cells_.size() > header_->width() && header_->delimiter == ",") {
    return Error{fmt::format("it has {} fields, and the header has {}", cells_.size(), header_->width()),
                 "AllocTRES has commas of its own, so quote it, or import the output of sacct --parsable2 as it is"};
  }
  auto row = cells_.size() == header_->width() ? parse_sacct_row(*header_, cells_, zone_)
                                               : regroup_sacct_row(*header_, cells_, zone_);
  if (row && row->kind == SacctRow::Kind::finished && !header_->has(SacctColumn::submit)) {
    follow_resizes(row->run);
  }
  return row;
}

/// A run with the Start of a resized one began at the last resize before its end.
void SacctReader::follow_resizes(FinishedRun& run) {
  const bool is_resized = run.state == "RESIZING";
  if (!is_resized && resizes_.empty()) {
    return;
  }
  const std::tuple job(run.cluster, run.label(), run.start);
  if (const auto found = is_resized ? resizes_.try_emplace(job).first : resizes_.find(job); found != resizes_.end()) {
    std::set<Instant>& ends = found->second;
    const auto later = is_resized ? ends.insert(run.end).first : ends.upper_bound(run.end);
    if (later != ends.begin()) {
      start_at_resize(run, *std::prev(later));
    }
  }
}

Result<SacctRow> SacctReader::continue_row(std::string_view line) {
  // A row that was cut short must not swallow the next one as part of a job's name.
  split(line);
  if (lines_ - row_line_ > kMaxLinesInRow || (cells_.size() >= header_->width() && read_cells())) {
    return too_few_fields();
  }
  split(unfinished_row_.append("\n").append(line));
  if (cells_.size() < header_->width()) {
    return SacctRow{};
  }
  auto row = read_cells();
  const bool breaks_in_text = std::ranges::none_of(header_->positions, [&](const auto& position) {
    return position && cells_.size() == header_->width() && !header_->is_free_text[*position] &&
           cells_[*position].find('\n') != std::string_view::npos;
  });
  unfinished_row_.clear();
  return row && breaks_in_text ? std::move(row) : too_few_fields();
}

Error SacctReader::too_few_fields() const {
  return {fmt::format("it has {} field{}, and the header has {}", unfinished_fields_,
                      unfinished_fields_ == 1 ? "" : "s", header_->width())};
}

Error SacctReader::no_header() {
  if (bad_header_) {
    row_line_ = bad_header_->second;
    return bad_header_->first;
  }
  return {"there is no header with a JobID column",
          "run sacct with --parsable2 and without --noheader, and save it as UTF-8"};
}

Result<> SacctReader::finish() {
  if (!header_) {
    return no_header();
  }
  return unfinished_row_.empty() ? Result<>() : too_few_fields();
}

Result<std::vector<FinishedRun>> parse_sacct(std::string_view text, const TimeZone& zone) {
  SacctReader reader(zone);
  const auto located = [&reader](const Error& error) {
    return Error{fmt::format("line {}: {}", reader.line_number(), error.message), error.hint};
  };
  std::vector<FinishedRun> runs;
  while (!text.empty()) {
    auto row = reader.read(take_until(text, '\n'));
    if (!row) {
      return located(row.error());
    }
    if (row->kind == SacctRow::Kind::finished) {
      runs.push_back(std::move(row->run));
    }
  }
  if (const Result<> finished = reader.finish(); !finished) {
    return located(finished.error());
  }
  return runs;
}

}  // namespace tollgate::acct
