#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/run.h"
#include "policy/load/load.h"
#include "runs/card_record.h"
#include "runs/finished_run.h"

namespace tollgate {

/// The controller on this machine.
struct LocalCluster {
  /// In lower case, as Slurm keeps it.
  std::string cluster;
  StateFolder state;
  /// False if it has GPUs, and its database keeps no count of them.
  bool tracks_gpus = true;
};

/// A policy, with the files that it was made from.
struct PolicySnapshot {
  std::shared_ptr<const Policy> policy;
  PolicyFiles files;
  std::string fingerprint;
};

/// Null if the policy has errors, which are added to `diagnostics`. Throws Failure if it cannot be read.
[[nodiscard]] std::shared_ptr<const PolicySnapshot> read_snapshot(const std::filesystem::path& path,
                                                                  Diagnostics& diagnostics);

/// Loads a policy from a copy that the controller or the ledger has kept.
Result<std::shared_ptr<const PolicySnapshot>> restore_snapshot(const std::string& name, PolicyFiles files);

/// What a price sees of a run. Throws bad_input if its TRES cannot be read.
[[nodiscard]] Run run_to_price(const FinishedRun& run);

/// Says which policy prices a run: the one that the controller had in force at its start, else the current one.
class PriceBook {
 public:
  /// `current` may be null. With no `installation` there is no record. Throws Failure if that cannot be read.
  PriceBook(std::shared_ptr<const PolicySnapshot> current, std::optional<LocalCluster> installation);

  /// It lasts as long as the book.
  [[nodiscard]] const PolicySnapshot& snapshot_for(const FinishedRun& run);
  [[nodiscard]] bool is_current(const PolicySnapshot& snapshot) const {
    return current_ && snapshot.fingerprint == current_->fingerprint;
  }
  /// Whether the run was going when the controller's record began, or began again after its loss.
  [[nodiscard]] bool began_before_record(const FinishedRun& run) const {
    return is_local(run) && !record_.empty() && run.start < record_.front().from && run.end >= record_.front().from;
  }
  /// Whether sacct would show no GPUs for the run, whatever it held.
  [[nodiscard]] bool hides_gpus(const FinishedRun& run) const { return !tracks_gpus_ && is_local(run); }
  /// The current policy, else the last that the controller recorded.
  [[nodiscard]] const PolicySnapshot& newest();

 private:
  [[nodiscard]] bool is_local(const FinishedRun& run) const { return run.cluster.empty() || run.cluster == cluster_; }
  const PolicySnapshot& recorded(const RecordedCard& card);

  std::shared_ptr<const PolicySnapshot> current_;
  std::string cluster_;
  bool tracks_gpus_ = true;
  std::vector<RecordedCard> record_;
  std::map<Instant, std::shared_ptr<const PolicySnapshot>> loaded_;
};

}  // namespace tollgate
