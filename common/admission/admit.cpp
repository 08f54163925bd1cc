#include "admission/admit.h"

#include <fmt/format.h>

#include "admission/fixes/command_line_edit.h"
#include "admission/fixes/gpu_type.h"
#include "admission/fixes/shorter_time.h"
#include "admission/funds.h"
#include "admission/membership.h"
#include "admission/rules/wording.h"
#include "admission/user_options/gpu_choice.h"
#include "admission/user_options/max_cost.h"
#include "admission/work_limit.h"
#include "core/work.h"
#include "forecast/admitted.h"
#include "model/defaults.h"
#include "policy/billing/billing.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

Decision decide_job(const QuoteContext& context, const Submission& submission, const UserOptions& options) {
  const auto decide = [&](const Submission& it) {
    return options.gpu_memory ? judge_with_gpu_memory(context.policy, context.memo, it, *options.gpu_memory)
                              : judge(context.policy, context.memo, it);
  };
  Decision decision = decide(submission);
  if (auto partitions = redirected_partitions(decision.job, context.memo.forecaster.cluster())) {
    Request redirected = submission.request;
    redirected.partition = std::move(partitions);
    decision = decide({.request = redirected,
                       .owner = context.owner,
                       .now = context.now,
                       .trace = submission.trace,
                       .seeks_fix = submission.seeks_fix});
  }
  return decision;
}

Rejudge rejudge_with(const QuoteContext& context, const UserOptions& options) {
  return [&context, &options](const Request& request) {
    Decision rerun = decide_job(
        context, {.request = request, .owner = context.owner, .now = context.now, .seeks_fix = false}, options);
    return rerun.accepted ? std::optional(std::move(rerun.job)) : std::nullopt;
  };
}

/// Where the quote is for more nodes than the job needs, the option that holds it to those.
std::optional<Fix> on_fewest_nodes(const Request& asked, const Request& job, Forecaster& forecaster) {
  Range nodes;
  for (const std::string& name : effective_partitions(job, forecaster.cluster())) {
    if (const Partition* partition = forecaster.cluster().find_partition(name)) {
      const Range& there = forecaster.of(job).in(*partition)[Quantity::nodes];
      nodes = {std::max(nodes.least, there.least), std::max(nodes.most, there.most)};
    }
  }
  if (nodes.least == nodes.most) {
    return std::nullopt;
  }
  CommandLineEdit typed(asked, forecaster.cluster());
  typed.set(Flag::nodes, nodes.least.to_integer());
  return typed.takes(Flag::nodes) ? typed.fix() : std::nullopt;
}

/// Narrows a loose quote before it cuts the time. Gives the advice, and puts its options in `decision`.
std::string advise_on_cost(const QuoteContext& context, const MaxCost& cap, Request asked, PricedJob job,
                           const UserOptions& options, Decision& decision) {
  Names narrowing;
  if (auto fix = on_fewest_nodes(asked, job.job(), context.memo.forecaster)) {
    Decision rerun = decide_job(
        context, {.request = fix->result, .owner = context.owner, .now = context.now, .seeks_fix = false}, options);
    PricedJob narrowed(std::move(rerun.job));
    const Result<Costs>& costs = narrowed.costs(context);
    if (rerun.accepted && !cap.violation_by(narrowed)) {
      decision.options_to_add = fix->add;
      return fmt::format("Add {}, with which it costs at most {}.", join(fix->add, " "), describe_costs(*costs, "or"));
    }
    if (rerun.accepted && !asked.heterogeneous && costs && job.costs(context) && *costs < *job.costs(context)) {
      narrowing = fix->add;
      asked = std::move(fix->result);
      job = std::move(narrowed);
    }
  }
  const Names shorter =
      time_options_that_fit(std::bind_front(&MaxCost::fits, &cap), rejudge_with(context, options), asked, job);
  if (shorter.empty()) {
    return "No time limit would make it fit.";
  }
  narrowing.insert(narrowing.end(), shorter.begin(), shorter.end());
  decision.options_to_add = narrowing;
  return fmt::format("Use {} or less{}.", join(narrowing, " "), asked.heterogeneous ? " for every component" : "");
}

void check_max_cost(const QuoteContext& context, const Request& asked, const PricedJob& job, const UserOptions& options,
                    std::span<const PricedJob> earlier, Decision& decision) {
  const std::string id(kMaxCostOption);
  if (!context.policy.billing) {
    decision.findings.push_back(
        {Finding::Kind::notice, id, "This cluster has no prices, so there is no cost to limit."});
    return;
  }
  const MaxCost cap(context, *options.max_cost, earlier);
  if (const auto violation = cap.violation_by(job)) {
    decision.accepted = false;
    std::string advice;
    try_advice([&] { advice = advise_on_cost(context, cap, asked, job, options, decision); });
    decision.findings.push_back({Finding::Kind::refusal, id, one_line(sentences({*violation, advice}))});
  }
}

/// The later components of a heterogeneous job are not known yet, and will need funds too.
void check_funds_of_new_job(const QuoteContext& context, const Request& asked, const PricedJob& job,
                            const UserOptions& options, std::span<const PricedJob> earlier, Decision& decision) {
  Names shorter;
  const TimeAdvice advise = [&](const FitsAt& fits) -> std::string {
    shorter = time_options_that_fit(fits, rejudge_with(context, options), asked, job);
    if (shorter.empty()) {
      return "";
    }
    return asked.heterogeneous
               ? fmt::format("The components so far fit now with {} or less for each.", join(shorter, " "))
               : fmt::format("It fits now with {} or less.", join(shorter, " "));
  };
  check_funds(context, job, earlier, nullptr, advise, decision);
  if (!decision.accepted) {
    decision.options_to_add = std::move(shorter);
  }
}

/// A quote is advice. A component's quote takes at most half of its share of the work, so later ones have enough.
void add_quote(const QuoteContext& context, const PricedJob& job, Working working, std::span<const PricedJob> earlier,
               Admission& admission) {
  Result<Quote> quote = Error{"it takes too much work to price; list fewer partitions or QOS"};
  Names lines{"quote: none for this job, since " + quote.error().message};
  Names total;
  const auto work_out = [&] {
    const Result<Costs>& costs = job.costs(context);
    if (!costs) {
      lines = {fmt::format("quote: none for this job, since {}", one_line(costs.error().message))};
      quote = costs.error();
      return;
    }
    lines = {"quote: at most " + describe_costs(*costs, "or")};
    quote = Quote{*costs};
    if (const auto sum = total_costs(context, costs, earlier); sum && !earlier.empty()) {
      total = {"quote: with the components before it, at most " + describe_costs(*sum, "and")};
    }
    if (working == Working::shown) {
      quote->working = job.working(context);
      for (const std::string& step : quote->working) {
        lines.push_back("  " + one_line(step));
      }
    }
    std::ranges::copy(describe_available(context, job), std::back_inserter(total));
  };
  try_advice(work_out, job.job().heterogeneous ? kWorkPerComponent / 2 : kMaxWork);
  lines.insert(lines.end(), total.begin(), total.end());
  admission.quote = std::move(quote);
  admission.quote_lines = std::move(lines);
}

Admission judge_and_price(const Policy& policy, Memo& memo, const Submission& submission, const UserOptions& options,
                          WholeJob& whole) {
  const Cluster& cluster = memo.forecaster.cluster();
  const QuoteContext context{policy, memo, submission.owner, submission.now};
  Admission admission{decide_job(context, submission, options)};
  note_misspelt_gpu_type(cluster, admission.decision);
  if (admission.decision.accepted && checks_membership(policy, cluster)) {
    check_membership(effective_account(admission.decision.job, cluster, submission.owner), cluster, submission.owner,
                     admission.decision);
  }
  if (cluster.has_gate && admission.decision.accepted) {
    admission.admitted = admitted_forecast(admission.decision.job, submission.owner, memo.forecaster);
  }
  if (admission.decision.accepted && admission.decision.job.array && policy.counts_jobs()) {
    admission.tasks = std::max<std::int64_t>(readers::array_size(admission.decision.job, memo), 1);
  }
  const bool quotes = options.quote || (policy.billing && policy.billing->quotes);
  admission.is_budgeted = admission.decision.accepted && is_held_to_funds(context, admission.decision.job);
  if (!admission.decision.accepted ||
      !(quotes || admission.is_budgeted || options.max_cost || submission.request.heterogeneous)) {
    return admission;
  }
  Request job = admission.decision.job;
  job.script = {};
  PricedJob priced(std::move(job));
  if (options.max_cost) {
    check_max_cost(context, submission.request, priced, options, whole.components, admission.decision);
  }
  if (admission.decision.accepted && admission.is_budgeted) {
    check_funds_of_new_job(context, submission.request, priced, options, whole.components, admission.decision);
  }
  if (admission.decision.accepted && quotes) {
    add_quote(context, priced, options.quote ? Working::shown : Working::omitted, whole.components, admission);
    if (options.max_cost && *admission.quote && !priced.job().interactive && priced.job().requeue.value_or(true)) {
      admission.quote_lines.emplace_back(
          "quote: this and --max-cost are for each run; add --no-requeue to keep the job to one");
    }
  }
  if (admission.decision.accepted && submission.request.heterogeneous) {
    whole.components.push_back(std::move(priced));
  }
  return admission;
}

Admission admit_counted(const Policy& policy, const Cluster& cluster, const Submission& submission,
                        const UserOptions& options, WholeJob& whole) {
  Memo memo(cluster);
  whole.prepare(memo, policy);
  Admission admission = judge_and_price(policy, memo, submission, options, whole);
  const Request& job = admission.decision.job;
  if (admission.decision.accepted && job.heterogeneous && policy.reads_totals) {
    Totals totals = totals_of(job, memo);
    totals.add(whole.totals.value_or(Totals()));
    whole.totals = totals;
  }
  if (admission.decision.accepted && !job.time_limit) {
    // Slurm itself writes the first partition's DefaultTime into a new job.
    if (const Partition* first = first_partition(job, cluster); first != nullptr && !first->default_time) {
      admission.time_limit = time_to_write(job, memo, submission.owner);
    }
  }
  return admission;
}

Admission admit_untraced(const Policy& policy, const Cluster& cluster, const Submission& submission,
                         const UserOptions& options, WholeJob& whole) {
  whole.work.limit += submission.request.heterogeneous ? kWorkPerComponent : 0;
  try {
    const WorkScope scope(whole.work);
    return admit_counted(policy, cluster, submission, options, whole);
  } catch (const OutOfWork&) {
    return {{.accepted = false, .job = submission.request, .findings = {too_much_work(submission.request)}}};
  }
}

}  // namespace

void Admission::write_time_limit() {
  if (!time_limit) {
    return;
  }
  decision.job.time_limit = time_limit;
  if (decision.job.deadline && !decision.job.time_min) {
    decision.job.time_min = kShortestLimit;  // as Slurm does for a job with no limit
  }
}

std::optional<std::chrono::minutes> time_to_write(const Request& job, Memo& memo, const Owner& owner) {
  if (job.time_limit || !memo.has_read_time) {
    return std::nullopt;
  }
  const auto time = common_time(job, memo.forecaster.cluster(), owner);
  return time < kUnlimitedTime ? time : std::nullopt;
}

Admission admit(const Policy& policy, const Cluster& cluster, const Submission& submission, const UserOptions& options,
                WholeJob& whole) {
  // The trace comes first, since `whole` counts the component once it is admitted.
  std::vector<TraceStep> trace;
  if (submission.trace) {
    trace = trace_of([&] {
      Memo memo(cluster);
      whole.prepare(memo, policy);
      return decide_job({policy, memo, submission.owner, submission.now},
                        {.request = submission.request,
                         .owner = submission.owner,
                         .now = submission.now,
                         .trace = true,
                         .seeks_fix = false},
                        options);
    });
  }
  Admission admission =
      admit_untraced(policy, cluster, {submission.request, submission.owner, submission.now}, options, whole);
  admission.decision.trace = std::move(trace);
  return admission;
}

}  // namespace tollgate
