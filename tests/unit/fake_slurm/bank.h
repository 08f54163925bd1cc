#pragma once

#include <filesystem>
#include <string>

#include "budget/grant.h"
#include "fake_slurm/fake_slurm.h"

namespace tollgate::fake {

/// The real ledger and collector, beside a fake Slurm. The collector runs only when it is told to.
class Bank {
 public:
  explicit Bank(FakeSlurm& slurm) : slurm_(slurm) {}

  [[nodiscard]] std::filesystem::path ledger() const { return slurm_.state.folder / "ledger.db"; }

  /// Enters the journal's runs, and publishes the balances.
  void collect() const;
  void enter(Grant grant) const;
  /// Of SU, from now on, and in force when this returns.
  void grant(const std::string& account, Fraction amount) const;
  /// What the ledger has charged the account.
  [[nodiscard]] Fraction charged(const std::string& account) const;

  struct Figures {
    Fraction balance;
    Fraction held;
  };
  /// As the controller has them.
  [[nodiscard]] Figures figures(const std::string& account) const;

 private:
  FakeSlurm& slurm_;
};

}  // namespace tollgate::fake
