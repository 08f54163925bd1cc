#include "job_submit/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "admission/admit.h"
#include "job_submit/users/live_owner.h"
#include "pricing/run_rate.h"
#include "slurm/hook.h"
#include "slurm/start.h"
#include "slurm/user_options.h"

namespace tollgate {
namespace {

Decision failed_start(const std::exception& error) {
  return {.findings = {{Finding::Kind::error, "", printable(error.what())}}};
}

Decision judge_start(Service& service, const Policy& policy, tg_record& job, const Allocation& allocation) {
  const slurm::StoredJob stored = slurm::read_stored_job(job);
  if (!stored.request) {
    throw std::runtime_error(stored.request.error().text());
  }
  const LiveOwner owner(stored.uid, service);
  Start start{.job = *stored.request,
              .allocation = allocation,
              .owner = owner,
              .now = current_instant(),
              .admitted = slurm::admitted_with(job)};
  const auto max_cost = slurm::read_max_cost(job);
  if (max_cost) {
    start.max_cost = max_cost->amount;
    start.other_components = max_cost->other_components;
  }
  return admit_start(policy, *service.cluster.get(slurm::plugin.now()), start);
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

void set_rate(Service& service, const Policy& policy, tg_record& job) {
  WorkBudget budget;
  const WorkScope scope(budget);
  const tg_run facts = slurm::plugin.describe_run(&job);
  const bool bills = policy.billing && policy.billing->keeps_weights;
  if (bills) {
    slurm::plugin.set_billing(&job, -1);  // so that no earlier run's rate stands
  }
  slurm::tell_rate(job, "");
  Run run = slurm::read_starting_run(job);
  if (const auto user = run.user.empty() ? service.names.find(facts.uid) : nullptr) {
    run.user = user->name;
  }
  service.budgets.note_start(job, run);
  RunRate rate = rate_at_start(policy, run);
  rate.job_id = facts.id;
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
          .policy_hash = state.loaded ? state.loaded->hash : "",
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

}  // namespace

bool on_create(Service& service, ThreadState& thread, tg_record& job, char** reply) {
  thread.created_job = &job;
  thread.creation_reply = reply;
  // Slurm passes no place for a reply when it splits an array that it has already.
  if (reply == nullptr) {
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

bool on_start(Service& service, ThreadState& thread, tg_record& job) {
  char** reply = std::exchange(thread.created_job, nullptr) == &job ? thread.creation_reply : nullptr;
  const auto state = service.policy.state();
  const auto allocation = slurm::read_allocation(job);
  thread.starting_job = nullptr;
  if (!allocation || !state->policy) {
    return true;
  }
  Decision decision;
  try {
    decision = judge_start(service, *state->policy, job, *allocation);
  } catch (const std::exception& error) {
    decision = failed_start(error);
  }
  const bool accepted = decision.accepted;
  service.metrics.count_start(accepted);
  if (accepted) {
    thread.starting_job = &job;
  } else {
    const Finding& first = *std::ranges::find(decision.findings, Finding::Kind::refusal, &Finding::kind);
    slurm::plugin.mark_stopped(&job, fmt::format("[{}] {}", first.rule, first.message).c_str());
    slurm::tell_user(reply, user_messages(*state->policy, decision));
  }
  if (!decision.findings.empty()) {
    service.log(decision_on(job, Hook::start, *state, std::move(decision)));
  }
  return accepted;
}

void on_count_allocation(Service& service, ThreadState& thread, tg_record& job) {
  if (&job != thread.starting_job) {
    return;
  }
  thread.starting_job = nullptr;
  const auto state = service.policy.state();
  try {
    set_rate(service, *state->policy, job);
  } catch (const std::exception& error) {
    service.log(decision_on(job, Hook::start, *state, failed_start(error)));
  }
}

}  // namespace tollgate
