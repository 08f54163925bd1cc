#pragma once

#include <map>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "core/sum.h"

namespace tollgate::acct {

struct ClosedPeriod {
  Period period;
  std::int64_t entries = 0;
  /// Of those, the ones with no amount.
  std::int64_t unpriced = 0;
  /// By unit.
  std::map<std::string, Sum, std::less<>> totals = {};
};

/// Closes `month` and each open month before it, and gives them: none if it is closed already. Throws bad_input if it
/// has not ended by `now`.
std::vector<ClosedPeriod> close_month(Ledger& ledger, cctz::civil_month month, Instant now, const std::string& author,
                                      bool dry_run);

}  // namespace tollgate::acct
