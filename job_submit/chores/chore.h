#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace tollgate {

class Service;

/// The work of one background thread. Each waits for one thing only, so that none holds up another: the policy's
/// folder, Slurm's locks, the state folder, or the name service. Only those for budgets and the tree need both the
/// state folder and Slurm's locks, one at a time.
class Chore {
 public:
  Chore(const char* name, std::chrono::milliseconds pause) : name_(name), pause_(pause) {}
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  virtual ~Chore() = default;

  [[nodiscard]] const char* name() const { return name_; }
  /// How long its thread rests between two steps.
  [[nodiscard]] std::chrono::milliseconds pause() const { return pause_; }

  /// A thread calls this before each step.
  virtual void wait() {}
  /// Takes one step, and logs what that throws unless the last one threw the same.
  void try_step();

 private:
  virtual void step() = 0;

  const char* name_;
  std::chrono::milliseconds pause_;
  std::string last_failure_;
};

[[nodiscard]] std::unique_ptr<Chore> policy_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> weights_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> users_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> tree_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> record_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> log_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> queue_chore(Service& service);
[[nodiscard]] std::unique_ptr<Chore> funds_chore(Service& service);

}  // namespace tollgate
