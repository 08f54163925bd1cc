#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "job_submit/chores/wakeup.h"

namespace tollgate {

class Service;

/// When a chore's thread takes a step.
struct Rhythm {
  /// The pause between two steps, in the few seconds after its wake-up was raised.
  std::chrono::milliseconds busy;
  /// Otherwise it sleeps, and takes one step in each such period of the clock, for what sends no event.
  std::chrono::milliseconds idle = std::chrono::seconds(1);
  /// How far into the period that step comes. By then time(), which lags, shows the new second.
  std::chrono::milliseconds offset{15};
};

/// The work of one background thread. Each waits for one thing only, so that none holds up another: the policy's
/// folder, Slurm's locks, the state folder, or the name service. Only those for budgets and the tree need both the
/// state folder and Slurm's locks, one at a time.
class Chore {
 public:
  Chore(const char* name, Wakeup& wakeup, Rhythm rhythm) : name_(name), wakeup_(wakeup), rhythm_(rhythm) {}
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  virtual ~Chore() = default;

  [[nodiscard]] const char* name() const { return name_; }

  /// Takes one step, and logs what that throws unless the last one threw the same.
  void try_step();
  /// A thread calls this between two steps. A busy one does not wait on its wake-up, so that steady traffic costs the
  /// hooks no system call.
  void rest();

 protected:
  /// For a step that leaves work to the next.
  void stay_busy() { wakeup_.raise(); }

 private:
  virtual void step() = 0;
  /// A descriptor that ends the thread's sleep once it can be read, or -1. A step is to empty it.
  [[nodiscard]] virtual int file_events() const { return -1; }

  const char* name_;
  Wakeup& wakeup_;
  Rhythm rhythm_;
  std::chrono::steady_clock::time_point busy_until_;
  std::string last_failure_;
};

[[nodiscard]] std::unique_ptr<Chore> watch_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> policy_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> weights_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> users_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> tree_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> record_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> log_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> question_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> queue_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> funds_chore(Service& service);

}  // namespace tollgate
