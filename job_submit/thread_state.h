#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "admission/admit.h"
#include "job_submit/output/decision_queue.h"
#include "job_submit/reload/policy_loader.h"
#include "slurm/hook.h"

namespace tollgate {

/// The submission or update that a thread is being given. Slurm calls the hook once for each of its job's records,
/// and all of them are judged under one policy and one budget of work.
struct OpenRequest {
  std::shared_ptr<const PolicyState> state;
  WholeJob whole;
  /// The work has run out. The user has been told so, and the remaining records are refused unread.
  bool has_run_out = false;

  struct JudgedRecord {
    Request job;
    Request change;
    bool started;
    std::string admitted;
    UpdateOutcome outcome;
  };
  /// An array may have thousands of records, nearly all alike. The newest is first.
  std::deque<JudgedRecord> judged;
};

/// All that passes from one callback to the next. Slurm makes the callbacks for one request, or for one start, in
/// order and in one thread, so each thread has its own.
struct ThreadState {
  /// It lasts from one component of a submission, or one record of an update, to the next.
  std::optional<OpenRequest> request;
  slurm::UpdateEdits edits;
  bool first_component_has_script = false;

  // From tollgate_before to tollgate, and to its own next call.

  /// See WatchedRequests. A trial is not among those.
  std::shared_ptr<LoggedDecision> watched;
  bool watches_trial = false;
  /// `request` and `edits`, for the policy alone.
  std::optional<OpenRequest> rehearsal;
  slurm::UpdateEdits rehearsal_edits;

  // From the submit hook to the gate's sight of the new job.

  /// The gate needs this, since a new job's record does not yet say that it is an array.
  std::int64_t admitted_tasks = 1;
  /// The submission's id in the decision log. Slurm makes its components in the order that they were judged.
  std::uint64_t submission_id = 0;
  std::uint32_t created_components = 0;

  /// Slurm may start the job of an srun or salloc in the very call that creates it. If the gate stops it there, the job
  /// fails, and only that call's reply can say why. No other job is ever started by the thread that created it.
  const tg_record* created_job = nullptr;
  char** creation_reply = nullptr;

  /// It is set from the gate's consent to a start until the job's TRES are counted. Slurm also counts them at a resize
  /// and a restart, when the rate must stay as it is.
  const tg_record* starting_job = nullptr;
  /// The most that its time limit can become.
  std::chrono::minutes starting_time_limit{0};
};

}  // namespace tollgate
