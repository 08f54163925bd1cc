#pragma once

#include <cstdint>
#include <vector>

#include "acct/ledger/ledger.h"

namespace tollgate::acct {

/// An array's task has two ids, and an input may give either alone. Then only its times show that it may be a run
/// that is known by the other, which is too little to be sure of.
class HalfNamedRuns {
 public:
  /// For each run that is to be entered.
  void add(const FinishedRun& run);
  /// Throws bad_input if one of them may be another of them, or an entry that no run of the input has `matched`.
  void refuse_twins(Ledger& ledger, const std::vector<bool>& matched);

 private:
  /// Hashes of the times of tasks with only a JobID, and of runs with only a JobIDRaw.
  std::vector<std::size_t> by_label_;
  std::vector<std::size_t> by_raw_id_;
  Selection starts_;
  Names clusters_;
};

}  // namespace tollgate::acct
