#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "acct/ledger/ledger.h"

namespace tollgate::acct {

/// What an export says of an entry besides its own fields.
struct EntryUse {
  /// A refund takes hours back in proportion, and a move takes them along.
  Fraction cpu_hours;
  /// Absent for shards or MPS whose share of a GPU was not known.
  std::optional<Fraction> gpu_hours;
  std::string period;
};

/// Works out each entry's use. Most runs hold one of a few allocations, so each of those is read once.
class EntryUses {
 public:
  explicit EntryUses(Ledger& ledger) : ledger_(&ledger), periods_(ledger.periods()) {}

  [[nodiscard]] EntryUse of(const Entry& entry);

 private:
  struct Held {
    Fraction cpus;
    /// Absent for shards or MPS.
    std::optional<Fraction> gpus;
  };

  const Held& held_by(const FinishedRun& run);

  Ledger* ledger_;
  std::vector<Period> periods_;
  std::unordered_map<std::string, Held> held_;
};

}  // namespace tollgate::acct
