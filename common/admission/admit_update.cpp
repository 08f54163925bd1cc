#include "admission/admit.h"
#include "admission/funds.h"
#include "admission/membership.h"
#include "admission/user_options/max_cost.h"
#include "admission/work_limit.h"
#include "core/work.h"
#include "forecast/admitted.h"
#include "model/defaults.h"
#include "model/update.h"

namespace tollgate {
namespace {

/// A refusal if `change`, with nothing added to it, would leave the job against the policy.
std::optional<Decision> violation_by(const Request& change, const Policy& policy, Memo& memo, const Submission& update,
                                     bool started) {
  const Request& job = *update.old;
  Decision decision = judge(policy, memo, {.request = change, .owner = update.owner, .now = update.now, .old = &job});
  // A started job can gain nothing, so a rewrite that it misses does no harm.
  if (decision.accepted && (started || decision.job == merge_update(job, change))) {
    return std::nullopt;
  }
  decision.accepted = false;
  std::erase_if(decision.findings, [](const Finding& finding) { return finding.kind != Finding::Kind::refusal; });
  decision.options_to_add.clear();
  decision.options_to_drop.clear();
  return decision;
}

std::chrono::minutes least_max_time(const Request& job, const Cluster& cluster) {
  std::chrono::minutes least = kUnlimitedTime;
  for (const std::string& name : effective_partitions(job, cluster)) {
    const Partition* partition = cluster.find_partition(name);
    least = std::min(least, partition != nullptr ? partition->max_time : std::chrono::minutes(0));
  }
  return least;
}

UpdateOutcome judge_update(const Policy& policy, Memo& memo, const Submission& update, bool started,
                           bool may_fail_anywhere) {
  const Request& job = *update.old;
  UpdateOutcome outcome{judge(policy, memo, update), update.request};
  if (!outcome.decision.accepted || update.by_operator) {
    return outcome;
  }
  outcome.change = amend_update(job, update.request, outcome.decision.job, started);
  if (hides_gres(job, outcome.change)) {
    outcome.decision.accepted = false;
    outcome.decision.findings = {
        {Finding::Kind::refusal, "update",
         "Slurm would go on giving this job the GPUs or other GRES that it has asked for. Submit a new job instead."}};
    return outcome;
  }

  const auto refuses = [&](const Request& change, const char* reason) {
    auto refusal = violation_by(change, policy, memo, update, started);
    if (refusal) {
      refusal->findings.push_back({Finding::Kind::refusal, "update", reason});
      outcome.decision = std::move(*refusal);
    }
    return refusal.has_value();
  };
  Request capped = job;
  capped.use_min_nodes = outcome.decision.job.use_min_nodes;  // the hook sets this on the job itself
  if (merge_update(capped, outcome.change) != outcome.decision.job &&
      refuses(outcome.change,
              "The policy would have to change the job in a way that Slurm does not allow once it is "
              "submitted. Submit a new job instead.")) {
    return outcome;
  }
  const Cluster& cluster = memo.forecaster.cluster();
  const auto max_time = std::min(least_max_time(job, cluster), least_max_time(outcome.decision.job, cluster));
  for (const Request& part : partial_updates(job, outcome.change, started || may_fail_anywhere, max_time)) {
    if (refuses(part,
                "Slurm may apply only a part of this update, which would leave the job against the policy. "
                "Change one thing at a time, beginning with what you are lowering.")) {
      break;
    }
  }
  return outcome;
}

/// Slurm updates each component in a call of its own, so the costs of those that are unchanged are kept between calls.
void keep_components(std::span<const Request> current, std::vector<PricedJob>& kept) {
  kept.resize(current.size(), PricedJob({}));
  for (std::size_t index = 0; index < current.size(); ++index) {
    spend_on(current[index]);
    if (kept[index].job() != current[index]) {
      kept[index] = PricedJob(current[index]);
    }
  }
}

/// Likewise for what they may get.
void count_components(std::span<const Request> current, Memo& memo, WholeJob& whole) {
  Totals sum;
  whole.counted.resize(current.size());
  for (std::size_t index = 0; index < current.size(); ++index) {
    spend_on(current[index]);
    if (whole.counted[index].first != current[index]) {
      whole.counted[index] = {current[index], totals_of(current[index], memo)};
    }
    sum.add(whole.counted[index].second);
  }
  whole.totals = sum;
}

/// On a started job these fields only shrink the allocation. Slurm leaves the job's request as it was.
Request without_resize(Request change, bool started) {
  if (started) {
    change.min_nodes = change.max_nodes = std::nullopt;
    change.required_nodes.reset();
  }
  return change;
}

Request change_in_effect(const Update& update, const Cluster& cluster) {
  Request change = without_resize(update.change, update.started);
  if (auto partitions = change.partition ? redirected_partitions(change, cluster) : std::nullopt) {
    change.partition = std::move(partitions);
  }
  return change;
}

UpdateOutcome admit_update_counted(const Policy& policy, const Cluster& cluster, const Update& update,
                                   WholeJob& whole) {
  const Request change = change_in_effect(update, cluster);
  Memo memo(cluster);
  memo.policy = &policy;
  if (policy.reads_totals && !update.other_components.empty()) {
    count_components(update.other_components, memo, whole);
  }
  whole.prepare(memo, policy);
  UpdateOutcome outcome =
      judge_update(policy, memo, {change, update.owner, update.now, &update.job, update.by_operator}, update.started,
                   update.may_fail_anywhere);
  if (outcome.decision.accepted && !update.by_operator && !update.started && checks_membership(policy, cluster)) {
    // Slurm falls back on the owner's default only for an account that the update names.
    const std::string account = outcome.change.account ? effective_account(outcome.decision.job, cluster, update.owner)
                                                       : to_lower(update.job.account.value_or(""));
    check_membership(account, cluster, update.owner, outcome.decision);
  }
  if (outcome.decision.accepted && update.max_cost && !update.by_operator) {
    keep_components(update.other_components, whole.components);
    const QuoteContext context{policy, memo, update.owner, update.now};
    MaxCost(context, *update.max_cost, whole.components)
        .check_update(update.job, outcome.change, update.started || update.may_fail_anywhere, outcome.decision);
  }
  if (const QuoteContext context{policy, memo, update.owner, update.now};
      outcome.decision.accepted && !update.by_operator && !update.started &&
      is_held_to_funds(context, outcome.decision.job)) {
    const PricedJob old(update.job);
    const PricedJob after(outcome.decision.job);
    const TimeAdvice advise = [&](const FitsAt& fits) { return time_advice_for_update(fits, after); };
    check_funds(context, after, {}, &old, advise, outcome.decision);
  }
  if (outcome.decision.accepted) {
    outcome.admitted =
        admitted_after_update(update.admitted, update.job, outcome.decision.job, update.owner, memo.forecaster);
  }
  if (outcome.decision.accepted && !update.by_operator && !update.started && !outcome.change.time_limit) {
    outcome.change.time_limit = time_to_write(outcome.decision.job, memo, update.owner);
  }
  if (update.started) {
    outcome.change.min_nodes = update.change.min_nodes;
    outcome.change.max_nodes = update.change.max_nodes;
    outcome.change.required_nodes = update.change.required_nodes;
  } else {
    outcome.change = spell_out_update(update.job, outcome.change);
  }
  return outcome;
}

UpdateOutcome admit_update_untraced(const Policy& policy, const Cluster& cluster, const Update& update,
                                    WholeJob& whole) {
  // The first component prices or counts all the others, so it needs their shares too.
  whole.work.limit =
      update.other_components.empty()
          ? whole.work.limit + (update.job.heterogeneous ? kWorkPerComponent : 0)
          : std::max(whole.work.limit, kMaxWork + (kWorkPerComponent * (update.other_components.size() + 1)));
  const bool follows_other_tasks = update.job.array && whole.work.spent > 0;
  try {
    const WorkScope scope(whole.work);
    return admit_update_counted(policy, cluster, update, whole);
  } catch (const OutOfWork&) {
    Request job = merge_update(update.job, update.change);
    Finding finding = follows_other_tasks ? too_many_records() : too_much_work(job);
    finding.kind = update.by_operator ? Finding::Kind::waived : Finding::Kind::refusal;
    return {{.accepted = update.by_operator, .job = std::move(job), .findings = {finding}}, update.change};
  }
}

}  // namespace

bool is_seen_by_rules(const Request& change, bool started) { return without_resize(change, started) != Request{}; }

UpdateOutcome admit_update(const Policy& policy, const Cluster& cluster, const Update& update, WholeJob& whole) {
  UpdateOutcome outcome = admit_update_untraced(policy, cluster, update, whole);
  if (update.trace) {
    outcome.decision.trace = trace_of([&] {
      Memo memo(cluster);
      whole.prepare(memo, policy);
      return judge(
          policy, memo,
          {change_in_effect(update, cluster), update.owner, update.now, &update.job, update.by_operator, true});
    });
  }
  return outcome;
}

}  // namespace tollgate
