#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "admission/decision.h"
#include "admission/fixes/shorter_time.h"
#include "policy/fields/job_view.h"
#include "pricing/quote/quote.h"

// Whether a job fits its account's budget.
namespace tollgate {

/// The id of a budget's findings.
inline constexpr std::string_view kBudgetId = "budget";

struct Shortfall {
  Funds funds;
  std::string unit;
  /// Absent if the cost has no bound.
  std::optional<Fraction> needed;
  /// Why the cost has no bound, in words that follow "since".
  std::string cause = {};
  /// The funds are there, but this cluster has yet to be given them.
  bool awaits_allowance = false;

  /// "account physics is 944 SU short: the job may cost 6144 SU, and 5200 SU is available".
  [[nodiscard]] std::string text() const;
  /// The text for `squeue`. It has no amounts, since anyone can read it.
  [[nodiscard]] std::string without_amounts() const;
};

using FundsIn = std::function<std::optional<Funds>(const TaskCost&)>;

/// Nothing if `tasks` tasks fit in one of their partitions. A job that is free always fits.
[[nodiscard]] std::optional<Shortfall> find_shortfall(std::span<const TaskCost> costs, std::int64_t tasks,
                                                      const FundsIn& funds_in);

/// What a waiting job holds where queued jobs count: its dearest cost with a bound. Null if it has none.
[[nodiscard]] const TaskCost* dearest_of(std::span<const TaskCost> costs);

/// Whether the job's account has a budget, and the policy does more than keep count.
[[nodiscard]] bool is_held_to_funds(const QuoteContext& context, const Request& job);

/// A sentence on the time limit with which the job fits; empty if there is none.
using TimeAdvice = std::function<std::string(const FitsAt&)>;

/// Refuses a job whose funds are short, or says that it will wait, as the policy's budgets have it. The job must be
/// held to funds. `earlier` are the components before it, and `old` is the job before an update.
void check_funds(const QuoteContext& context, const PricedJob& job, std::span<const PricedJob> earlier,
                 const PricedJob* old, const TimeAdvice& advise, Decision& decision);

/// "quote: account physics has 5200 SU available"; empty where no budget applies.
[[nodiscard]] Names describe_available(const QuoteContext& context, const PricedJob& job);

/// The functions by which rules read a job's price. They go in Memo::prices.
[[nodiscard]] JobPrices job_prices(const Policy& policy);

}  // namespace tollgate
