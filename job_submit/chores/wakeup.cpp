#include "job_submit/chores/wakeup.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace tollgate {

Wakeup::Wakeup() : event_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

void Wakeup::interrupt_wait() const { ::eventfd_write(event_.get(), 1); }

bool Wakeup::wait(std::chrono::milliseconds timeout, int other) {
  State expected = State::lowered;
  if (!state_.compare_exchange_strong(expected, State::awaited)) {
    return false;
  }
  std::array<pollfd, 2> awaited{{{event_.get(), POLLIN, 0}, {other, POLLIN, 0}}};
  ::poll(awaited.data(), awaited.size(), static_cast<int>(timeout.count()));
  expected = State::awaited;
  state_.compare_exchange_strong(expected, State::lowered);
  if (awaited[0].revents != 0) {
    eventfd_t count = 0;
    ::eventfd_read(event_.get(), &count);
  }
  return awaited[1].revents != 0;
}

}  // namespace tollgate
