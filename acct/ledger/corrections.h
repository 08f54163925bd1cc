#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acct/ledger/intake.h"

// No entry ever changes: each of these appends some, and gives them. They throw bad_input if there is nothing to do, or
// if the id that selects the runs is that of several jobs.
namespace tollgate::acct {

struct Correction {
  /// Not all of them. A run that was moved counts under its present account.
  Selection runs;
  std::string reason;
  std::string author;
  /// Nothing is kept.
  bool dry_run = false;
};

/// Throws bad_input for an amount that someone typed and no sum could hold exactly. `what` is like "--amount".
void require_sane_amount(const Fraction& amount, std::string_view what);
void require_reason(const std::string& reason);

/// Gives back `amount` of one run's charge, or all that is left of each selected run's.
std::vector<Entry> refund(Ledger& ledger, const Correction& correction, const std::optional<Fraction>& amount);

/// Makes one run cost `amount` in all. An empty `unit` is the one that it has.
std::vector<Entry> correct_to(Ledger& ledger, const Correction& correction, const Fraction& amount,
                              const std::string& unit);

/// Makes each selected run cost what `prices` says. One that has no price there is left alone, and so is one that was
/// refunded or given an amount, unless `even_agreed`. Those are counted in `left_alone`.
std::vector<Entry> reprice(Ledger& ledger, const Correction& correction, const PolicySnapshot& prices, bool even_agreed,
                           Remarks& left_alone, Remarks& caveats);

/// Has another account pay for each selected run.
std::vector<Entry> move_to(Ledger& ledger, const Correction& correction, const std::string& account);

/// A debit or, if `amount` is negative, a credit. `whose` has an account, perhaps a user, and the time as its `end`.
std::vector<Entry> enter_without_job(Ledger& ledger, const Correction& correction, FinishedRun whose,
                                     const Fraction& amount, const std::string& unit);

}  // namespace tollgate::acct
