// budget/ turns grants and charges into balances. It is pure. Start with balance_of below, for one account. budgets.h
// adds parents and holds, and balances_file.h is what the collector leaves for the controller.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "budget/book.h"

namespace tollgate {

/// One period of a grant.
struct GrantPeriod {
  const Grant* grant;
  Instant from;
  Instant to;
  /// What the period grants, after transfers.
  Fraction amount;
  /// What the period before has passed on.
  Fraction carried = 0;
  Fraction paid = 0;
  Fraction held = 0;
  /// Once it has ended, what was left and did not pass on. Negative for a debt that ended with it.
  Fraction lapsed = 0;

  [[nodiscard]] Fraction left() const { return amount + carried - paid; }
};

struct Share {
  Fraction granted;
  Fraction used;
  Fraction held;
  /// The runs that started since then count.
  Instant from = {};

  [[nodiscard]] Fraction available() const { return granted - used - held; }
};

/// An account's funds in one unit at one time. It borrows the book's grants.
struct Balance {
  /// These count the periods that are valid. With none, `used` is what was charged since the last one ended.
  Fraction granted;
  Fraction used;
  Fraction held;
  Fraction overdraft;
  /// In the order in which they pay.
  std::vector<GrantPeriod> valid;
  std::vector<GrantPeriod> ended;
  /// By user.
  std::map<std::string, Share, std::less<>> shares;
  /// The start of the earliest valid period, and the next instant at which a grant or a period begins or ends.
  Instant since;
  Instant changes_at = Instant::max();

  [[nodiscard]] Fraction balance() const { return granted - used; }
  [[nodiscard]] Fraction available() const { return balance() + overdraft - held; }
  [[nodiscard]] Fraction available_in(const Venue& venue) const;
  /// For a cluster's jobs. A share that is not valid has nothing.
  [[nodiscard]] Fraction available_of(const Pot& pot, std::string_view cluster) const;
};

/// A run is paid by the grants that are valid at its start: by rank, then the one that ends first. What they cannot pay
/// is a debt of the last. When that ends, the debt is paid like a run by the grants that were valid before then.
/// `charges` are besides the book's, and they and `holds` have its summed keys. Throws ArithmeticError.
[[nodiscard]] Balance balance_of(const Book& book, std::string_view unit, Instant at, const Use& charges = {},
                                 const Use& holds = {});

}  // namespace tollgate
