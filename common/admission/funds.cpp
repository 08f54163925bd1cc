#include "admission/funds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "admission/rules/wording.h"
#include "core/work.h"
#include "model/defaults.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

constexpr std::int64_t kCostWithNoBound = 1'000'000'000'000'000;

/// Rounded so that a job which does not fit never seems to.
std::string describe_funds(const Fraction& amount, bool up, std::string_view unit) {
  constexpr std::int64_t kSteps = 10'000;
  const Fraction fine = amount.rounded_to(7) * kSteps;
  return fmt::format("{} {}", ((up ? fine.ceil() : fine.floor()) / kSteps).decimal(), printable(unit));
}

std::int64_t tasks_of(const QuoteContext& context, const PricedJob& job) {
  return std::max<std::int64_t>(readers::array_size(job.job(), context.memo), 1);
}

std::string account_of(const QuoteContext& context, const PricedJob& job) {
  return effective_account(job.job(), context.memo.forecaster.cluster(), context.owner);
}

std::vector<TaskCost> costs_in_partition(const JobView& view) {
  spend_on(view.request());
  Request job = view.request();
  const JobContext& context = view.context();
  job.time_limit = view.time();
  job.partition = view.partition().name;
  return PricedJob(std::move(job)).task_costs({*context.memo.prices.policy, context.memo, context.owner, context.now});
}

Value cost_in_partition(const JobView& view) {
  const std::vector<TaskCost> costs = costs_in_partition(view);
  if (std::ranges::none_of(costs, &TaskCost::has_price)) {
    return {};
  }
  if (std::ranges::any_of(costs, [](const TaskCost& cost) { return !cost.most; })) {
    return kCostWithNoBound;
  }
  const std::int64_t tasks = std::max<std::int64_t>(readers::array_size(view.request(), view.context().memo), 1);
  return *dearest_of(costs)->most * tasks;
}

std::string unit_in_partition(const JobView& view) {
  const Billing& billing = *view.context().memo.prices.policy->billing;
  const Card* card = billing.card_at(view.context().now);
  const auto has_usual_unit = [&](const Price& price) { return price.terms.unit == billing.unit; };
  const std::vector<TaskCost> costs = card == nullptr || std::ranges::all_of(card->prices, has_usual_unit)
                                          ? std::vector<TaskCost>()
                                          : costs_in_partition(view);
  return costs.empty() ? billing.unit : costs.front().unit;
}

/// Slurm picks the partition, so one cost with no bound is too many. But the gate keeps a job with no time limit to
/// the partitions where it is free.
std::optional<Shortfall> find_unbounded(std::span<const TaskCost> costs, const FundsIn& funds_in, bool has_gate) {
  for (const TaskCost& cost : costs) {
    if (cost.most || (has_gate && cost.cause == kNoTimeLimit)) {
      continue;
    }
    if (auto funds = funds_in(cost)) {
      return Shortfall{std::move(*funds), cost.unit, std::nullopt, cost.cause};
    }
  }
  return std::nullopt;
}

bool refuses_when_short(const QuoteContext& context) {
  return context.policy.budgets()->when_short_on(context.memo.forecaster.cluster().has_gate) ==
         BudgetTerms::WhenShort::refuse;
}

/// With a `limit`, the job and the components before it have that time limit.
std::optional<Shortfall> shortfall_of(const QuoteContext& context, const PricedJob& job,
                                      std::span<const PricedJob> earlier, const PricedJob* old,
                                      std::optional<std::chrono::minutes> limit) {
  const std::string account = account_of(context, job);
  const bool refuses = refuses_when_short(context);
  const std::int64_t tasks = refuses ? tasks_of(context, job) : 1;
  const auto add_need = [&](const PricedJob& other, std::optional<std::chrono::minutes> its_limit, std::int64_t times,
                            Costs& needs) {
    const std::vector<TaskCost> costs =
        account_of(context, other) == account ? other.task_costs(context, its_limit) : std::vector<TaskCost>();
    if (const TaskCost* dearest = dearest_of(costs)) {
      needs[dearest->unit] += *dearest->most * times;
    }
  };
  Costs before;
  std::ranges::for_each(earlier, [&](const PricedJob& other) { add_need(other, limit, 1, before); });
  Costs held_already;
  if (old != nullptr && refuses) {
    add_need(*old, std::nullopt, tasks, held_already);
  }
  std::vector<TaskCost> costs = job.task_costs(context, limit);
  for (TaskCost& cost : costs) {
    if (cost.most && !before.empty()) {
      *cost.most += before[cost.unit];
    }
  }
  const FundsIn funds_in = [&](const TaskCost& cost) {
    auto funds = context.owner.funds(account, cost.partition, cost.unit);
    if (funds && held_already.contains(cost.unit)) {
      // An update that costs no more always passes.
      funds->available = std::max<Fraction>(funds->available, 0) + held_already[cost.unit];
    }
    return funds;
  };
  if (auto unbounded = find_unbounded(costs, funds_in, context.memo.forecaster.cluster().has_gate)) {
    return unbounded;
  }
  return find_shortfall(costs, tasks, funds_in);
}

/// It begins with a capital, unless it begins with a user's name.
std::string shortfall_sentence(const Shortfall& shortfall) {
  std::string text = shortfall.text() + '.';
  const bool begins_with_holder = shortfall.needed && shortfall.funds.is_known;
  if (!begins_with_holder || shortfall.funds.holder_kind != Funds::HolderKind::share) {
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  }
  return text;
}

std::string outcome_of(const Shortfall& shortfall, bool is_refused) {
  if (shortfall.cause == kNoTimeLimit) {
    return "Give it a time limit with --time.";
  }
  if (!shortfall.needed) {
    return fmt::format("That is because {}. Please tell the cluster's admins.", shortfall.cause);
  }
  if (!shortfall.funds.is_known) {
    return is_refused ? "Try again in a moment, or tell the cluster's admins." : "It waits until they are.";
  }
  return is_refused ? "Queued jobs count too." : "It waits until there is enough.";
}

}  // namespace

std::string Shortfall::without_amounts() const {
  if (awaits_allowance) {
    return "this cluster has asked the centre's ledger for them";
  }
  if (needed && !funds.is_known) {
    return "the balances are not known yet";
  }
  return needed ? fmt::format("{} is short", printable(funds.holder))
                : fmt::format("the job's cost has no bound, so {} cannot cover it", printable(funds.holder));
}

std::string Shortfall::text() const {
  if (awaits_allowance) {
    return "the job waits until the centre's ledger has given this cluster the funds for it";
  }
  if (!needed || !funds.is_known) {
    return without_amounts();
  }
  return fmt::format("{} is {} short: the job may cost {}, and {} is available", printable(funds.holder),
                     describe_funds(*needed - funds.available, true, unit), describe_funds(*needed, true, unit),
                     describe_funds(funds.available, false, unit));
}

std::optional<Shortfall> find_shortfall(std::span<const TaskCost> costs, std::int64_t tasks, const FundsIn& funds_in) {
  std::optional<Shortfall> least;
  for (auto cost = costs.begin(); cost != costs.end();) {
    std::optional<Shortfall> here;
    // The unit may depend on what the job gets, and then each must do.
    for (const std::string& partition = cost->partition; cost != costs.end() && cost->partition == partition; ++cost) {
      auto funds = cost->most == Fraction(0) ? std::nullopt : funds_in(*cost);
      if (funds && (!cost->most || *cost->most * tasks > funds->available)) {
        here = {std::move(*funds), cost->unit, cost->most ? std::optional(*cost->most * tasks) : std::nullopt,
                cost->cause};
      }
    }
    if (!here) {
      return std::nullopt;
    }
    if (!least || !least->needed || (here->needed && *here->needed < *least->needed)) {
      least = std::move(here);
    }
  }
  return least;
}

const TaskCost* dearest_of(std::span<const TaskCost> costs) {
  const auto dearest = std::ranges::max_element(costs, {}, &TaskCost::most);
  return dearest == costs.end() || !dearest->most ? nullptr : &*dearest;
}

bool is_held_to_funds(const QuoteContext& context, const Request& job) {
  const BudgetTerms* terms = context.policy.budgets();
  if (terms == nullptr || terms->when_short == BudgetTerms::WhenShort::allow) {
    return false;
  }
  const Cluster& cluster = context.memo.forecaster.cluster();
  const Partition* partition = first_partition(job, cluster);
  return partition != nullptr && context.owner.funds(effective_account(job, cluster, context.owner), partition->name,
                                                     context.policy.billing->unit);
}

void check_funds(const QuoteContext& context, const PricedJob& job, std::span<const PricedJob> earlier,
                 const PricedJob* old, const TimeAdvice& advise, Decision& decision) {
  const auto shortfall = shortfall_of(context, job, earlier, old, std::nullopt);
  if (!shortfall) {
    return;
  }
  const std::string text = shortfall_sentence(*shortfall);
  const bool can_wait = !shortfall->funds.is_known && context.memo.forecaster.cluster().has_gate;
  const bool is_refused = (refuses_when_short(context) && !can_wait) || !shortfall->needed;
  const std::string outcome = outcome_of(*shortfall, is_refused);
  const FitsAt fits = [&](const PricedJob& it, std::optional<std::chrono::minutes> limit) {
    return !shortfall_of(context, it, earlier, old, limit);
  };
  std::string advice;
  if (shortfall->funds.is_known) {
    try_aside([&] { advice = advise(fits); });  // a job that waits is accepted, and has more work ahead
  }
  decision.accepted = !is_refused;
  decision.findings.push_back({is_refused ? Finding::Kind::refusal : Finding::Kind::warning, std::string(kBudgetId),
                               one_line(sentences({text, outcome, advice}))});
}

Names describe_available(const QuoteContext& context, const PricedJob& job) {
  Names lines;
  if (context.policy.budgets() == nullptr) {
    return lines;
  }
  for (const TaskCost& cost : job.task_costs(context)) {
    if (const auto funds = context.owner.funds(account_of(context, job), cost.partition, cost.unit)) {
      add_once(lines, fmt::format("quote: {} has {} available", printable(funds->holder),
                                  describe_funds(funds->available, false, cost.unit)));
    }
  }
  return lines;
}

JobPrices job_prices(const Policy& policy) {
  return policy.billing ? JobPrices{&policy, cost_in_partition, unit_in_partition} : JobPrices();
}

}  // namespace tollgate
