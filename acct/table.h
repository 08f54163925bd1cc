#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

// A small table with a header, as people save one: of accounts, grants or debits.
namespace tollgate::acct {

struct TableColumn {
  /// In lower case, with letters alone. Rows have it under the first.
  Names names;
  bool required = false;
  /// A pattern for other names that may mean it.
  const char* may_be = nullptr;
};

struct TableRow {
  std::map<std::string, std::string, std::less<>> cells;
  std::size_t line = 0;

  /// Empty if the table has no such column.
  std::string operator[](std::string_view column) const {
    const auto found = cells.find(column);
    return found == cells.end() ? "" : found->second;
  }
};

struct TableShape {
  /// The first name of each column that it has, of those that were asked for.
  Names present;
  /// The other columns, as it spells them.
  Names others;
};

/// Cells are separated by commas, semicolons, tabs or `|`, and may be quoted. Lines above the header, empty rows and
/// `#` comments are passed over. Throws bad_input with the file's `name` and the line, also for one from `visit`.
TableShape read_table(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
                      const std::function<void(const TableRow&)>& visit);

/// Throws bad_input for a column that is nearly the name of one that the table lacks, since its cells would be lost.
void refuse_misspelt_columns(const TableShape& shape, const std::string& name, const std::vector<TableColumn>& columns);

/// Keeps a spreadsheet's changes to an id from making it a new one.
class RowIds {
 public:
  void add_known(const std::string& id);
  /// Gives the row's `id`. Throws bad_input if it is empty, or may be a known one that has been changed.
  std::string of(const TableRow& row) const;

 private:
  /// By what is left of each without its leading zeros and capitals.
  std::multimap<std::string, std::string> known_;
};

}  // namespace tollgate::acct
