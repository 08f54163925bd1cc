#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "acct/ledger/ledger.h"

namespace tollgate::acct {

/// What a report can be grouped by.
[[nodiscard]] const Names& report_dimensions();

struct GroupBy {
  /// Some of report_dimensions.
  Names dimensions;
  /// `parent` is the account this far below the top; with 0, the one just above.
  std::size_t level = 0;
};

/// Gives each entry its key in each dimension.
class Grouping {
 public:
  /// It borrows the ledger's tree. Months are those of `zone`.
  Grouping(Ledger& ledger, GroupBy by, const Selection& selection, const TimeZone& zone);

  [[nodiscard]] const Names& dimensions() const { return by_.dimensions; }
  [[nodiscard]] Names keys(const Entry& entry);

  /// What `key` reads, each after a comma.
  [[nodiscard]] const std::string& columns() const { return columns_; }
  /// From a row that has those from its column `first` on. Valid until the next call or step.
  [[nodiscard]] std::string_view key(std::size_t dimension, const SqlStatement& row, int first);

 private:
  enum class Kind : std::uint8_t { column, month, day, parent, period };

  std::string_view month_of(Instant instant);
  std::string_view day_of(Instant instant);
  [[nodiscard]] std::string_view parent_of(std::string_view account, Instant start) const;

  GroupBy by_;
  DatedBy dated_by_;
  TimeZone zone_;
  const AccountTree* tree_;
  std::vector<Period> periods_;
  /// For each dimension, with the place of its first column.
  std::vector<std::pair<Kind, int>> kinds_;
  std::string columns_;
  /// Neighbouring entries are mostly of the same month.
  Instant month_from_;
  Instant month_to_;
  std::string month_;
  Instant day_from_;
  Instant day_to_;
  std::string day_;
};

}  // namespace tollgate::acct
