#pragma once

#include <string>
#include <string_view>

#include "acct/report/exported.h"
#include "acct/report/totals.h"

namespace tollgate::acct {

/// CSV as in RFC 4180, but for its line ends.
class Csv {
 public:
  /// A spreadsheet reads 1/7 as a date, and a time with an offset as text. So for one, times have no offset, and
  /// fractions and names that it could take for a date or a time get a leading apostrophe.
  Csv(TimeZone zone, bool for_spreadsheet) : zone_(zone), for_spreadsheet_(for_spreadsheet) {}

  [[nodiscard]] std::string header(std::string_view names) const;
  /// Text that a spreadsheet would run as a formula gets a leading apostrophe, and control characters become escapes.
  [[nodiscard]] std::string text(std::string_view text) const;
  [[nodiscard]] std::string exact(const Fraction& amount) const;
  [[nodiscard]] std::string time(Instant instant) const;

  /// The first row is the header. The cells from `first_figure` on are written as they are.
  [[nodiscard]] std::string table(const std::vector<Names>& rows, std::size_t first_figure) const;
  [[nodiscard]] std::string report(const Report& report) const;
  [[nodiscard]] std::string entry_header() const;
  /// Appends its line.
  void add_entry(const Entry& entry, const EntryUse& use, std::string& lines) const;

 private:
  void add_text(std::string_view text, std::string& line) const;

  TimeZone zone_;
  bool for_spreadsheet_;
};

}  // namespace tollgate::acct
