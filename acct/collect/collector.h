#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "acct/collect/receivers.h"
#include "acct/ledger/account_tree.h"
#include "runs/price_book.h"
#include "state/collect_status.h"

namespace tollgate::acct {

struct CollectOptions {
  std::filesystem::path ledger;
  /// Without one, only what other commands enter is delivered.
  std::optional<std::filesystem::path> journal;
  /// For runs that the controller's record does not cover. It is read anew for each batch of them.
  std::filesystem::path policy;
  std::optional<LocalCluster> installation;
  std::vector<Receiver> receivers;
  /// Asks Slurm's database for the account tree, and may throw. Empty where there is none.
  std::function<Parents()> read_parents = {};
  /// Do what there is to do, and return.
  bool once = false;
};

struct Collected {
  std::int64_t added = 0;
  CollectStatus status;
};

/// Runs until SIGTERM or SIGINT, with a thread for each receiver, and logs to standard error. It throws Failure only if
/// it cannot begin; later faults go to the status and are tried again. It waits while the ledger is out of reach or
/// LedgerGuard rejects it, or throws under `once`.
Collected collect(const CollectOptions& options);

}  // namespace tollgate::acct
