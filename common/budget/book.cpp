#include "budget/book.h"

#include <algorithm>

namespace tollgate {

Book::Book(std::vector<Grant> grants) : grants_(std::move(grants)) {
  for (const Grant& grant : grants_) {
    for (const std::string& partition : grant.partitions) {
      add_once(partitions_, partition);
    }
    if (!grant.cluster.empty()) {
      add_once(clusters_, grant.cluster);
    }
  }
}

Book Book::with_grants(std::vector<Grant> grants) const {
  Book other(std::move(grants));
  for (const auto& [key, amount] : use) {
    other.add(key, amount);
  }
  return other;
}

void Book::add_hold(const Pot& pot, const std::string& cluster, const Fraction& amount, Instant now, Use& holds) const {
  if (amount == 0) {
    return;
  }
  holds[summed_key({pot.unit, now, pot.partition, pot.user, cluster})].add(amount);
  if (!pot.user.empty()) {
    // The account has a pot of its own for the same jobs.
    holds[summed_key({pot.unit, now, pot.partition, "", cluster})].add(-amount);
  }
}

bool Book::has_funds() const {
  return std::ranges::any_of(grants_, [](const Grant& grant) { return grant.user.empty(); });
}

Names Book::units() const {
  Names units;
  std::ranges::for_each(grants_, [&](const Grant& grant) { add_once(units, grant.unit); });
  for (const auto& [key, amount] : use) {
    if ((units.empty() || units.back() != key.unit) && amount.value() != 0) {
      add_once(units, key.unit);
    }
  }
  std::ranges::sort(units);
  return units;
}

UseKey Book::summed_key(UseKey key) const {
  if (key.start > known_until_) {
    known_until_ = key.start + std::chrono::days(365);
    boundaries_ = {Instant()};
    for (const Grant& grant : grants_) {
      boundaries_.push_back(grant.period_start(0));
      for (std::int64_t index = 1; boundaries_.back() < grant.to && boundaries_.back() <= known_until_; ++index) {
        boundaries_.push_back(grant.period_start(index));
      }
    }
    std::ranges::sort(boundaries_);
  }
  key.start = *std::prev(std::ranges::upper_bound(boundaries_, std::max(key.start, Instant())));
  if (!contains(partitions_, key.partition)) {
    key.partition.clear();
  }
  if (!contains(clusters_, key.cluster)) {
    key.cluster.clear();
  }
  return key;
}

}  // namespace tollgate
