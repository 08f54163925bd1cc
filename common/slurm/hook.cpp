#include "slurm/hook.h"

#include <fmt/format.h>

#include <random>

#include "slurm/request.h"

namespace tollgate::slurm {
namespace {

Result<Request> read_change(tg_request& message, UpdateEdits& edits) {
  Result<Request> change = read_request(message);
  if (change && edits.sent) {
    edits.sent->change.array = change->array;  // ThrottleUpdate sets it for each record
    write_changes(message, *change, edits.sent->change);
    message.flags = edits.sent->flags;
    change = edits.sent->change;
  }
  if (change) {
    change->submit_host.reset();  // Slurm puts the caller's host there
    change->script = {};
  }
  return change;
}

/// Slurm notes the state of each, as in `afterok:7(unfulfilled)`.
std::string without_states(std::string_view dependencies) {
  std::string plain;
  bool in_state = false;
  for (const char letter : dependencies) {
    if (letter == '(' || letter == ')') {
      in_state = letter == '(';
    } else if (!in_state) {
      plain += letter;
    }
  }
  return plain;
}

}  // namespace

bool is_component(const tg_request& message) {
  return message.component != TG_UNSET32 && (message.component != 0 || !message.stands_alone);
}

Result<Request> read_submission(const tg_request& message, bool job_has_script) {
  Result<Request> request = read_request(message);
  if (request) {
    request->heterogeneous = is_component(message);
    request->interactive = !job_has_script;
  }
  return request;
}

StoredJob read_stored_job(tg_record& job) {
  tg_request message;
  const tg_job facts = plugin.describe_job(&job, &message);
  StoredJob stored{facts.id, facts.uid, !facts.waiting, read_request(message)};
  if (stored.request) {
    stored.request->interactive = !facts.batch;
    stored.request->heterogeneous = facts.heterogeneous;
    if (const tg_array array = plugin.array_of(&job); array.tasks != 0) {
      stored.request->array =
          fmt::format("1-{}{}", array.tasks, array.throttle != 0 ? fmt::format("%{}", array.throttle) : "");
    }
    if (Request::Text& dependency = stored.request->dependency) {
      dependency = without_states(*dependency);
    }
  }
  return stored;
}

bool has_mark(const tg_request& message, const UpdateEdits& edits) {
  return message.submit_line != nullptr && !edits.mark.empty() && edits.mark == message.submit_line;
}

bool begin_record(tg_request& message, UpdateEdits& edits) {
  if (has_mark(message, edits)) {
    return false;
  }
  std::random_device random;
  edits.mark = fmt::format("tollgate {:x}{:x}", random(), random());
  plugin.assign(&message.submit_line, edits.mark.c_str());
  edits.sent.reset();
  return true;
}

UpdateMessage::UpdateMessage(tg_request& message, UpdateEdits& edits)
    : message_(&message), edits_(&edits), change_(read_change(message, edits)) {}

bool UpdateMessage::has_other_fallible_fields() const {
  const tg_request& it = *message_;
  return it.has_unread_fields || it.priority != TG_UNSET32 || it.nice != TG_UNSET32 || it.contiguous != TG_UNSET16 ||
         it.reboot != TG_UNSET16 || it.dependency != nullptr || it.admin_comment != nullptr;
}

void UpdateMessage::replace_change(const Request& change) {
  if (change == *change_) {
    return;
  }
  if (!edits_->sent) {
    edits_->sent = {*read_request(*message_), message_->flags};
  }
  write_changes(*message_, *change_, change);
}

void prefer_min_nodes(tg_record& job) { plugin.prefer_min_nodes(&job); }

void forget_gpu_defaults(tg_record& job) { plugin.forget_gpu_defaults(&job); }

void tell_user(char** slot, const Names& lines) {
  if (slot != nullptr && !lines.empty()) {
    const std::string earlier = text_of(*slot);
    plugin.assign(slot, (earlier + (earlier.empty() ? "" : "\n") + join(lines, "\n")).c_str());
  }
}

}  // namespace tollgate::slurm
