#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "acct/ledger/intake.h"
#include "acct/ledger/ledger.h"
#include "acct/report/grouping.h"
#include "core/sum.h"

namespace tollgate::acct {

struct ReportRow {
  /// One for each dimension; none in a total.
  Names keys;
  std::string unit;
  /// Of those that started. A job that was requeued or resized has several runs.
  std::int64_t jobs = 0;
  std::int64_t runs = 0;
  /// After refunds and corrections.
  Sum amount;
  /// As in EntryUse.
  Sum cpu_hours = {};
  Sum gpu_hours = {};
  bool knows_gpu_hours = true;

  /// All but `jobs`, since a job may be in both.
  void add(const ReportRow& other);
};

struct Report {
  Names by;
  /// In the order of their keys.
  std::vector<ReportRow> rows;
  /// One for each unit.
  std::vector<ReportRow> totals;
  /// These runs are in no row.
  Remarks unpriced;
  /// Two, or up to six where even the largest amount is too small for that.
  int places = 2;

  /// Each row is rounded by itself, as in its account's statement. This is what they then lack of their total.
  [[nodiscard]] Fraction rounding_in(const ReportRow& total) const;
};

/// Months are those of `zone`.
[[nodiscard]] Report make_report(Ledger& ledger, const Selection& selection, const GroupBy& by, const TimeZone& zone);

[[nodiscard]] std::int64_t count_runs(const Remarks& remarks);

}  // namespace tollgate::acct
