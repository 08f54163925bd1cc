#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "core/descriptor.h"

namespace tollgate {

/// Tells one thread that it has work. Any thread may raise it, under any lock. It begins raised.
class Wakeup {
 public:
  Wakeup();

  /// It makes a system call only if the thread is in `wait`.
  void raise() {
    if (state_ != State::raised && state_.exchange(State::raised) == State::awaited) {
      interrupt_wait();
    }
  }

  /// Lowers it, and says whether it was raised.
  [[nodiscard]] bool take() { return state_.exchange(State::lowered) == State::raised; }

  /// Returns once it is raised, `other` can be read, or `timeout` has passed. True if `other` can be read. A negative
  /// descriptor never can.
  bool wait(std::chrono::milliseconds timeout, int other = -1);

 private:
  enum class State : std::uint8_t { lowered, awaited, raised };

  void interrupt_wait() const;

  std::atomic<State> state_ = State::raised;
  Descriptor event_;
};

/// One for each chore.
struct Wakeups {
  Wakeup watch;
  Wakeup policy;
  Wakeup weights;
  Wakeup users;
  Wakeup tree;
  Wakeup record;
  Wakeup log;
  Wakeup questions;
  Wakeup queue;
  Wakeup funds;

  void raise_all() {
    for (Wakeup* wakeup : {&watch, &policy, &weights, &users, &tree, &record, &log, &questions, &queue, &funds}) {
      wakeup->raise();
    }
  }
};

}  // namespace tollgate
