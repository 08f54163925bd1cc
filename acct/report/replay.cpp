#include "acct/report/replay.h"

#include <fmt/format.h>

#include <map>
#include <unordered_set>

#include "acct/progress.h"
#include "admission/rules/judge.h"
#include "core/result.h"
#include "pricing/charge.h"

namespace tollgate::acct {
namespace {

/// The request for an allocation, spread over its nodes as evenly as it goes.
Request request_for(const FinishedRun& run, const TresCounts& tres) {
  const auto stated = [](const std::string& text) { return text.empty() ? Request::Text() : text; };
  const std::int64_t nodes = std::max<std::int64_t>(1, count_of(tres, "node").to_integer());
  const std::int64_t cpus = std::max(nodes, count_of(tres, "cpu").to_integer());
  Request request{.partition = stated(run.partition),
                  .account = stated(run.account),
                  .qos = stated(run.qos),
                  .time_limit = run.time_limit.value_or(
                      std::max(std::chrono::minutes(1), std::chrono::ceil<std::chrono::minutes>(run.elapsed))),
                  .min_nodes = nodes,
                  .max_nodes = nodes,
                  .tasks = cpus,
                  .min_cpus = cpus,
                  .tasks_per_node = (cpus + nodes - 1) / nodes,
                  .name = stated(run.name)};
  if (const Fraction memory = count_of(tres, "mem"); memory > 0) {
    request.memory = {.amount = (memory / nodes).ceil().to_integer()};
  }
  request.reservation = stated(run.reservation);
  TresList gpus;
  for (const auto& [type, count] : gpus_by_type(tres)) {
    gpus.push_back({.name = "gpu", .type = type, .count = count.to_integer()});
  }
  if (gpus.size() == 1 && gpus.front().count % nodes == 0) {
    gpus.front().count /= nodes;
    request.tres_per_node = gpus;
  } else if (!gpus.empty()) {
    request.tres_per_job = gpus;
  }
  return request;
}

/// A policy whose only card, in force for ever, is the one that `policy` has at `instant`.
Policy with_card_of(const Policy& policy, Instant instant) {
  const Card* card = policy.billing ? policy.billing->card_at(instant) : nullptr;
  if (card == nullptr) {
    throw bad_input("--at: the policy has no rate card in force then");
  }
  auto billing = std::make_shared<Billing>(*policy.billing);
  billing->cards = {*card};
  billing->cards.front().from.reset();
  return {.zone = policy.zone, .billing = std::move(billing)};
}

/// The fields of a rule that `request_for` cannot give their true values.
Names fields_not_kept(const Rule& rule) {
  static const Names kept{"partition", "account",           "qos", "time", "gpu_type", "gpu_types", "name",
                          "fits",      "fitting_partitions"};
  Names fields;
  for (const Slot slot : rule.slots) {
    const auto [scope, field] = variable_at(slot);
    const bool is_size = field->has_range() && field->quantity != Quantity::tasks;
    if (scope == Scope::given) {
      add_once(fields, fmt::format("given.{}", field->name));
    } else if (scope != Scope::fact && !is_size && !contains(kept, field->name)) {
      add_once(fields, field->name);
    }
  }
  return fields;
}

class Replayer {
 public:
  Replayer(const Policy& policy, const ReplayOptions& options, Grouping grouping)
      : policy_(&policy), options_(options), grouping_(std::move(grouping)) {
    for (const Rule& rule : policy.rules) {
      if (Names fields = fields_not_kept(rule); options.facts != nullptr && !fields.empty()) {
        replay_.blind_rules[rule.id] = std::move(fields);
      }
    }
    if (options.card_at) {
      fixed_prices_ = with_card_of(policy, *options.card_at);
    }
  }

  void take(const Entry& entry) {
    const auto& [number, run, posting] = entry;
    if (!posting.is_first_price() || !run.started) {
      return;
    }
    if (posting.amount) {
      bill(entry, posting.unit).before.add(*posting.amount);
    }
    if (posting.revision != 0) {
      return;
    }
    if (run.tres.empty()) {
      count_remark(replay_.not_judged, "Slurm has no record of what they held");
      return;
    }
    ++replay_.runs;
    Run priced = run_to_price(run);
    const bool accepted = options_.facts == nullptr || try_rules(run, priced);
    const auto charge = price_run(fixed_prices_ ? *fixed_prices_ : *policy_, priced, Working::omitted);
    if (!charge) {
      count_remark(replay_.unpriced, charge.error().text());
      return;
    }
    Entry moved = entry;
    moved.run.partition = priced.partition;
    moved.run.account = priced.account;
    moved.run.qos = priced.qos;
    ReplayedBill& account = bill(moved, charge->unit);
    account.after.add(charge->amount);
    account.refused.add(accepted ? 0 : charge->amount);
  }

  Replay finish() {
    std::map<std::string, ReplayedBill> totals;
    for (auto& [key, row] : bills_) {
      ReplayedBill& total = totals.try_emplace(row.unit, ReplayedBill{{}, row.unit}).first->second;
      total.before.add(row.before);
      total.after.add(row.after);
      total.refused.add(row.refused);
      replay_.bills.push_back(std::move(row));
    }
    std::ranges::for_each(totals, [&](const auto& total) { replay_.totals.push_back(total.second); });
    return std::move(replay_);
  }

 private:
  ReplayedBill& bill(const Entry& entry, const std::string& unit) {
    const Names keys = grouping_.keys(entry);
    return bills_.try_emplace({keys, unit}, ReplayedBill{keys, unit}).first->second;
  }

  const KnownOwner& owner_named(const std::string& name) {
    if (!owners_.contains(name)) {
      const auto& users = options_.facts->users;
      const auto found = std::ranges::find(users, name, &User::name);
      owners_.emplace(name, found != users.end() ? *found : User{.name = name});
    }
    return owners_.at(name);
  }

  /// Whether the job would be accepted. `priced` moves to wherever the rules send it.
  bool try_rules(const FinishedRun& run, Run& priced) {
    if (!run.partition.empty() && options_.facts->cluster.find_partition(run.partition) == nullptr) {
      count_remark(replay_.not_judged, fmt::format("the cluster has no partition `{}`", run.partition));
      return true;
    }
    if (!run.time_limit) {
      count_remark(replay_.not_judged, "the ledger lacks their time limit, so their length stood in for it");
    }
    const Request request = request_for(run, priced.tres);
    const KnownOwner& owner = owner_named(run.user);
    const Instant submitted = run.submit.value_or(run.start);
    const Decision decision =
        judge(*policy_, options_.facts->cluster, {request, owner, submitted, nullptr, false, true});
    using Kind = Finding::Kind;
    for (const std::string& rule : findings_of(decision, {Kind::error}).rules) {
      count_remark(replay_.not_judged, fmt::format("the rule `{}` fails on them", rule));
    }
    note(replay_.refused, run, findings_of(decision, {Kind::refusal}));
    note(replay_.flagged, run, findings_of(decision, {Kind::warning, Kind::audit}));
    if (decision.accepted && decision.job != request) {
      note(replay_.changed, run, changes_in(decision));
      priced.partition = decision.job.partition.value_or("");
      priced.partition.erase(std::min(priced.partition.find(','), priced.partition.size()));
      priced.account = decision.job.account.value_or("");
      priced.qos = decision.job.qos.value_or("");
    }
    return decision.accepted;
  }

  static ReplayedJob findings_of(const Decision& decision, std::initializer_list<Finding::Kind> kinds) {
    ReplayedJob job;
    for (const Finding& finding : decision.findings) {
      if (std::ranges::count(kinds, finding.kind) > 0) {
        add_once(job.rules, finding.rule);
        job.messages.push_back(finding.message);
      }
    }
    return job;
  }

  static ReplayedJob changes_in(const Decision& decision) {
    ReplayedJob job;
    for (const TraceStep& step : decision.trace) {
      if (step.outcome == TraceStep::Outcome::rewrote) {
        add_once(job.rules, step.rule);
        add_once(job.messages, step.detail);
      }
    }
    return job;
  }

  /// A job with several runs is counted once.
  void note(ReplayedJobs& jobs, const FinishedRun& run, ReplayedJob job) {
    if (job.rules.empty() ||
        !noted_[&jobs].insert(fmt::format("{}:{}:{}:{}", run.cluster, run.job, run.user, run.account)).second) {
      return;
    }
    ++jobs.count;
    for (const std::string& rule : job.rules) {
      ++jobs.by_rule[rule];
    }
    if (jobs.listed.size() < options_.most_listed) {
      jobs.listed.push_back({run.job, run.user, run.account, std::move(job.rules), std::move(job.messages)});
    }
  }

  const Policy* policy_;
  ReplayOptions options_;
  Grouping grouping_;
  std::optional<Policy> fixed_prices_;
  std::map<std::string, KnownOwner> owners_;
  std::map<std::pair<Names, std::string>, ReplayedBill> bills_;
  std::map<const ReplayedJobs*, std::unordered_set<std::string>> noted_;
  Replay replay_;
};

}  // namespace

Replay replay(Ledger& ledger, const Selection& selection, const Policy& policy, const ReplayOptions& options) {
  Replayer replayer(policy, options, Grouping(ledger, options.by, selection, options.zone));
  Progress progress("replaying", ledger.last_number());
  ledger.for_each(selection, [&](const Entry& entry) {
    replayer.take(entry);
    progress.show(entry.number, entry.number);
  });
  return replayer.finish();
}

}  // namespace tollgate::acct
