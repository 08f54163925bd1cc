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

struct RefundPart {
  /// Of each run's price, or with `Selection::during` of what its time then cost.
  Fraction share = 1;
  /// Also of the time outside `Selection::during`.
  bool is_of_whole_run = false;
};

/// Gives back a part of each selected run's price, and at most what is left. With `Selection::during`, a run that has
/// had a refund for just that time is passed over.
std::vector<Entry> refund_part(Ledger& ledger, const Correction& correction, const RefundPart& part);

/// Makes one run cost `amount` in all. An empty `unit` is the one that it has.
std::vector<Entry> correct_to(Ledger& ledger, const Correction& correction, const Fraction& amount,
                              const std::string& unit);

/// Makes each selected run cost what `prices` says. One that has no price there is left alone, and so is one that was
/// refunded or given an amount, unless `even_agreed`. Those are counted in `left_alone`.
std::vector<Entry> reprice(Ledger& ledger, const Correction& correction, const PolicySnapshot& prices, bool even_agreed,
                           Remarks& left_alone, Remarks& caveats);

/// Has another account pay for each selected run.
std::vector<Entry> move_to(Ledger& ledger, const Correction& correction, const std::string& account);

/// A debit or, if `amount` is negative, a credit.
struct Debit {
  std::string account;
  std::string user;
  Instant at;
  Fraction amount;
  std::string unit;
  std::string category;
  /// Empty if it has no id.
  std::string key;
  std::string reason;
};

struct Debited {
  std::vector<Entry> added;
  /// How many had an id that the ledger has, and the ids of those whose account, amount or unit is another there.
  std::int64_t known = 0;
  Names differing;
};

/// It is no fault if all are known.
Debited enter_debits(Ledger& ledger, const std::vector<Debit>& debits, const std::string& author, bool dry_run);

}  // namespace tollgate::acct
