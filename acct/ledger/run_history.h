#pragma once

#include <map>
#include <string>
#include <vector>

#include "acct/ledger/entry.h"

namespace tollgate::acct {

/// What a run's entries come to. A move is two corrections: one that takes all from the account, and one that gives it
/// to another.
class RunHistory {
 public:
  /// All of one run's entries, in order.
  explicit RunHistory(const std::vector<Entry>& entries);

  /// Its account and unit are the run's present ones.
  [[nodiscard]] const Entry& latest() const { return latest_; }
  [[nodiscard]] bool is_priced() const { return !owed_.empty(); }
  [[nodiscard]] Fraction owed(const std::string& unit) const { return owed_.contains(unit) ? owed_.at(unit) : 0; }
  [[nodiscard]] Fraction owed() const { return owed(latest_.posting.unit); }
  /// What it would owe had nothing been refunded.
  [[nodiscard]] Fraction price() const { return owed() + refunded_; }
  /// Someone has refunded it, or set its amount.
  [[nodiscard]] bool is_agreed() const { return is_agreed_; }
  /// Those of its refunds that have one.
  [[nodiscard]] const Names& refund_keys() const { return refund_keys_; }
  /// The part of the run's hours that the entry with that revision adds to its account: 1 for the first, less than 0
  /// for a refund, and 0 for a change of price.
  [[nodiscard]] Fraction share_of_hours(std::int64_t revision) const { return shares_.at(revision); }

 private:
  Entry latest_;
  std::map<std::string, Fraction> owed_;
  std::map<std::int64_t, Fraction> shares_;
  Fraction refunded_;
  Names refund_keys_;
  bool is_agreed_ = false;
};

}  // namespace tollgate::acct
