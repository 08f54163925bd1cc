#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job_submit/output/decision_echo.h"
#include "job_submit/output/decision_log.h"
#include "job_submit/output/log.h"
#include "job_submit/output/metrics.h"
#include "job_submit/reload/policy_loader.h"
#include "job_submit/user_quota.h"
#include "job_submit/users/name_cache.h"
#include "state/folder.h"
#include "state/status.h"

namespace tollgate {

/// Does all the writing to the state folder, so that only its thread can be held up there. What fails is logged once,
/// shown in the status, and tried again.
class Recorder {
 public:
  /// `identity` has the parts of the status that never change.
  Recorder(StateFolder folder, Status identity, Metrics& metrics, Log log);

  /// Logs those that are within their user's allowance, while the disk has room. Gives the rest, counted by uid.
  [[nodiscard]] DecisionQueue::Counts write_decisions(const std::vector<LoggedDecision>& batch, NameCache& names,
                                                      Instant now);

  /// A controller that stops brings the counters in its status up to date. After a reconfigure the next one adds them
  /// to its own.
  void save_last_counts(const PolicyState& state);
  void restore_counts();

  /// Saves what the next start needs: the last good policy and live tables, and which files are unfinished. A new
  /// policy also goes into the history.
  void save_policy(const PolicyState& state);

  /// Saves the name cache, if it has changed and was not saved in the last few seconds.
  void save_users(const NameCache& names);

  /// Adds to the record of cards. What was loaded by `in_charge_since` came into force only then.
  void record_prices(const PolicyState& state, Instant in_charge_since);

  /// Writes the status and the metrics, if they are due.
  void write_status_and_metrics(const PolicyState& state, Names problems, Instant now);

  /// A standby calls this, since the controller in charge may replace whatever this one wrote.
  void forget_what_was_written();

 private:
  /// Makes the folder and calls `write`, unless `subject` failed within the last second. True on success.
  template <typename Write>
  bool attempt(const std::string& subject, Write write);

  /// False if they are lost.
  bool append_to_log(std::string lines);
  void check_room();

  struct WriteFailure {
    std::string text;
    std::chrono::steady_clock::time_point at;
  };

  StateFolder folder_;
  std::filesystem::path decision_log_ = folder_.decision_log();
  Status identity_;
  Metrics* metrics_;
  Log log_;
  DecisionEcho echo_{log_};
  /// A usual line has 500 bytes.
  UserQuota log_quota_{10 << 20, 8 << 10};
  /// Empty while the decision log has room.
  std::string no_room_;
  std::map<std::string, WriteFailure> faults_;
  std::shared_ptr<const PolicyFiles> saved_files_;
  std::shared_ptr<const LiveTexts> saved_tables_;
  std::shared_ptr<const PolicyFiles> files_in_history_;
  std::optional<PriceChange> recorded_prices_;
  std::optional<std::string> saved_edits_;
  std::optional<Status> written_status_;
  std::string written_metrics_;
  Instant prices_checked_;
  Instant metrics_checked_;
  std::uint64_t saved_user_changes_ = 0;
  std::chrono::steady_clock::time_point users_due_;
};

}  // namespace tollgate
