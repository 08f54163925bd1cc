#include "acct/table.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "acct/cells.h"
#include "core/result.h"
#include "core/text.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxLinesInTableRow = 100;

struct TableHeader {
  char delimiter;
  /// For each cell, the first name of its column; empty for one that was not asked for.
  Names columns = {};
  Names others = {};
  Names missing = {};
};

TableHeader table_header(std::string_view line, char delimiter, const std::vector<TableColumn>& wanted) {
  TableHeader header{delimiter};
  Cells cells;
  split_quoted_cells(line, delimiter, cells);
  for (const std::string_view cell : cells) {
    std::string letters = to_lower(cell);
    std::erase_if(letters, [](unsigned char character) { return std::isalpha(character) == 0; });
    const auto known = std::ranges::find_if(wanted, [&](const auto& it) { return contains(it.names, letters); });
    header.columns.push_back(known == wanted.end() ? "" : known->names.front());
    if (known == wanted.end() && !letters.empty()) {
      header.others.push_back(cell_text(cell));
    }
  }
  for (const TableColumn& column : wanted) {
    if (column.required && !contains(header.columns, column.names.front())) {
      header.missing.push_back(column.names.front());
    }
  }
  return header;
}

/// Nothing for an empty row, or a header that is repeated.
std::optional<TableRow> table_row(const TableHeader& header, const Cells& cells) {
  const auto is_empty = [](std::string_view cell) { return bare_cell(cell).empty(); };
  if (std::ranges::all_of(cells, is_empty)) {
    return std::nullopt;
  }
  const std::size_t width = header.columns.size();
  const bool is_short =
      cells.size() < width && std::ranges::count(header.columns.begin() + cells.size(), header.columns.end(), "") <
                                  static_cast<std::ptrdiff_t>(width - cells.size());
  if (is_short || (cells.size() > width && !std::all_of(cells.begin() + width, cells.end(), is_empty))) {
    throw bad_input(fmt::format("it has {} cells, and the header has {}", cells.size(), width));
  }
  TableRow row;
  for (std::size_t index = 0; index < std::min(width, cells.size()); ++index) {
    const std::string& column = header.columns[index];
    if (!column.empty() && !row.cells.emplace(column, cell_text(cells[index])).second) {
      throw bad_input(fmt::format("the header has two columns for `{}`", column));
    }
  }
  return row;
}

std::string bare_id(const std::string& id) {
  return to_lower(id.substr(std::min(id.find_first_not_of('0'), id.size())));
}

}  // namespace

TableShape read_table(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
                      const std::function<void(const TableRow&)>& visit) {
  text = without_byte_order_mark(text);
  if (const std::size_t good = utf8_length(text); good < text.size()) {
    throw bad_input(fmt::format("{}, line {}: it is not UTF-8; save it as `CSV UTF-8`", name,
                                1 + std::ranges::count(text.substr(0, good), '\n')));
  }
  std::size_t lines = 0;
  TableHeader header = table_header("", ',', columns);
  std::string_view header_line;
  while (!header.missing.empty() && !text.empty()) {
    header_line = take_line(text);
    ++lines;
    for (const char delimiter : std::string_view(",;\t|")) {
      if (TableHeader other = table_header(header_line, delimiter, columns);
          std::pair(other.missing.size(), -std::ssize(other.columns)) <
          std::pair(header.missing.size(), -std::ssize(header.columns))) {
        header = std::move(other);
      }
    }
  }
  if (!header.missing.empty()) {
    throw bad_input(fmt::format("{} has no header with the column `{}`", name, join(header.missing, "` and `")));
  }
  for (Cells cells; !text.empty();) {
    const std::size_t first_line = ++lines;
    try {
      std::string line(take_line(text));
      if (line.starts_with('#') && !line.starts_with("# ") && line.find(header.delimiter) != std::string::npos) {
        throw bad_input("it may be a row or a comment; quote the first cell, or put a space after the `#`");
      }
      if (line.starts_with('#') || without_byte_order_mark(line) == header_line) {
        continue;
      }
      while (!split_quoted_cells(line, header.delimiter, cells)) {
        if (text.empty() || ++lines - first_line > kMaxLinesInTableRow) {
          throw bad_input("a quote is not closed");
        }
        line.append("\n").append(take_line(text));
      }
      if (auto row = table_row(header, cells)) {
        row->line = first_line;
        visit(*row);
      }
    } catch (const Failure& error) {
      if (!error.is_bad_input) {
        throw;
      }
      throw bad_input(fmt::format("{}, line {}: {}", name, first_line, error.what()));
    }
  }
  std::erase(header.columns, "");
  return {header.columns, header.others};
}

void refuse_misspelt_columns(const TableShape& shape, const std::string& name,
                             const std::vector<TableColumn>& columns) {
  for (const std::string& other : shape.others) {
    const std::string lower = to_lower(other);
    for (const TableColumn& column : columns) {
      const std::string& term = column.names.front();
      const bool is_near = (column.may_be != nullptr && RE2::PartialMatch(lower, column.may_be)) ||
                           (term.size() > 2 && term != "reason" && nearest(lower, {term}));
      if (is_near && !contains(shape.present, term)) {
        throw bad_input(fmt::format("{} has a column `{}`; did you mean `{}`?", name, other, term));
      }
    }
  }
}

void RowIds::add_known(const std::string& id) { known_.emplace(bare_id(id), id); }

std::string RowIds::of(const TableRow& row) const {
  static const RE2 kRounded(R"(\d([.,]\d+)?E\+\d+)");
  std::string id = row["id"];
  if (id.empty()) {
    throw bad_input("the id is empty");
  }
  const auto [first, last] = known_.equal_range(bare_id(id));
  if (std::any_of(first, last, [&](const auto& it) { return it.second == id; })) {
    return id;
  }
  if (first != last || RE2::FullMatch(id, kRounded)) {
    throw bad_input(fmt::format("the id `{}` may be {} as a spreadsheet has changed it; keep that column as text", id,
                                first != last ? '`' + first->second + '`' : "another"));
  }
  return id;
}

}  // namespace tollgate::acct
