// tollgate_before judges each request as typed, by the policy alone, and changes nothing.
#include "job_submit/hooks/before.h"

#include <algorithm>

#include "job_submit/hooks/hooks.h"
#include "job_submit/users/live_owner.h"
#include "model/stored.h"
#include "model/update.h"
#include "slurm/accounts.h"
#include "slurm/start.h"
#include "slurm/user_options.h"
#include "slurm/visit.h"

namespace tollgate {
namespace {

/// The thread's last request is over, so if that is still watched, another plugin has refused it.
void let_go(Service& service, ThreadState& thread) {
  thread.watched.reset();
  thread.watches_trial = false;
  service.watched.log_refused(service.decisions);
}

/// Empty unless the request is a trial with a good key.
std::string_view purpose_of_trial(Service& service, const tg_request& message, std::uint32_t caller) {
  std::string_view name = message.submit_line != nullptr ? message.submit_line : "";
  if (!name.starts_with(kTrialMark)) {
    return {};
  }
  name.remove_prefix(kTrialMark.size());
  const std::string_view key = take_until(name, '/');
  const std::string_view purpose = take_until(name, '/');
  const bool opens = purpose == kTrialToOpen && slurm::is_operator(caller);
  const Instant now = current_instant();
  const auto keys = service.trial_keys.lock();
  std::erase_if(*keys, [&](const auto& entry) { return entry.second < now; });
  if (opens) {
    (*keys)[std::string(key)] = now + kLifeOfTrialKey;
  }
  return keys->contains(key) ? purpose : std::string_view();
}

void begin_rehearsal(Service& service, ThreadState& thread) {
  thread.rehearsal.emplace(OpenRequest{service.policy.state()});
  thread.rehearsal->whole.is_rehearsal = true;
}

/// It says that the request was refused, until that comes through.
std::shared_ptr<LoggedDecision> first_line(Service& service, const ThreadState& thread, const tg_request& message,
                                           Hook hook, std::uint32_t caller) {
  const std::time_t now = slurm::plugin.now();
  auto line = std::make_shared<LoggedDecision>();
  line->at = instant_of(now);
  line->began = std::chrono::steady_clock::now();
  line->hook = hook;
  line->accepted = false;
  line->caller_uid = caller;
  line->cluster = service.cluster.get(now);
  if (const auto& loaded = thread.rehearsal->state->loaded) {
    line->policy_hash = loaded->hash;
  }
  line->comparison = std::make_unique<Comparison>();
  std::vector<tg_other_field>& fields = line->comparison->other_fields;
  fields.reserve(32);
  slurm::visit(slurm::plugin.each_other_field, [&](const tg_other_field* it) { fields.push_back(*it); }, &message);
  return line;
}

void note_alone(LoggedDecision& line, Request typed, Decision decision, const Owner& owner) {
  line.job_name = typed.name.value_or("");
  line.partition = typed.partition.value_or("");
  line.account = typed.account.value_or("");
  Comparison& comparison = *line.comparison;
  comparison.typed = std::make_unique<Request>(as_stored(std::move(typed), *line.cluster, owner, line.at));
  comparison.reached.assign(decision.reached.begin(), decision.reached.end());
  if (decision.accepted) {
    note_job(line, comparison.alone, std::move(decision.job), owner);
  }
  comparison.alone.set_verdict(decision.accepted, decision.findings, decision.rewrites);
}

void watch(Service& service, ThreadState& thread, std::shared_ptr<LoggedDecision> line) {
  line->request->script = {};
  if (!thread.watches_trial) {
    service.watched.add(line);
    service.wakeups.record.raise();
  }
  thread.watched = std::move(line);
}

}  // namespace

bool on_before_submit(Service& service, ThreadState& thread, const tg_request& message, std::uint32_t caller,
                      char** reply) {
  let_go(service, thread);
  if (answer_question(service, message, caller, reply)) {
    return false;
  }
  const bool is_component = slurm::is_component(message);
  if (!is_component || message.component == 0 || !thread.rehearsal) {
    thread.submission_id = service.decisions.next_id();
    thread.first_component_has_script = message.script != nullptr;
    begin_rehearsal(service, thread);
  }
  const Policy* policy = thread.rehearsal->state->policy.get();
  const Result<Request> typed = slurm::read_submission(message, thread.first_component_has_script);
  const Result<UserOptions> options = slurm::read_user_options(message);
  if (policy == nullptr || !typed || !options) {
    return true;  // tollgate refuses it, whatever the others do
  }
  if (policy->counts_jobs()) {
    service.budgets.catch_up();
  }
  auto line = first_line(service, thread, message, Hook::submit, caller);
  line->uid = message.uid;
  line->id = thread.submission_id;
  if (is_component) {
    line->component = message.component;
  }
  line->options = *options;
  line->request = std::make_unique<Request>(*typed);

  const LiveOwner owner(message.uid, service, &message);
  Admission admission = admit(*policy, *line->cluster, {*typed, owner, line->at}, *options, thread.rehearsal->whole);
  admission.write_time_limit();
  note_alone(*line, *typed, std::move(admission.decision), owner);

  const std::string_view purpose = purpose_of_trial(service, message, caller);
  if (purpose == kTrialAlone || purpose == kTrialToOpen) {
    answer_trial(*line, reply);
    return false;
  }
  thread.watches_trial = purpose == kTrialOfChain;
  watch(service, thread, std::move(line));
  return true;
}

void on_before_update(Service& service, ThreadState& thread, tg_request& message, tg_record& job,
                      std::uint32_t caller) {
  let_go(service, thread);
  // An update of many records is compared by its first, so that it stays one line.
  if (slurm::has_mark(message, thread.edits) || !slurm::begin_record(message, thread.rehearsal_edits)) {
    return;
  }
  begin_rehearsal(service, thread);
  const Policy* policy = thread.rehearsal->state->policy.get();
  const slurm::StoredJob stored = slurm::read_stored_job(job);
  const slurm::UpdateMessage sent(message, thread.rehearsal_edits);
  if (policy == nullptr || !stored.request || !sent.change()) {
    return;
  }
  service.budgets.catch_up();
  auto line = first_line(service, thread, message, Hook::update, caller);
  line->uid = stored.uid;
  line->job_id = stored.id;
  if (message.priority != TG_UNSET32) {
    line->priority = message.priority;
  }
  line->request = std::make_unique<Request>(*stored.request);
  line->change = std::make_unique<Request>(*sent.change());
  line->change->array.reset();  // Slurm has set the throttle already, and no script sees it

  const LiveOwner owner(stored.uid, service);
  Update update{.job = *stored.request,
                .change = *line->change,
                .owner = owner,
                .now = line->at,
                .by_operator = slurm::is_operator(caller),
                .started = stored.started,
                .may_fail_anywhere = sent.has_other_fallible_fields(),
                .admitted = slurm::admitted_with(job)};
  std::vector<Request> other_components;
  if (update.job.heterogeneous && policy->reads_totals) {
    other_components = slurm::read_other_components(job);
    update.other_components = other_components;
  }
  Request typed = merge_update(update.job, update.change);
  Decision decision{.job = typed};
  if (is_seen_by_rules(update.change, update.started)) {
    UpdateOutcome outcome = admit_update(*policy, *line->cluster, update, thread.rehearsal->whole);
    decision = std::move(outcome.decision);
    decision.job = merge_update(update.job, outcome.change);
  }
  note_alone(*line, std::move(typed), std::move(decision), owner);
  watch(service, thread, std::move(line));
}

std::shared_ptr<LoggedDecision> take_watched(Service& service, ThreadState& thread, const tg_request& message) {
  std::shared_ptr<LoggedDecision> line = std::move(thread.watched);
  if (!thread.watches_trial && !service.watched.withdraw(line)) {
    return nullptr;
  }
  std::vector<tg_other_field> changed;
  auto typed = line->comparison->other_fields.begin();
  const auto compare = [&](const tg_other_field* field) {
    if (field->fingerprint != typed->fingerprint) {
      changed.push_back(*field);
    }
    ++typed;
  };
  slurm::visit(slurm::plugin.each_other_field, compare, &message);
  line->comparison->other_fields = std::move(changed);
  line->comparison->is_trial = thread.watches_trial;
  return line;
}

void note_job(const LoggedDecision& line, Comparison::Outcome& outcome, Request job, const Owner& owner) {
  Request stored = as_stored(std::move(job), *line.cluster, owner, line.at);
  if (stored != *line.comparison->typed) {
    outcome.job = std::make_unique<Request>(std::move(stored));
  }
}

void answer_trial(const LoggedDecision& line, char** reply) {
  const DecisionRecord record{
      .at = line.at, .policy = line.policy_hash, .comparison = record_of(*line.comparison, *line.cluster, line.at)};
  slurm::tell_user(reply, {std::string(kTrialMark) + format_decision(record)});
}

}  // namespace tollgate
