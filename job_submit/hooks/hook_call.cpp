#include "job_submit/hooks/hook_call.h"

#include "admission/rules/judge.h"
#include "admission/work_limit.h"
#include "job_submit/hooks/before.h"

namespace tollgate {

HookCall::HookCall(Service& running, ThreadState& own_thread, Hook hook, std::uint32_t caller, char** reply_slot)
    : service(running), thread(own_thread), reply(reply_slot), state(running.policy.state()) {
  logged.at = instant_of(now);
  logged.began = began;
  logged.hook = hook;
  logged.uid = logged.caller_uid = caller;
}

void HookCall::join_request(bool is_first) {
  if (is_first || !thread.request) {
    thread.request.emplace(OpenRequest{state});
  }
  state = thread.request->state;
}

void HookCall::join_watched(const tg_request& message) {
  if (thread.watched) {
    watched = take_watched(service, thread, message);
  }
}

void HookCall::add_comparison() {
  logged.cluster = std::move(watched->cluster);
  logged.request = std::move(watched->request);
  logged.change = std::move(watched->change);
  logged.comparison = std::move(watched->comparison);
  logged.comparison->now.set_verdict(logged.accepted, logged.findings, logged.rewrites);
}

bool HookCall::conclude(Decision& decision) {
  if (!decision.findings.empty() || !decision.accepted) {
    slurm::tell_user(reply, user_messages(*state->policy, decision));
  }
  logged.findings = std::move(decision.findings);
  logged.rewrites = std::move(decision.rewrites);
  logged.exceptions = std::move(decision.exceptions);
  logged.job_name = std::move(decision.job.name).value_or("");
  logged.partition = std::move(decision.job.partition).value_or("");
  logged.account = std::move(decision.job.account).value_or("");
  return decision.accepted;
}

bool HookCall::refuse(const std::string& cause) {
  if (!by_operator) {
    slurm::tell_user(reply, {"tollgate: " + cause});
  }
  logged.findings = {{by_operator ? Finding::Kind::waived : Finding::Kind::refusal, "", cause}};
  return by_operator;
}

bool HookCall::refuse_for_no_policy() {
  const std::string cause = state->last_failure ? state->last_failure->diagnostics
                                                : service.policy.path().string() + " is still being written";
  return refuse("no policy is loaded; please tell the cluster's administrators: " + cause.substr(0, cause.find('\n')));
}

bool HookCall::refuse_further_record() {
  if (!state->policy) {
    return refuse_for_no_policy();
  }
  if (thread.request && logged.hook == Hook::update) {
    thread.request->has_run_out = true;
  }
  Decision decision{.accepted = false, .findings = {too_many_records()}};
  return conclude(decision);
}

bool HookCall::fail(const char* what) {
  const bool accepted = by_operator || (state->policy && state->policy->accept_on_error);
  const std::string cause = printable(what);
  if (!accepted) {
    slurm::tell_user(reply, {"tollgate: cannot judge this job; please tell the cluster's administrators: " + cause});
  }
  logged.findings = {{Finding::Kind::error, "", cause}};
  return accepted;
}

bool HookCall::finish(bool accepted) {
  const Hook hook = logged.hook;
  logged.accepted = accepted;
  if (state->loaded) {
    logged.policy_hash = state->loaded->hash;
  }
  if (watched) {
    add_comparison();
    if (logged.comparison->is_trial) {
      answer_trial(logged, reply);
      return false;
    }
  }
  service.log(std::move(logged));
  service.metrics.count_decision(hook, accepted, std::chrono::steady_clock::now() - began);
  return accepted;
}

}  // namespace tollgate
