#include "job_submit/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "admission/admit.h"
#include "core/result.h"
#include "core/work.h"
#include "job_submit/users/live_owner.h"
#include "model/defaults.h"
#include "pricing/run_rate.h"
#include "slurm/hook.h"
#include "slurm/request.h"
#include "slurm/start.h"
#include "slurm/user_options.h"

namespace tollgate {
namespace {

Decision failed_start(const std::exception& error) {
  return {.findings = {{Finding::Kind::error, "", printable(error.what())}}};
}

/// The job as it was asked for. Where its time limit is not known, what the scheduler shows has to do.
Request request_of(Service& service, tg_record& job) {
  Request request = or_throw(slurm::read_stored_job(job).request);
  if (const auto time_limit = service.budgets.time_limit_of(job)) {
    request.time_limit = slurm::time_limit_in(*time_limit);
  }
  return request;
}

using Admit = Decision (*)(const Policy&, const Cluster&, const Start&);

Decision judge_start(Service& service, const Policy& policy, tg_record& job, const Request& request,
                     const Allocation& allocation, Admit admit) {
  const LiveOwner owner(slurm::plugin.describe_run(&job).uid, service);
  Start start{.job = request,
              .allocation = allocation,
              .owner = owner,
              .now = current_instant(),
              .admitted = slurm::admitted_with(job)};
  const auto max_cost = slurm::read_max_cost(job);
  if (max_cost) {
    start.max_cost = max_cost->amount;
    start.other_components = max_cost->other_components;
  }
  try {
    return admit(policy, *service.cluster.get(slurm::plugin.now()), start);
  } catch (const std::exception& error) {
    return failed_start(error);
  }
}

/// Backfill copies the rest of an array while the limit is its scratch value, and does not always put that right.
void restore_rest_of_array(Service& service, tg_record& task) {
  const tg_queued_job queued = slurm::plugin.describe_queued(&task);
  tg_record* rest =
      queued.array_id != 0 && queued.array_id != queued.id ? slurm::plugin.find_job(queued.array_id) : nullptr;
  if (rest == nullptr || slurm::plugin.describe_queued(rest).state != TG_PENDING) {
    return;
  }
  if (const auto time_limit = service.budgets.time_limit_of(*rest)) {
    slurm::plugin.set_time_limit(rest, *time_limit);
    const tg_queued_job restored = slurm::plugin.describe_queued(rest);
    service.budgets.books->queue.see(restored, current_instant());
  }
}

std::chrono::minutes longest_time(Service& service, tg_record& job, const Request& request,
                                  const Allocation& allocation) {
  const auto cluster = service.cluster.get(slurm::plugin.now());
  const Partition* partition = cluster->find_partition(allocation.partition);
  const LiveOwner owner(slurm::plugin.describe_run(&job).uid, service);
  return partition != nullptr ? effective_time(request, *cluster, owner, *partition)
                              : request.time_limit.value_or(kUnlimitedTime);
}

/// A price that reads Slurm's own billing count follows the weights, and so has no rate before Slurm has applied them.
RunRate rate_at_start(const Policy& policy, Run run) {
  RunRate rate = rate_of(policy, run);
  run.tres["billing"] = 1'000'000;
  if (rate_of(policy, run).per_hour != rate.per_hour) {
    rate.per_hour.reset();
  }
  return rate;
}

std::string hash_of(const PolicyState& state) { return state.loaded ? state.loaded->hash : ""; }

void set_rate(Service& service, const PolicyState& state, tg_record& job, std::chrono::minutes time_limit) {
  const Policy& policy = *state.policy;
  WorkBudget budget;
  const WorkScope scope(budget);
  const tg_run facts = slurm::plugin.describe_run(&job);
  const bool bills = policy.billing && policy.billing->keeps_weights;
  if (bills) {
    slurm::plugin.set_billing(&job, -1);  // so that no earlier run's rate stands
  }
  slurm::tell_rate(job, "");
  Run run = slurm::read_starting_run(job);
  service.names.fill_in_name(run.user, facts.uid);
  service.budgets.note_start(job, run, time_limit);
  RunRate rate = rate_at_start(policy, run);
  rate.job_id = facts.id;
  rate.policy = hash_of(state);
  if (bills && rate.per_hour) {
    const Fraction billing = *rate.per_hour * policy.billing->slurm_scale;
    slurm::plugin.set_billing(&job,
                              static_cast<double>(billing.numerator()) / static_cast<double>(billing.denominator()));
  }
  slurm::tell_rate(job, format_run_rate(rate));
}

LoggedDecision decision_on(tg_record& job, Hook hook, const PolicyState& state, Decision decision) {
  const tg_run facts = slurm::plugin.describe_run(&job);
  return {.at = current_instant(),
          .hook = hook,
          .accepted = decision.accepted,
          .policy_hash = hash_of(state),
          .uid = facts.uid,
          .caller_uid = facts.uid,
          .job_id = facts.id,
          .whole_job_id = facts.whole_id,
          .job_name = slurm::text_of(facts.name),
          .partition = slurm::text_of(facts.partition),
          .account = slurm::text_of(facts.account),
          .findings = std::move(decision.findings)};
}

/// The thread's last submission, or its next component, has become this job.
void log_creation(Service& service, ThreadState& thread, tg_record& job, const Decision& decision) {
  const std::uint32_t job_id = slurm::plugin.describe_queued(&job).id;
  const std::uint32_t component = thread.created_components++;
  if (thread.submission_id == 0 ||
      (service.decisions.link(thread.submission_id, component, job_id) && decision.accepted)) {
    return;
  }
  LoggedDecision logged = decision_on(job, Hook::create, *service.policy.state(), decision);
  logged.id = thread.submission_id;
  service.log(std::move(logged));
}

void log_start(Service& service, tg_record& job, const PolicyState& state, Decision decision) {
  if (!decision.findings.empty()) {
    service.log(decision_on(job, Hook::start, state, std::move(decision)));
  }
}

/// Gives the cause.
std::string stop(tg_record& job, const Decision& decision) {
  const Finding& first = *std::ranges::find(decision.findings, Finding::Kind::refusal, &Finding::kind);
  std::string cause = fmt::format("[{}] {}", first.rule, first.message);
  park(job, Parked::by_gate, cause);
  return cause;
}

/// No job is to lose its nodes to one that the gate is sure to stop.
bool may_preempt(Service& service, const PolicyState& state, tg_record& job) {
  const tg_run facts = slurm::plugin.describe_run(&job);
  const Allocation place{.partition = slurm::text_of(facts.partition), .qos = slurm::text_of(facts.qos)};
  if (service.budgets.books->queue.is_cleared(facts.id, place.partition)) {
    return true;
  }
  const Request request = request_of(service, job);
  if (const auto cause = service.budgets.books->stopped.lasting_cause(facts.id, request, hash_of(state))) {
    park(job, Parked::by_gate, *cause);
    return false;
  }
  Decision decision = judge_start(service, *state.policy, job, request, place, admit_preemption);
  if (decision.accepted) {
    service.budgets.books->queue.note_cleared(facts.id, place.partition);
    return true;
  }
  service.metrics.count_start(false);
  stop(job, decision);
  log_start(service, job, state, std::move(decision));
  return false;
}

}  // namespace

bool on_create(Service& service, ThreadState& thread, tg_record& job, char** reply) {
  thread.created_job = &job;
  thread.creation_reply = reply;
  // Slurm passes no place for a reply when it splits an array that it has already.
  if (reply == nullptr) {
    std::ignore = service.budgets.note_creation(job, 0);
    return true;
  }
  Decision decision;
  if (const auto shortfall = service.budgets.note_creation(job, std::exchange(thread.admitted_tasks, 1))) {
    thread.created_job = nullptr;
    decision = {.accepted = false, .findings = {{Finding::Kind::refusal, std::string(kBudgetId), shortfall->text()}}};
    slurm::tell_user(reply, user_messages(*service.policy.state()->policy, decision));
  }
  log_creation(service, thread, job, decision);
  return decision.accepted;
}

bool before_placement(Service& service, tg_record& job) {
  if (!service.budgets.has_funds(job)) {
    return false;
  }
  const auto terms = service.budgets.last_terms();
  return !terms->policy || !terms->cluster->preempts || may_preempt(service, *service.policy.state(), job);
}

bool on_start(Service& service, ThreadState& thread, tg_record& job) {
  char** reply = std::exchange(thread.created_job, nullptr) == &job ? thread.creation_reply : nullptr;
  const auto state = service.policy.state();
  const auto allocation = slurm::read_allocation(job);
  thread.starting_job = nullptr;
  if (!allocation || !state->policy) {
    return true;
  }
  const Request request = request_of(service, job);
  restore_rest_of_array(service, job);
  Decision decision = judge_start(service, *state->policy, job, request, *allocation, admit_start);
  if (!decision.accepted) {
    std::string cause = stop(job, decision);
    if (service.cluster.get(slurm::plugin.now())->preempts) {
      const std::uint32_t id = slurm::plugin.describe_queued(&job).id;
      service.budgets.books->stopped.note(id, request, hash_of(*state), std::move(cause));
    }
  } else if (const auto shortfall = service.budgets.shortfall_at_start(job, request, *allocation)) {
    decision.accepted = false;
    decision.findings.push_back({Finding::Kind::refusal, std::string(kBudgetId), shortfall->text()});
    park(job, Parked::for_funds, shortfall->without_amounts());
  }
  const bool accepted = decision.accepted;
  service.metrics.count_start(accepted);
  service.wakeups.record.raise();
  if (accepted) {
    thread.starting_job = &job;
    if (service.budgets.books->funds.is_shared()) {
      service.wakeups.funds.raise();
    }
    thread.starting_time_limit = longest_time(service, job, request, *allocation);
  } else {
    slurm::plugin.forget_allocation(&job);
    slurm::tell_user(reply, user_messages(*state->policy, decision));
  }
  log_start(service, job, *state, std::move(decision));
  return accepted;
}

void unpark_for_update(Service& service, tg_record& job, const tg_request& update, bool by_operator) {
  const tg_queued_job queued = slurm::plugin.describe_queued(&job);
  if (by_operator) {
    service.budgets.books->stopped.forget(queued.id);
  }
  const Parked parked = parking_of(queued);
  const bool is_hold_or_release = update.priority == 0 || (by_operator && update.priority == TG_UNLIMITED);
  if (parked == Parked::by_gate || (parked == Parked::for_funds && is_hold_or_release)) {
    unpark(job);
  }
}

void on_count_allocation(Service& service, ThreadState& thread, tg_record& job) {
  if (&job != thread.starting_job) {
    return;
  }
  thread.starting_job = nullptr;
  const auto state = service.policy.state();
  try {
    set_rate(service, *state, job, thread.starting_time_limit);
  } catch (const std::exception& error) {
    service.log(decision_on(job, Hook::start, *state, failed_start(error)));
  }
}

}  // namespace tollgate
