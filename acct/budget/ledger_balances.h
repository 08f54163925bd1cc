#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "budget/balance_rows.h"

namespace tollgate::acct {

/// Every account's balance by the ledger, which knows no holds. It reads the ledger once.
class LedgerBalances {
 public:
  /// As of `at`, by the runs that had ended then. With no `at` they are as of now, and all entries count.
  LedgerBalances(Ledger& ledger, std::optional<Instant> at);

  [[nodiscard]] std::vector<BalanceRow> all_rows();
  /// These have the account's members.
  [[nodiscard]] std::vector<BalanceRow> rows_of(const std::string& account);

 private:
  BalanceView view_;
  Names accounts_;
  Budgets budgets_;
};

/// Adds what jobs hold by the controller's rows, and takes over its limits.
void add_holds(std::vector<BalanceRow>& rows, const std::vector<BalanceRow>& of_controller);

}  // namespace tollgate::acct
