// state/ reads and writes the files that the controller and the collector leave for others. Start with StateFolder
// below, which names them. Each file's format has a header of its own.
#pragma once

#include <filesystem>

namespace tollgate {

/// The policy's file name. The controller reads it from the folder of slurm.conf.
inline constexpr const char* kPolicyFileName = "tollgate.yaml";

/// What the controller keeps under Slurm's StateSaveLocation.
class StateFolder {
 public:
  explicit StateFolder(const std::filesystem::path& state_save_location) : path_(state_save_location / "tollgate") {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path status() const { return path_ / "status.json"; }
  [[nodiscard]] std::filesystem::path metrics() const { return path_ / "metrics.prom"; }
  [[nodiscard]] std::filesystem::path decision_log() const { return path_ / "decisions.jsonl"; }
  [[nodiscard]] std::filesystem::path last_good_policy() const { return path_ / "last-good-policy"; }
  [[nodiscard]] std::filesystem::path last_good_tables() const { return path_ / "last-good-tables"; }
  [[nodiscard]] std::filesystem::path users() const { return path_ / "users.json"; }
  /// Written by the collector; see budget/balances_file.h.
  [[nodiscard]] std::filesystem::path balances() const { return path_ / "balances.jsonl"; }
  /// The controller's copy of them.
  [[nodiscard]] std::filesystem::path last_good_balances() const { return path_ / "last-good-balances.jsonl"; }
  /// Written by the collector; see acct/collect/ledger_guard.h.
  [[nodiscard]] std::filesystem::path balances_origin() const { return path_ / "balances-origin.json"; }
  [[nodiscard]] std::filesystem::path ledger_place() const { return path_ / "ledger.json"; }
  [[nodiscard]] std::filesystem::path ledger_fault() const { return path_ / "ledger-fault.json"; }
  /// Tells this cluster from another of its name; see acct/ledger/clusters.h.
  [[nodiscard]] std::filesystem::path installation() const { return path_ / "installation.json"; }
  /// The controller's answer to the balances of a shared ledger; see budget/claims.h.
  [[nodiscard]] std::filesystem::path claims() const { return path_ / "claims.json"; }
  /// See tree_history.h.
  [[nodiscard]] std::filesystem::path tree_history() const { return path_ / "accounts.json"; }
  [[nodiscard]] std::filesystem::path budget_metrics() const { return path_ / "budgets.prom"; }
  /// See policy_history.h.
  [[nodiscard]] std::filesystem::path history() const { return path_ / "history"; }
  /// See runs/card_record.h.
  [[nodiscard]] std::filesystem::path cards() const { return path_ / "cards"; }
  /// Present while an editor has the policy open, so that a restart does not take it for finished.
  [[nodiscard]] std::filesystem::path unfinished_edits() const { return path_ / "unfinished-edits"; }

 private:
  std::filesystem::path path_;
};

}  // namespace tollgate
