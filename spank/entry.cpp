// The table that spank_tollgate.so looks up. No exception gets past its functions.

#include <fmt/format.h>

#include <array>
#include <exception>
#include <memory>

#include "spank/client.h"
#include "spank/step_plugin.h"

namespace tollgate::spank {
namespace {

const tg_spank_host* host_calls = nullptr;
/// Null until it is made, and in the clients. It is never destroyed: slurmstepd serves one step and exits.
StepPlugin* step_plugin = nullptr;

void log_failure(const char* hook, const char* cause) noexcept {
  std::array<char, 1024> line{};
  fmt::format_to_n(line.data(), line.size() - 1, "tollgate: {} failed, and the job goes on without it: {}", hook,
                   cause);
  host_calls->say(TG_ERROR, line.data());
}

template <typename Body>
void guarded(const char* hook, Body body) noexcept {
  try {
    host_calls->trace(hook);
    body();
  } catch (const std::exception& error) {
    log_failure(hook, error.what());
  }
}

/// For what must stop the command if it fails.
template <typename Body>
bool in_client(Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    host_calls->say(TG_ERROR, error.what());
    return false;
  }
}

void start(const tg_spank_host* calls, tg_handle* handle) noexcept {
  host_calls = calls;
  guarded("init", [&] { register_options({*calls, handle}); });
}

bool take(int index, const char* value) noexcept {
  return in_client([&] { return take_option({*host_calls, nullptr}, index, value); });
}

bool send(tg_handle* handle, bool is_srun) noexcept {
  return in_client([&] { return send_options({*host_calls, handle}, is_srun); });
}

void start_step(tg_handle* handle, int count, char** arguments) noexcept {
  guarded("init_post_opt", [&] {
    step_plugin = std::make_unique<StepPlugin>(Names(arguments, arguments + count)).release();
    step_plugin->start_step({*host_calls, handle});
  });
}

template <typename Body>
void in_step(const char* hook, Body body) noexcept {
  if (step_plugin != nullptr) {
    guarded(hook, body);
  }
}

void start_task() noexcept {
  in_step("task_init", [] { step_plugin->start_task(); });
}

void end_task(int wait_status) noexcept {
  in_step("task_exit", [&] { step_plugin->end_task(wait_status); });
}

void end_step(tg_handle* handle) noexcept {
  in_step("exit", [&] { step_plugin->end_step({*host_calls, handle}); });
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const tg_spank tollgate_spank{.version = {TG_BOUNDARY_VERSION, TOLLGATE_VERSION},
                                                                 .start = start,
                                                                 .take_option = take,
                                                                 .send_options = send,
                                                                 .start_step = start_step,
                                                                 .start_task = start_task,
                                                                 .end_task = end_task,
                                                                 .end_step = end_step};

}  // namespace tollgate::spank
