#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "acct/sacct/row.h"

namespace tollgate::acct {

inline constexpr std::size_t kMaxSacctLine = std::size_t{1} << 20U;

/// Reads the output of `sacct --parsable2`, a line at a time. It is of no more use after an error.
class SacctReader {
 public:
  /// `zone` is that of times with no offset.
  explicit SacctReader(TimeZone zone) : zone_(zone) {}

  /// Takes the next line, without its line feed.
  Result<SacctRow> read(std::string_view line);
  /// To be called after the last line.
  Result<> finish();

  /// Where the latest row, or the faulty one, begins.
  [[nodiscard]] std::int64_t line_number() const { return row_line_; }
  /// There is one once a row has been read.
  [[nodiscard]] const SacctHeader& header() const { return *header_; }

 private:
  Result<SacctRow> read_header(std::string_view line);
  Result<SacctRow> read_cells();
  Result<SacctRow> continue_row(std::string_view line);
  void follow_resizes(FinishedRun& run);
  void split(std::string_view line);
  [[nodiscard]] Error too_few_fields() const;
  Error no_header();

  TimeZone zone_;
  std::optional<SacctHeader> header_;
  /// Why the latest line that names JobID is no header, and its number. It may have been a title.
  std::optional<std::pair<Error, std::int64_t>> bad_header_;
  std::int64_t lines_ = 0;
  std::int64_t row_line_ = 1;
  Cells cells_;
  /// A row with too few fields, which may go on after a line break in a job's text.
  std::string unfinished_row_;
  std::size_t unfinished_fields_ = 0;
  /// The ends of the RESIZING rows so far, by cluster, job and Start.
  std::map<std::tuple<std::string, std::string, Instant>, std::set<Instant>> resizes_;
};

/// The finished runs in a whole text. An error names the line.
Result<std::vector<FinishedRun>> parse_sacct(std::string_view text, const TimeZone& zone);

}  // namespace tollgate::acct
