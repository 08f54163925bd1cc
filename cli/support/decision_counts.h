#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/support/output.h"
#include "state/decision_record.h"

namespace tollgate::cli {

/// The rules that rewrote the job, made an exception for it or had a finding, each once.
[[nodiscard]] Names rules_in(const DecisionRecord& record);

/// Counts decisions for `log --by`.
class DecisionCounts {
 public:
  /// Only what `rules` did is counted, if there are any. Throws Failure for an unknown key in `by`.
  DecisionCounts(Names by, Names rules, TimeZone zone);

  void add(const DecisionRecord& record);

  /// The largest first, unless the first key is a time.
  [[nodiscard]] Json rows() const;
  void print() const;

 private:
  struct Tally {
    std::uint64_t decisions = 0;
    std::uint64_t refused = 0;
    std::uint64_t audited = 0;
    std::uint64_t rewritten = 0;
    std::uint64_t excepted = 0;
    Instant last;
  };

  void count(const DecisionRecord& record, const Names& rules);

  Names by_;
  Names rules_;
  TimeZone zone_;
  std::map<Names, Tally> tallies_;
};

}  // namespace tollgate::cli
