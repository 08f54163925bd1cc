#include "job_submit/hooks/before.h"
#include "job_submit/hooks/hook_call.h"
#include "job_submit/hooks/hooks.h"
#include "job_submit/users/live_owner.h"
#include "slurm/request.h"
#include "slurm/start.h"
#include "slurm/throttle.h"
#include "slurm/user_options.h"

namespace tollgate {
namespace {

/// The components of a heterogeneous job share an id in the log, and a request.
void begin_submission(HookCall& call, const tg_request& message) {
  ThreadState& thread = call.thread;
  const bool is_component = slurm::is_component(message);
  const bool is_first = !is_component || message.component == 0;
  if (is_first) {
    if (!thread.watched) {
      thread.submission_id = call.service.decisions.next_id();
    }
    thread.created_components = 0;
    thread.first_component_has_script = message.script != nullptr;
  }
  call.logged.uid = message.uid;
  call.logged.id = thread.submission_id;
  if (is_component) {
    call.logged.component = message.component;
    call.join_request(is_first);
  }
}

bool judge_submission(HookCall& call, tg_request& message) {
  begin_submission(call, message);
  call.join_watched(message);
  if (!call.state->policy) {
    return call.refuse_for_no_policy();
  }
  Result<Request> read = slurm::read_submission(message, call.thread.first_component_has_script);
  if (!read) {
    return call.refuse(read.error().text());
  }
  call.logged.cluster = call.service.cluster.get(call.now);
  call.logged.request = std::make_unique<Request>(std::move(*read));
  const Request& request = *call.logged.request;
  const Result<UserOptions> options = slurm::read_user_options(message);
  if (!options) {
    return call.refuse(options.error().text());
  }
  call.logged.options = *options;
  const Policy& policy = *call.state->policy;
  if (policy.counts_jobs()) {
    call.service.budgets.catch_up();
  }
  const LiveOwner owner(message.uid, call.service, &message);
  WholeJob alone;
  Admission admission = admit(policy, *call.logged.cluster, {request, owner, instant_of(call.now)}, *options,
                              request.heterogeneous ? call.thread.request->whole : alone);
  Decision& decision = admission.decision;
  admission.write_time_limit();
  if (call.watched && decision.accepted) {
    note_job(*call.watched, call.watched->comparison->now, decision.job, owner);
  }
  if (decision.accepted && decision.job != request) {
    slurm::write_changes(message, request, decision.job);
  }
  if (decision.accepted && !admission.admitted.empty()) {
    slurm::keep_admitted(message, admission.admitted);
  }
  if (decision.accepted && policy.counts_jobs() && !call.is_trial()) {
    const bool is_first = !request.heterogeneous || message.component == 0;
    call.service.budgets.note_submission(admission, owner, message.uid, is_first);
  }
  const bool accepted = call.conclude(decision);
  slurm::tell_user(call.reply, admission.quote_lines);
  call.thread.admitted_tasks = admission.tasks;
  return accepted;
}

}  // namespace

bool on_submit(Service& service, ThreadState& thread, tg_request& message, std::uint32_t caller, char** reply) {
  if (answer_question(service, message, caller, reply)) {
    return false;
  }
  HookCall call(service, thread, Hook::submit, caller, reply);
  const bool accepted = call.run([&] { return judge_submission(call, message); });
  slurm::keep_throttle(message);
  return accepted;
}

}  // namespace tollgate
