#include "job_submit/chores/chore.h"

#include <thread>
#include <utility>

#include "core/text.h"
#include "slurm/controller.h"

namespace tollgate {
namespace {

/// It outlasts what a chore puts off, such as a sweep or the reading of a file that has yet to settle.
constexpr std::chrono::seconds kBusyAfterWakeup{3};
/// Changes to files within this time share a step.
constexpr std::chrono::milliseconds kGatherFileEvents{10};

std::chrono::milliseconds until_idle_step(const Rhythm& rhythm) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return rhythm.idle - ((now - rhythm.offset) % rhythm.idle);
}

}  // namespace

void Chore::try_step() {
  try {
    step();
    last_failure_.clear();
  } catch (const std::exception& error) {
    if (std::exchange(last_failure_, error.what()) != error.what()) {
      slurm::log_error(printable(error.what()));
    }
  }
}

void Chore::rest() {
  const auto now = std::chrono::steady_clock::now();
  if (wakeup_.take()) {
    busy_until_ = now + kBusyAfterWakeup;
  }
  if (now < busy_until_) {
    std::this_thread::sleep_for(rhythm_.busy);
    return;
  }
  const bool has_file_event = wakeup_.wait(until_idle_step(rhythm_), file_events());
  if (has_file_event) {
    std::this_thread::sleep_for(kGatherFileEvents);
  }
}

}  // namespace tollgate
