#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "admission/decision.h"
#include "core/instant.h"
#include "job_submit/output/comparison.h"
#include "job_submit/output/metrics.h"
#include "model/cluster.h"
#include "model/request.h"
#include "model/user_options.h"

namespace tollgate {

inline constexpr std::size_t kLongestLoggedText = 1000;
inline constexpr std::size_t kMostLoggedItems = 32;

/// A decision as a hook leaves it. The hook only moves in what it has anyway; all wording is done later.
struct LoggedDecision {
  Instant at;
  std::chrono::steady_clock::time_point began;
  Hook hook = Hook::submit;
  bool accepted = true;
  /// Set by DecisionQueue.
  bool shortened = false;
  // These are as in DecisionRecord.
  std::uint64_t id = 0;
  std::optional<std::uint32_t> component;
  std::string policy_hash;
  std::uint32_t uid = 0;
  std::uint32_t caller_uid = 0;
  std::uint32_t job_id = 0;
  std::uint32_t whole_job_id = 0;
  std::string job_name;
  std::string partition;
  std::string account;
  std::vector<Finding> findings;
  std::vector<JobChange> rewrites;
  std::vector<RuleNote> exceptions;

  std::shared_ptr<const Cluster> cluster;
  UserOptions options;
  std::unique_ptr<Request> change;
  /// The priority that an update sets; 0 is a hold.
  std::optional<std::uint32_t> priority;
  /// The submission, or the job before an update. The queue drops its script, which is only borrowed.
  std::unique_ptr<Request> request;
  /// Null without tollgate_before.
  std::unique_ptr<Comparison> comparison;

  /// It is a further record of the update before it.
  bool continues = false;
  /// The queue fills these as it joins an update's records.
  std::vector<std::uint32_t> accepted_job_ids;
  std::vector<std::uint32_t> refused_job_ids;

  /// Whose share of the log it takes. A portal may submit for many users, and an update is its caller's doing.
  [[nodiscard]] std::uint32_t sender() const { return hook == Hook::update ? caller_uid : uid; }
};

/// Takes decisions from the hooks to the thread that writes them, and joins the records of an update into one. It has
/// a bounded number of slots, of which a large decision takes several, and keeps the second half for users who have
/// few.
class DecisionQueue {
 public:
  using Counts = std::map<std::uint32_t, std::uint64_t>;

  explicit DecisionQueue(std::size_t capacity = 8192);

  /// Gives a submission its id. No earlier controller has given it out.
  [[nodiscard]] std::uint64_t next_id() { return ++last_id_; }

  /// False if there is no room, and the decision is lost.
  bool push(LoggedDecision&& decision);
  /// Gives a queued submission its job. False if it is no longer here.
  bool link(std::uint64_t id, std::uint32_t component, std::uint32_t job_id);
  /// Replaces `batch`, whose memory the hooks use next. A submission since `recent` stays, with all after it, if the
  /// gate may yet link it.
  void take(std::vector<LoggedDecision>& batch, std::chrono::steady_clock::time_point recent);
  /// To be called before each `take`. Slurm does not say which record is an update's last, so an update ends with the
  /// next request, after a few of these calls with no new record, or `at_once`.
  void end_idle_update(bool at_once);

  /// Counts decisions that were taken and not written.
  void count_as_lost(const Counts& counts);
  /// How many decisions each uid has lost since the last call.
  [[nodiscard]] Counts take_lost();

 private:
  bool enqueue(LoggedDecision&& decision);
  void end_update();

  std::size_t capacity_;
  std::atomic<std::uint64_t> last_id_;
  std::mutex mutex_;
  std::vector<LoggedDecision> decisions_;
  std::size_t used_slots_ = 0;
  /// Slurm makes an update under its write lock on jobs, so there is one at a time.
  std::unique_ptr<LoggedDecision> open_update_;
  int idle_calls_ = 0;
  Counts in_second_half_;
  Counts lost_;
};

}  // namespace tollgate
