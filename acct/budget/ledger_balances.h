#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "budget/balance_rows.h"

namespace tollgate::acct {

/// Every account's balance by the ledger, which knows holds only where clusters share it. It reads the ledger once.
class LedgerBalances {
 public:
  /// As of `at`, by the runs that had ended then. With no `at` they are as of now, and all entries count.
  /// If it `is_wary`, a silent cluster is taken to hold all that it is allowed.
  LedgerBalances(Ledger& ledger, std::optional<Instant> at, bool is_wary = false);

  [[nodiscard]] bool knows_holds() const { return knows_holds_; }
  [[nodiscard]] std::vector<BalanceRow> all_rows();
  /// These have the account's members.
  [[nodiscard]] std::vector<BalanceRow> rows_of(const std::string& account);
  /// The periods of its grants that have begun. They are valid as long as this object.
  [[nodiscard]] std::vector<GrantPeriod> periods_of(const std::string& account, const std::string& unit);

 private:
  BalanceView view_;
  Names accounts_;
  Budgets budgets_;
  bool knows_holds_ = false;
};

/// Adds what jobs hold by the controller's rows, and takes over its limits.
void add_holds(std::vector<BalanceRow>& rows, const std::vector<BalanceRow>& of_controller);

}  // namespace tollgate::acct
