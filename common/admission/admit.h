// admission/ decides on a submission, an update or a start, for the controller and the command alike. Start with
// admit() below. rules/ rewrites and checks the job, fixes/ finds options that would pass, and user_options/ handles
// --max-cost and --gpu-mem. funds.h compares a job with its budget.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "admission/rules/judge.h"
#include "core/work.h"
#include "model/allocation.h"
#include "model/user_options.h"
#include "policy/fields/totals.h"
#include "pricing/quote/quote.h"

namespace tollgate {

struct Admission {
  Decision decision;
  /// Absent unless the job passes and the user or the policy asks for it.
  std::optional<Result<Quote>> quote;
  /// What the user is told of the quote, after the rules' messages.
  Names quote_lines;
  /// What the gate is to compare the allocation with; see forecast/admitted.h. It is empty without the gate.
  std::string admitted;
  /// An array's number of tasks. It stays 1 unless budgets or rules count them.
  std::int64_t tasks = 1;
  /// A budget limits its account.
  bool is_budgeted = false;
  /// The time limit to write into a job that has none; see time_to_write.
  std::optional<std::chrono::minutes> time_limit = std::nullopt;

  /// Puts that into the decision's job, which is then what Slurm is to be given.
  void write_time_limit();
};

/// The limit that a job with none was judged or priced for, if that is finite and the same in all its partitions.
/// Slurm might settle on another.
[[nodiscard]] std::optional<std::chrono::minutes> time_to_write(const Request& job, Memo& memo, const Owner& owner);

/// The id of the refusal of a request that takes too much work to judge.
inline constexpr std::string_view kWorkLimitId = "work-limit";

/// What one submission or update carries from each of its job's records to the next. All of them must be judged under
/// the same policy, which it borrows.
struct WholeJob {
  WorkBudget work;
  /// The other components of a heterogeneous job: at submission, those admitted so far.
  std::vector<PricedJob> components;
  /// What they may get between them, if there are any and a rule reads that.
  std::optional<Totals> totals;
  /// The same for each of them, during an update.
  std::vector<std::pair<Request, Totals>> counted;
  /// The job is judged only to be compared. Rules in audit mode are then enforced, no fix is sought, and the decision
  /// says which rules the job reached.
  bool is_rehearsal = false;

  /// Readies a memo for judging one more component.
  void prepare(Memo& memo, const Policy& policy) const {
    memo.policy = &policy;
    memo.is_rehearsal = is_rehearsal;
    memo.other_components = totals ? &*totals : nullptr;
  }
};

/// Judges a new job or component with its --gpu-mem, --max-cost and --quote, within `whole.work`. Pure.
[[nodiscard]] Admission admit(const Policy& policy, const Cluster& cluster, const Submission& submission,
                              const UserOptions& options, WholeJob& whole);

/// `scontrol update`, for one record of a job.
struct Update {
  const Request& job;
  /// Only what changes.
  const Request& change;
  const Owner& owner;
  Instant now;
  /// The update comes from root, SlurmUser or an operator, so it passes unchanged.
  bool by_operator = false;
  bool trace = false;
  bool started = false;
  /// The update has fields besides `change` that Slurm may reject.
  bool may_fail_anywhere = false;
  std::optional<Fraction> max_cost = std::nullopt;
  /// They are needed only for --max-cost, and where the policy reads totals.
  std::span<const Request> other_components = {};
  /// What the job was admitted with; see forecast/admitted.h.
  std::string_view admitted = {};
};

struct UpdateOutcome {
  Decision decision;
  /// What to hand to Slurm in place of the user's change, if that is accepted.
  Request change;
  /// What the job counts as admitted with from now on.
  std::string admitted = {};
};

/// False for a hold, a release and the like, which pass with no policy.
[[nodiscard]] bool is_seen_by_rules(const Request& change, bool started);

/// Judges an update, and every other state in which Slurm may leave the job while applying it, within `whole.work`.
/// Pure.
[[nodiscard]] UpdateOutcome admit_update(const Policy& policy, const Cluster& cluster, const Update& update,
                                         WholeJob& whole);

/// A job, an array task or a component for which Slurm has picked nodes.
struct Start {
  const Request& job;
  const Allocation& allocation;
  const Owner& owner;
  Instant now;
  /// The job's --max-cost, and the other components that share it.
  std::optional<Fraction> max_cost = std::nullopt;
  std::span<const Request> other_components = {};
  std::string_view admitted = {};
};

/// Reports an allocation outside the forecast, and refuses one that breaks an enforced limit or --max-cost which the
/// forecast passes. A job whose reservation has gone, or whose unset time limit can now be longer, is held to every
/// limit and refusal that it passed with them. Pure. Throws OutOfWork.
[[nodiscard]] Decision admit_start(const Policy& policy, const Cluster& cluster, const Start& start);

/// The same before the job has nodes, so it refuses only what it would for any. Of the allocation it reads the
/// partition and the QOS.
[[nodiscard]] Decision admit_preemption(const Policy& policy, const Cluster& cluster, const Start& start);

}  // namespace tollgate
