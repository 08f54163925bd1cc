#include "acct/sacct/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace tollgate::acct {
namespace {

constexpr std::array<std::string_view, kSacctColumnCount> kColumnNames{
    "JobID",     "JobIDRaw",  "Cluster",      "JobName",   "User",     "Account",     "Partition",
    "QOS",       "State",     "Submit",       "Start",     "End",      "Elapsed",     "ElapsedRaw",
    "Suspended", "Timelimit", "TimelimitRaw", "AllocTRES", "NodeList", "Reservation", "WorkDir"};

constexpr auto kFreeTextColumns = std::to_array<std::string_view>(
    {"jobname", "workdir", "comment", "admincomment", "systemcomment", "constraints", "submitline", "extra",
     "container", "wckey", "licenses", "mcslabel", "stdin", "stdout", "stderr"});

constexpr std::size_t kMaxColumns = 500;

bool is_letter(char character) { return std::isalpha(static_cast<unsigned char>(character)) != 0; }

/// What stands between the first two names.
std::string_view delimiter_of(std::string_view line) {
  const auto* const first = std::find_if_not(std::ranges::find_if(line, is_letter), line.end(), is_letter);
  std::string_view between(first, std::find_if(first, line.end(), is_letter));
  between.remove_prefix(between.starts_with('"') ? 1 : 0);
  between.remove_suffix(between.ends_with('"') ? 1 : 0);
  return trim(between).empty() && between.find('\t') != std::string_view::npos ? "\t" : trim(between);
}

Result<> check_columns(const SacctHeader& header) {
  using enum SacctColumn;
  const bool has_elapsed = header.has(elapsed) || header.has(elapsed_raw);
  Names missing;
  const auto need = [&](bool present, const char* what) {
    if (!present) {
      missing.emplace_back(what);
    }
  };
  need(header.has(job) || header.has(raw_id), "JobID");
  need(header.has(start) || (header.has(end) && has_elapsed), "Start");
  need(has_elapsed || header.has(end), "ElapsedRaw");
  need(header.has(state) || header.has(end), "State");
  need(header.has(tres), "AllocTRES");
  if (missing.empty()) {
    return {};
  }
  return Error{fmt::format("the header lacks {}", join(missing, ", ")), "add that to sacct's --format"};
}

}  // namespace

std::string_view SacctHeader::cell(const Cells& cells, SacctColumn column) const {
  const auto at = position(column);
  return at ? bare_cell(cells[*at]) : "";
}

std::string_view column_name(SacctColumn column) { return kColumnNames.at(static_cast<std::size_t>(column)); }

bool looks_like_header(std::string_view line) {
  return std::ranges::none_of(line, [](char character) { return character >= '0' && character <= '9'; }) &&
         to_lower(line).find("jobid") != std::string::npos;
}

void SacctHeader::split(std::string_view line, Cells& cells) const {
  if (delimiter == ",") {
    split_quoted_cells(line, ',', cells);
  } else {
    split_cells(line, delimiter, cells);
  }
}

Result<SacctHeader> parse_sacct_header(std::string_view line) {
  SacctHeader header{.delimiter = std::string(delimiter_of(line))};
  if (header.delimiter.empty()) {
    return Error{"the columns are not separated by `|`", "run sacct with --parsable2"};
  }
  Cells names;
  header.split(line, names);
  header.ends_with_delimiter = trim(names.back()).empty();
  names.resize(names.size() - (header.ends_with_delimiter ? 1 : 0));
  if (names.size() > kMaxColumns) {
    return Error{fmt::format("the header has more than {} columns", kMaxColumns)};
  }
  for (const std::string_view written : names) {
    const std::string name = to_lower(bare_cell(written));
    const auto* const known = std::ranges::find(kColumnNames, name, to_lower);
    if (known != kColumnNames.end() && !header.positions.at(known - kColumnNames.begin())) {
      header.positions.at(known - kColumnNames.begin()) = header.width();
    }
    header.is_free_text.push_back(std::ranges::count(kFreeTextColumns, name) > 0);
    if (header.is_free_text.back() && header.free_text.empty()) {
      header.free_text = bare_cell(written);
    }
  }
  if (const Result<> complete = check_columns(header); !complete) {
    return complete.error();
  }
  return header;
}

}  // namespace tollgate::acct
