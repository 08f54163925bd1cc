#pragma once

#include "acct/budget/escrow.h"

namespace tollgate::acct {

struct EscrowFacts {
  const std::string& cluster;
  std::int64_t clusters;
  /// Until then another may be spending without an allowance, and none is given out.
  bool all_share;
  /// They answer `offers`.
  const Claims& claims;
  const PotAmounts& offers;
  AllowanceTable& table;
  const BookOf& book_of;
  Instant now;
};

/// Only what changes.
struct AllowancePlan {
  std::map<Pot, AllowanceRow> rows;
  PotAmounts offers;
};

/// For those accounts, and the ones that jobs want. A cluster gets what its jobs hold, then what they want if that is
/// free, and then an even part of the rest, unless some cluster needs that.
[[nodiscard]] AllowancePlan plan_allowances(const EscrowFacts& facts, std::set<std::string> accounts);

}  // namespace tollgate::acct
