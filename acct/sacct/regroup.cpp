#include "acct/sacct/regroup.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "model/run.h"

namespace tollgate::acct {
namespace {

/// Cells to look at before giving up on a line.
constexpr std::size_t kMaxRegroupingSteps = 200'000;

class Regrouping {
 public:
  Regrouping(const SacctHeader& header, const TimeZone& zone)
      : header_(&header), zone_(&zone), cells_(header.width()) {}

  void share_out(const Cells& pieces) {
    pieces_ = &pieces;
    assign(0, 0);
  }

  Result<SacctRow> result(std::size_t pieces) {
    if (ambiguous_ || steps_ > kMaxRegroupingSteps) {
      return Error{fmt::format("a job's text holds `{}`, and it is unclear where its columns end", header_->delimiter),
                   "leave free text such as JobName out of sacct's --format, or give sacct a rare --delimiter"};
    }
    if (!found_) {
      return Error{fmt::format("it has {} fields, and the header has {}", pieces, header_->width()), cause_};
    }
    return std::move(*found_);
  }

 private:
  /// Gives the pieces from `piece` on to the columns from `column` on.
  void assign(std::size_t column, std::size_t piece) {
    const auto& is_free = header_->is_free_text;
    for (; column < is_free.size() && !is_free[column]; ++steps_) {
      cells_[column++] = (*pieces_)[piece++];
    }
    const std::size_t spare = (pieces_->size() - piece) - (is_free.size() - column);
    if (column == is_free.size()) {
      if (spare == 0) {
        consider();
      }
      return;
    }
    // Where two such columns adjoin, no other moves with the boundary between them.
    const bool next_is_free = column + 1 < is_free.size() && is_free[column + 1];
    const bool is_last = std::find(is_free.begin() + column + 1, is_free.end(), true) == is_free.end();
    const bool one_way = next_is_free && !matters(column) && !matters(column + 1);
    const std::size_t fewest = is_last ? spare : 0;
    const std::size_t most = one_way ? 0 : spare;
    for (std::size_t extra = fewest; extra <= most; ++extra) {
      ++steps_;
      if (steps_ > kMaxRegroupingSteps || ambiguous_) {
        return;
      }
      cells_[column] = {(*pieces_)[piece].begin(), (*pieces_)[piece + extra].end()};
      assign(column + 1, piece + extra + 1);
    }
  }

  /// Whether we read that column.
  [[nodiscard]] bool matters(std::size_t column) const { return std::ranges::count(header_->positions, column) > 0; }

  /// What a row of the right width is not held to, since there it decides nothing.
  [[nodiscard]] bool is_plausible() const {
    using enum SacctColumn;
    const auto is_name = [this](SacctColumn column) {
      return header_->cell(cells_, column).find_first_of("/=") == std::string_view::npos;
    };
    const std::string_view folder = header_->cell(cells_, work_dir);
    return (folder.empty() || folder.starts_with('/')) && parse_tres_counts(header_->cell(cells_, tres)) &&
           std::ranges::all_of(std::array{user, account, partition, qos, cluster}, is_name);
  }

  void consider() {
    steps_ += cells_.size();
    auto row = parse_sacct_row(*header_, cells_, *zone_);
    if (!row) {
      if (cause_.empty()) {
        cause_ = row.error().text();
      }
    } else if (is_plausible()) {
      if (found_) {
        row->run.name = found_->run.name;
        ambiguous_ = *row != *found_;
      } else {
        found_ = std::move(*row);
      }
    }
  }

  const SacctHeader* header_;
  const TimeZone* zone_;
  const Cells* pieces_ = nullptr;
  Cells cells_;
  std::size_t steps_ = 0;
  std::optional<SacctRow> found_;
  bool ambiguous_ = false;
  std::string cause_;
};

}  // namespace

Result<SacctRow> regroup_sacct_row(const SacctHeader& header, const Cells& pieces, const TimeZone& zone) {
  Regrouping regrouping(header, zone);
  regrouping.share_out(pieces);
  if (trim(pieces.back()).empty()) {
    regrouping.share_out(Cells(pieces.begin(), pieces.end() - 1));
  }
  return regrouping.result(pieces.size());
}

}  // namespace tollgate::acct
