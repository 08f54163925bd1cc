#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "acct/ledger/half_named.h"
#include "acct/ledger/identity.h"
#include "acct/ledger/ledger.h"
#include "acct/ledger/spool.h"
#include "policy/billing/billing.h"
#include "runs/price_book.h"

namespace tollgate::acct {

/// Each distinct remark, and how many runs it is about.
using Remarks = std::map<std::string, std::int64_t, std::less<>>;

/// Counts a remark. Past a few dozen distinct ones, the rest share one line.
void count_remark(Remarks& remarks, std::string_view remark);

struct IntakeSummary {
  /// The unpriced ones included.
  std::int64_t added = 0;
  /// Runs that the ledger had already.
  std::int64_t known = 0;
  /// Of those, the ones that it has with another length or allocation, and the ids of the first few.
  std::int64_t differing = 0;
  Names differing_ids;
  /// Priced by the controller's record, in which prices differ from the current policy's.
  std::int64_t by_record = 0;
  Remarks unpriced;
  Remarks caveats;
  /// What the admin should know of runs that were entered, or known, all the same.
  Remarks notes;
};

/// What a source cannot be relied on for.
struct SourceLimits {
  /// The columns that it lacks and a price might read.
  std::vector<std::pair<BillingSlot, std::string_view>> absent;
  /// Its times are local, in a zone that was only assumed.
  bool zone_assumed = false;
};

/// For Posting::gpu_share.
[[nodiscard]] std::optional<Fraction> gpu_share_of(const Policy& policy, const TresCounts& tres);

inline constexpr std::string_view kFromJournal = "journal";

/// Prices runs, and adds those that the ledger lacks. All are read and checked before the first is entered, and they
/// are then entered in short transactions, so that no other program waits for long.
class Intake {
 public:
  /// Its counts go on from `so_far`.
  Intake(Ledger& ledger, PriceBook& prices, std::string source, IntakeSummary so_far = {});

  /// Throws bad_input for a run that cannot be read, or could be charged wrongly for the source's limits.
  void take(FinishedRun run, const SourceLimits& limits = {});
  void note(std::string_view remark) { count_remark(summary_.notes, remark); }
  /// Without this, nothing is added. `at_the_end` runs inside the last transaction. Throws bad_input, and adds nothing,
  /// if the runs seem to be in another zone than was assumed.
  void commit(const std::function<void()>& at_the_end = [] {});
  /// Counts as `commit` would.
  void rehearse();

  [[nodiscard]] const IntakeSummary& summary() const { return summary_; }

 private:
  /// Most runs hold one of a few allocations, so each is read once.
  struct Allocation {
    Run run;
    std::string text;
    std::string gpu_type;
  };

  Allocation& allocation_of(const FinishedRun& run);
  void require_columns(const Policy& policy, const FinishedRun& run, const SourceLimits& limits);
  void price(const FinishedRun& run, const Policy& policy, Allocation& allocation);
  /// With `entered_after`, only among the later entries, which are this input's.
  bool is_known(Ledger& ledger, const FinishedRun& run, std::optional<std::int64_t> entered_after);
  void count_known(const SameRun& same);
  std::vector<bool> find_known();
  /// `known` is as of the entry `known_through`.
  void enter(Ledger& ledger, const std::vector<bool>& known, std::int64_t known_through,
             const std::function<void()>& at_the_end);
  /// Appends the run with `posting_`. `cards` has the ledger's id for each of `snapshots_` that it has been given.
  void append(Ledger& ledger, const FinishedRun& run, std::vector<std::optional<std::int64_t>>& cards);

  Ledger* ledger_;
  PriceBook* prices_;
  /// While it is in the spool, its `card` is a place in `snapshots_`.
  Posting posting_;
  Spool spool_;
  /// Those that the ledger lacks.
  HalfNamedRuns half_named_;
  std::vector<const PolicySnapshot*> snapshots_;
  std::unordered_map<std::string, Allocation> allocations_;
  /// Absent columns that a card has been searched for.
  std::set<std::pair<const Card*, BillingSlot>> checked_;
  IntakeSummary summary_;
  bool zone_assumed_ = false;
  /// Runs that the ledger has at another hour, and what to say of the first.
  std::int64_t shifted_ = 0;
  std::string first_shifted_;
  bool saw_gpus_ = false;
  /// Runs that are free, and would not be with a GPU.
  std::int64_t free_without_gpus_ = 0;
};

}  // namespace tollgate::acct
