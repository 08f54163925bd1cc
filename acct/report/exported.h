#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "acct/ledger/ledger.h"
#include "model/run.h"

namespace tollgate::acct {

/// What an export says of an entry besides its own fields.
struct EntryUse {
  /// A refund takes hours back in proportion, and a move takes them along.
  Fraction cpu_hours;
  /// A slice counts by its `share`. Absent for shards or MPS whose share of a GPU was not known.
  std::optional<Fraction> gpu_hours;
  std::string period;
};

/// Works out each entry's use. Most runs hold one of a few allocations, so each of those is read once.
class EntryUses {
 public:
  explicit EntryUses(Ledger& ledger) : ledger_(&ledger), periods_(ledger.periods()) {}

  [[nodiscard]] EntryUse of(const Entry& entry);

  struct Held {
    std::int64_t cpus = 0;
    /// Absent for shards or MPS.
    std::optional<Fraction> gpus;
  };
  /// Quicker, for the first entry of a run. `card` is 0 if it has none.
  [[nodiscard]] Held held_by(std::string_view tres, std::int64_t card, std::int64_t entry, Instant run_end);

 private:
  struct Allocation {
    Held whole;
    TresCounts gpus_by_type;
    /// With each GPU counted by its share in that card.
    std::int64_t card = -1;
    Fraction by_shares;
  };

  Allocation& allocation_of(std::string_view tres);
  const TresCounts& shares_in(std::int64_t card);

  Ledger* ledger_;
  std::vector<Period> periods_;
  std::string key_;
  std::unordered_map<std::string, Allocation> allocations_;
  std::map<std::int64_t, TresCounts> shares_;
};

}  // namespace tollgate::acct
