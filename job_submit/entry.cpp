// The table that the job_submit plugins and the gate look up in the engine. No exception gets past its functions.

#include <atomic>
#include <exception>

#include "job_submit/gate/gate.h"
#include "job_submit/hooks/hooks.h"

namespace tollgate {
namespace {

/// Null if it could not be made. One that has threads is never destroyed, since they may outlast `stop` and `exit`.
std::atomic<Service*> running_service = nullptr;

thread_local ThreadState thread_state;

void start_service(const tg_slurm* table, bool with_threads) noexcept {
  slurm::plugin = *table;
  set_wall_clock(table->now);
  try {
    // Whoever steps the engine also edits its files, and never at the same time.
    running_service = new Service(with_threads ? PolicyLoader::kQuiet : std::chrono::milliseconds(0));
    if (with_threads) {
      running_service.load()->start_threads();
    }
  } catch (const std::exception& error) {
    table->log(true, "tollgate: the plugin did not start properly:");
    table->log(true, error.what());
  }
}

void step_service() noexcept {
  if (Service* service = running_service) {
    service->step();
  }
}

void stop_service() noexcept {
  Service* service = running_service.exchange(nullptr);
  if (service != nullptr && service->has_threads()) {
    service->stop_threads();
  } else {
    delete service;
    thread_state = {};
  }
}

/// Whatever goes wrong in a hook, the request is refused.
template <typename Hook>
bool in_hook(char** reply, Hook hook) noexcept {
  try {
    if (Service* service = running_service) {
      return hook(*service);
    }
    slurm::tell_user(reply, {"tollgate: the plugin did not start; please tell the cluster's administrators"});
  } catch (...) {
    slurm::plugin.log(true, "tollgate: a job is refused after an internal error");
  }
  return false;
}

/// Whatever goes wrong in the gate, the job does not start unchecked. `on_fault` gives the answer then.
template <typename Hook, typename OnFault>
bool in_gate(Hook hook, OnFault on_fault) noexcept {
  try {
    Service* service = running_service;
    return service == nullptr || hook(*service);
  } catch (...) {
    slurm::plugin.log(true, "tollgate: the gate met an internal error");
    return on_fault();
  }
}

/// Whatever goes wrong in tollgate_before, the request goes on, and is not compared.
template <typename Hook>
bool in_before(Hook hook) noexcept {
  try {
    Service* service = running_service;
    return service == nullptr || hook(*service);
  } catch (...) {
    slurm::plugin.log(true, "tollgate: a request is not compared after an internal error");
    return true;
  }
}

bool is_running() noexcept { return running_service != nullptr; }

bool submit(tg_request* request, std::uint32_t caller, char** reply) noexcept {
  return in_hook(reply, [&](Service& service) { return on_submit(service, thread_state, *request, caller, reply); });
}

bool update(tg_request* change, tg_record* job, std::uint32_t caller, char** reply) noexcept {
  return in_hook(reply,
                 [&](Service& service) { return on_update(service, thread_state, *change, *job, caller, reply); });
}

bool before_submit(tg_request* request, std::uint32_t caller, char** reply) noexcept {
  return in_before([&](Service& service) { return on_before_submit(service, thread_state, *request, caller, reply); });
}

void before_update(tg_request* change, tg_record* job, std::uint32_t caller) noexcept {
  in_before([&](Service& service) {
    on_before_update(service, thread_state, *change, *job, caller);
    return true;
  });
}

bool may_queue(tg_record* job, char** reply) noexcept {
  return in_gate([&](Service& service) { return on_create(service, thread_state, *job, reply); }, [] { return true; });
}

bool has_funds(tg_record* job) noexcept {
  return in_gate([&](Service& service) { return before_placement(service, *job); }, [] { return false; });
}

bool may_start(tg_record* job) noexcept {
  return in_gate([&](Service& service) { return on_start(service, thread_state, *job); },
                 [&] {
                   slurm::plugin.forget_allocation(job);
                   return false;
                 });
}

void count_allocation(tg_record* job) noexcept {
  in_gate(
      [&](Service& service) {
        on_count_allocation(service, thread_state, *job);
        return true;
      },
      [] { return true; });
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const tg_controller tollgate_controller{
    .version = {TG_BOUNDARY_VERSION, TOLLGATE_VERSION},
    .start = start_service,
    .step = step_service,
    .stop = stop_service,
    .is_running = is_running,
    .submit = submit,
    .update = update,
    .before_submit = before_submit,
    .before_update = before_update,
    .may_queue = may_queue,
    .has_funds = has_funds,
    .may_start = may_start,
    .count_allocation = count_allocation};

}  // namespace tollgate
