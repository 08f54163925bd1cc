#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

// A small table with a header, as people save one: the account tree, or a list of grants.
namespace tollgate::acct {

struct TableColumn {
  /// In lower case, with letters alone. Rows have it under the first.
  Names names;
  bool required = false;
};

struct TableRow {
  std::map<std::string, std::string, std::less<>> cells;

  /// Empty if the table has no such column.
  std::string operator[](std::string_view column) const {
    const auto found = cells.find(column);
    return found == cells.end() ? "" : found->second;
  }
};

/// Cells are separated by commas, semicolons, tabs or `|`, and may be quoted. Lines above the header, empty rows and
/// `#` comments are passed over. Throws bad_input with the file's `name` and the line, also for one from `visit`. Gives
/// the names of the columns that were not asked for.
Names read_table(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
                 const std::function<void(const TableRow&)>& visit);

}  // namespace tollgate::acct
