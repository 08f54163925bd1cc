#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "acct/cells.h"
#include "core/result.h"

namespace tollgate::acct {

enum class SacctColumn : std::uint8_t {
  job,
  raw_id,
  cluster,
  name,
  user,
  account,
  partition,
  qos,
  state,
  submit,
  start,
  end,
  elapsed,
  elapsed_raw,
  suspended,
  time_limit,
  time_limit_raw,
  tres,
  node_list,
  reservation,
  work_dir,
};
inline constexpr std::size_t kSacctColumnCount = static_cast<std::size_t>(SacctColumn::work_dir) + 1;

/// Where the columns that we read stand in a line of sacct's.
struct SacctHeader {
  std::string delimiter;
  /// As with --parsable.
  bool ends_with_delimiter = false;
  /// For each column, whether it is users' text, in which sacct escapes neither the delimiter nor a line break.
  std::vector<bool> is_free_text;
  /// The first of those, as the header spells it; empty if there is none.
  std::string free_text;
  std::array<std::optional<std::size_t>, kSacctColumnCount> positions;

  [[nodiscard]] std::size_t width() const { return is_free_text.size(); }
  [[nodiscard]] std::optional<std::size_t> position(SacctColumn column) const {
    return positions[static_cast<std::size_t>(column)];
  }
  [[nodiscard]] bool has(SacctColumn column) const { return position(column).has_value(); }
  /// A comma between cells makes it CSV, where a cell that holds one is quoted.
  void split(std::string_view line, Cells& cells) const;
  /// Without space or quotes around it; empty if there is no such column.
  [[nodiscard]] std::string_view cell(const Cells& cells, SacctColumn column) const;
};

/// As the header spells it.
[[nodiscard]] std::string_view column_name(SacctColumn column);

/// Whether the line is names alone, with JobID or JobIDRaw among them.
[[nodiscard]] bool looks_like_header(std::string_view line);

/// An error says which columns a charge needs.
Result<SacctHeader> parse_sacct_header(std::string_view line);

}  // namespace tollgate::acct
