#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "acct/ledger/doubt.h"
#include "acct/ledger/entry_kind.h"
#include "core/fraction.h"
#include "runs/finished_run.h"

namespace tollgate::acct {

/// What an entry says of its run.
struct Posting {
  EntryKind kind = EntryKind::charge;
  /// 0 for the run's first entry.
  std::int64_t revision = 0;
  /// Absent for an unpriced run.
  std::optional<Fraction> amount;
  std::string unit;
  /// Why the run is unpriced, what its price may have overlooked, or the reason for a correction.
  std::string note;
  /// "none", "untyped", "h100", or "a100+v100" for a mixture.
  std::string gpu_type;
  /// "journal", "import", "reconcile", or who made a correction.
  std::string source;
  /// The ledger's copy of the policy that priced it.
  std::optional<std::int64_t> card;
  Instant recorded;
  /// The GPUs that its shards or MPS amount to, where the policy said so.
  std::optional<Fraction> gpu_share = std::nullopt;
  /// What a credit or debit is for, such as "storage".
  std::string category = {};
  /// No two entries have the same, so that a command which is run again adds nothing. Empty for most.
  std::string key = {};
  /// The month in which another ledger closed it, before it was copied here. It is then in no period of this one.
  std::string billed_in = {};

  [[nodiscard]] std::string_view kind_word() const { return facts_of(kind).word; }
  [[nodiscard]] bool is_first_price() const { return facts_of(kind).is_first_price; }
  [[nodiscard]] Doubt doubt() const { return revision == 0 ? doubt_in(note) : Doubt::none; }
};

/// No amount is larger, or has a larger denominator if someone typed it. So sums of them stay exact.
inline constexpr std::int64_t kMaxAmount = 1'000'000'000'000'000;

struct Entry {
  /// Counts up from 1, in the order of arrival.
  std::int64_t number = 0;
  FinishedRun run;
  Posting posting;

  /// A credit or debit. Its run has only an account, perhaps a user, and a time.
  [[nodiscard]] bool has_no_job() const { return run.job.empty(); }
  /// As reports have it.
  [[nodiscard]] std::string category() const {
    return !has_no_job() ? "jobs" : posting.category.empty() ? "other" : posting.category;
  }
  /// "cluster:job:start", and ":revision" after the first. The same in every ledger that holds the run.
  [[nodiscard]] std::string id() const {
    return run.cluster + ':' + run.job + ':' + std::to_string(run.start.time_since_epoch().count()) +
           (posting.revision == 0 ? "" : ':' + std::to_string(posting.revision));
  }
};

}  // namespace tollgate::acct
