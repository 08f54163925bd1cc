#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "admission/funds.h"
#include "budget/budgets.h"
#include "job_submit/budgets/balances_reader.h"
#include "job_submit/budgets/claim.h"
#include "job_submit/budgets/run_follower.h"

namespace tollgate {

/// A claim as it is kept for each of 100,000 jobs: what they have in common is shared.
struct KeptClaim {
  const std::string* user = nullptr;
  const Budgets::Line* line = nullptr;
  std::shared_ptr<const std::vector<TaskCost>> costs;
};

/// Funds that are set aside for a job. A job that Slurm holds on our behalf is *parked*, never held.
struct Hold {
  KeptClaim claim;
  /// Absent for a job that is only queued.
  std::optional<Instant> start;
  std::int64_t tasks = 0;

  /// Whether a run of the same job is the one that this hold is for. A later start is that of the job's next run.
  [[nodiscard]] bool is_for(const FinishedRun& run) const { return start < run.end || start == run.start; }
};

/// What each account has: the collector's books, the runs that they lack, and the holds. It is for one thread at a
/// time.
class AccountFunds {
 public:
  Budgets budgets;

  /// Null until there have been balances.
  [[nodiscard]] const std::shared_ptr<const PublishedBalances>& published() const { return published_; }
  /// Swaps the books, and the charges that they lack, in one step. The old balances are left in `balances`.
  void take_in(NewBalances& balances, const NewRuns& runs);
  /// The newest first.
  [[nodiscard]] std::vector<LatestCharge> unpublished_charges(const std::string& user) const;

  /// Slurm's word on where an account is outranks the collector's. It is to be asked once a second.
  [[nodiscard]] bool wants_line(std::string_view account, Instant now) const;
  void set_line(const std::string& account, const Names& line, Instant now);

  [[nodiscard]] KeptClaim keep(Claim claim);
  /// `sign` is 1, or -1 to take it back.
  static void add(const Hold& hold, int sign);
  /// The run has ended. Its hold stands until `settle` or, should the run never be reported, until `expire`.
  void await_charge(std::uint32_t id, Hold hold, Instant now);
  void settle(const FinishedRun& run);
  void expire(Instant now);

  /// Absent where no budget applies.
  [[nodiscard]] std::optional<Funds> funds(std::string_view account, std::string_view user, std::string_view partition,
                                           std::string_view unit, Instant now, bool counts_queued);
  /// What is lacking for `tasks` tasks in any of the job's partitions, or in the one that is named.
  [[nodiscard]] std::optional<Shortfall> shortfall(const KeptClaim& claim, std::int64_t tasks,
                                                   std::string_view partition, Instant now, bool counts_queued);

  /// Whether other clusters draw on the same funds.
  [[nodiscard]] bool is_shared() const { return published_ && published_->token != 0; }
  /// Adds what a task needs of each pot: in `partition`, or where it is dearest if that is not one of its own.
  void add_needs(const KeptClaim& claim, std::string_view partition, Instant now, PotAmounts& needs);
  /// Whether this cluster's allowances cover them.
  [[nodiscard]] bool allows(const PotAmounts& needs, Instant now);

 private:
  /// A run that the collector's file lacks.
  struct ExtraCharge {
    std::string segment;
    std::int64_t position;
    Budgets::Line line;
    std::string user;
    std::string partition;
    Instant start;
    LatestCharge charge;

    void add(int sign) const;
  };
  struct Unsettled {
    Hold hold;
    Instant given_up;
  };

  [[nodiscard]] bool is_published(const std::string& segment, std::int64_t position) const;

  std::shared_ptr<const PublishedBalances> published_;
  std::list<ExtraCharge> extra_;
  std::multimap<std::uint32_t, Unsettled> unsettled_;
  /// When Slurm last told the line of each account that it knows.
  std::map<std::string, Instant, std::less<>> asked_lines_;
  std::set<std::string> users_;
  std::set<Budgets::Line> lines_;
  std::map<std::vector<TaskCost>, std::shared_ptr<const std::vector<TaskCost>>> recent_costs_;
};

}  // namespace tollgate
