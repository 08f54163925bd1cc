#include <algorithm>

#include "admission/rules/judge.h"
#include "admission/work_limit.h"
#include "core/work.h"
#include "job_submit/gate/gate.h"
#include "job_submit/hooks/before.h"
#include "job_submit/hooks/hook_call.h"
#include "job_submit/hooks/hooks.h"
#include "job_submit/users/live_owner.h"
#include "model/update.h"
#include "slurm/accounts.h"
#include "slurm/request.h"
#include "slurm/run_time.h"
#include "slurm/start.h"
#include "slurm/throttle.h"
#include "slurm/user_options.h"

namespace tollgate {
namespace {

/// Reading an update once is not counted, since `explain` does not do it. Reading it for thousands of records is.
slurm::UpdateMessage read_for_further_record(ThreadState& thread, tg_request& raw_message,
                                             const slurm::StoredJob& stored) {
  thread.request->whole.work.limit += kWorkPerRecord;
  const WorkScope scope(thread.request->whole.work);
  slurm::UpdateMessage message(raw_message, thread.edits);
  if (message.change() && stored.request && is_seen_by_rules(*message.change(), stored.started)) {
    spend_on(*message.change());
    spend_on(*stored.request);
  }
  return message;
}

UpdateOutcome admit_record(OpenRequest& request, const Cluster& cluster, const Update& update) {
  constexpr std::size_t kKeptRecords = 8;
  auto& judged = request.judged;
  const auto same = std::ranges::find_if(judged, [&](const OpenRequest::JudgedRecord& record) {
    return record.started == update.started && record.admitted == update.admitted && record.job == update.job &&
           record.change == update.change;
  });
  if (same != judged.end() && !update.job.heterogeneous) {
    return same->outcome;
  }
  UpdateOutcome outcome = admit_update(*request.state->policy, cluster, update, request.whole);
  judged.push_front({update.job, update.change, update.started, std::string(update.admitted), outcome});
  if (judged.size() > kKeptRecords) {
    judged.pop_back();
  }
  return outcome;
}

bool judge_change(HookCall& call, slurm::UpdateMessage& message, const slurm::StoredJob& stored, tg_record& record) {
  const Request& change = *message.change();
  if (!is_seen_by_rules(change, stored.started)) {
    if (stored.request && !stored.started) {
      message.replace_change(spell_out_update(*stored.request, change));
    }
    return true;
  }
  if (!call.state->policy) {
    return call.refuse_for_no_policy();
  }
  if (!stored.request) {
    return call.refuse(stored.request.error().text());
  }

  const LiveOwner owner(stored.uid, call.service);
  Update update{.job = *stored.request,
                .change = change,
                .owner = owner,
                .now = instant_of(call.now),
                .by_operator = call.by_operator,
                .started = stored.started,
                .may_fail_anywhere = message.has_other_fallible_fields(),
                .admitted = slurm::admitted_with(record)};
  const auto max_cost = call.by_operator ? std::nullopt : slurm::read_max_cost(record);
  std::vector<Request> other_components;
  if (max_cost) {
    update.max_cost = max_cost->amount;
    update.other_components = max_cost->other_components;
  } else if (update.job.heterogeneous && call.state->policy->reads_totals) {
    other_components = slurm::read_other_components(record);
    update.other_components = other_components;
  }
  UpdateOutcome outcome = admit_record(*call.thread.request, *call.logged.cluster, update);
  if (outcome.decision.accepted && !stored.started) {
    slurm::forget_gpu_defaults(record);
  }
  if (outcome.decision.accepted) {
    slurm::keep_admitted(record, outcome.admitted);
  }
  if (outcome.decision.accepted && !call.by_operator) {
    message.replace_change(outcome.change);
    if (outcome.decision.job.use_min_nodes && !stored.started) {
      slurm::prefer_min_nodes(record);
    }
  }
  return call.conclude(outcome.decision);
}

bool judge_record(HookCall& call, tg_request& raw_message, tg_record& record) {
  ThreadState& thread = call.thread;
  call.service.budgets.catch_up();
  call.by_operator = slurm::is_operator(call.logged.caller_uid);
  const bool is_first = slurm::begin_record(raw_message, thread.edits);
  call.join_request(is_first);
  call.join_watched(raw_message);
  const tg_run facts = slurm::plugin.describe_run(&record);
  call.logged.uid = facts.uid;
  call.logged.job_id = facts.id;
  call.logged.whole_job_id = facts.whole_id;
  call.logged.continues = !is_first;
  if (thread.request->has_run_out) {
    return false;
  }
  const slurm::StoredJob stored = slurm::read_stored_job(record);
  const bool is_counted = !is_first && !call.by_operator;
  if (is_counted && thread.request->whole.work.spent == thread.request->whole.work.limit) {
    return call.refuse_further_record();
  }
  slurm::UpdateMessage message = is_counted ? read_for_further_record(thread, raw_message, stored)
                                            : slurm::UpdateMessage(raw_message, thread.edits);
  if (!message.change()) {
    return call.refuse(message.change().error().text());
  }
  call.logged.change = std::make_unique<Request>(*message.change());
  if (raw_message.priority != TG_UNSET32) {
    call.logged.priority = raw_message.priority;
  }
  call.logged.cluster = call.service.cluster.get(call.now);
  if (stored.request) {
    call.logged.request = std::make_unique<Request>(*stored.request);
  }
  const bool accepted = judge_change(call, message, stored, record);
  if (call.watched && accepted) {
    Request change = or_throw(slurm::read_request(raw_message));
    change.array = change.submit_host = std::nullopt;
    note_job(*call.watched, call.watched->comparison->now, merge_update(*stored.request, change),
             LiveOwner(stored.uid, call.service));
  }
  return accepted;
}

}  // namespace

bool on_update(Service& service, ThreadState& thread, tg_request& message, tg_record& job, std::uint32_t caller,
               char** reply) {
  HookCall call(service, thread, Hook::update, caller, reply);
  const slurm::ThrottleUpdate throttle(message, job);
  const bool accepted = call.run([&] { return judge_record(call, message, job); });
  if (accepted) {
    throttle.apply();
    service.budgets.note_update(job, message.time_limit != TG_UNSET32);
    unpark_for_update(service, job, message, call.by_operator);
    slurm::note_lowered_limit(job, message);
  }
  return accepted;
}

}  // namespace tollgate
