#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "budget/grant.h"
#include "core/sum.h"
#include "core/text.h"

namespace tollgate {

/// What decides which grants pay for a run.
struct UseKey {
  std::string unit;
  Instant start;
  std::string partition;
  /// Empty for a run of an account below.
  std::string user;
  std::string cluster = {};

  auto operator<=>(const UseKey&) const = default;
};

using Use = std::map<UseKey, Sum>;

/// Funds that clusters share, and that a job has to fit: an account's, or a user's share of those.
struct Pot {
  std::string account;
  /// Set for a share.
  std::string user;
  /// Set only where one of the account's grants is for it.
  std::string partition;
  std::string unit;

  auto operator<=>(const Pot&) const = default;
};

/// What the ledger has set aside of a pot for one cluster.
struct Allowance {
  Pot pot;
  std::string cluster;
  /// The most that its jobs may hold, together with the runs that the books lack.
  Fraction allowed;
  /// How much of that they were last known to take.
  Fraction held;
};

/// One account's grants, and its charges with those of the accounts below it. Charges that the same grants would pay
/// are kept as one sum, so its size does not grow with their number, and their order of arrival leaves no trace.
class Book {
 public:
  Book() = default;
  /// `grants` come from standing_grants.
  explicit Book(std::vector<Grant> grants);

  [[nodiscard]] const std::vector<Grant>& grants() const { return grants_; }
  /// Whether any grant adds funds, which a user's share does not.
  [[nodiscard]] bool has_funds() const;
  /// The units of its grants and charges.
  [[nodiscard]] Names units() const;

  /// The key under which such a charge is kept: with the last instant before it at which a grant or a period began or
  /// ended, and with its partition and cluster only if a grant is for that.
  [[nodiscard]] UseKey summed_key(UseKey key) const;
  void add(const UseKey& key, const Sum& amount) { use[summed_key(key)].add(amount); }

  /// The same charges under other grants. Each instant and place that those name must be one that these name.
  [[nodiscard]] Book with_grants(std::vector<Grant> grants) const;
  /// Those that a grant is only for.
  [[nodiscard]] const Names& partitions() const { return partitions_; }

  /// Adds what a cluster holds of one of its pots, as of `now`.
  void add_hold(const Pot& pot, const std::string& cluster, const Fraction& amount, Instant now, Use& holds) const;

  Use use;
  std::vector<Allowance> allowances;
  /// A debt passes to another grant. Only the months that release 0.1.0 closed are not so.
  bool passes_debts = true;
  /// For each unit, what was charged since `recent_from`.
  std::map<std::string, Fraction, std::less<>> recent;
  Instant recent_from;

 private:
  std::vector<Grant> grants_;
  Names partitions_;
  Names clusters_;
  /// The instants at which grants and periods begin or end. They are in order, and complete up to `known_until_`.
  mutable std::vector<Instant> boundaries_;
  mutable Instant known_until_ = Instant::min();
};

}  // namespace tollgate
