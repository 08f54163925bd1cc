#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "fake_slurm/state.h"

namespace tollgate::fake {

/// What the client is told.
struct Reply {
  bool accepted = false;
  /// Of a new job, or its first component.
  std::uint32_t id = 0;
  std::string text;
};

/// A slurmctld with all three plugins, for testing our own logic. It calls the real engine through the boundary, in one
/// thread, and nothing happens unless the test asks for it. What Slurm does is tested on Slurm. There is one at a time.
class FakeSlurm {
 public:
  /// `cluster` is the text of a cluster file. The gate is on unless `has_gate` is false.
  FakeSlurm(const std::string& cluster, const std::string& policy, bool has_gate = true);
  FakeSlurm(const FakeSlurm&) = delete;
  FakeSlurm& operator=(const FakeSlurm&) = delete;
  ~FakeSlurm();

  /// `options` are sbatch's.
  Reply submit(const std::string& user, const std::string& options);
  /// `keys` are those of `scontrol update`. An array's id stands for all of its records.
  Reply update(const std::string& user, std::uint32_t id, const std::string& keys);
  /// One pass of the scheduler. A job gets the least of its forecast, after `on_allocation` has had its say.
  void schedule();
  void end(std::uint32_t id, const std::string& state = "COMPLETED");
  void requeue(std::uint32_t id);

  /// Moves the clock, ends the jobs whose time is up, and gives the engine's threads their turn.
  void advance(std::chrono::milliseconds time);
  /// Advances by a few seconds, in which the engine has seen all that has changed.
  void settle();
  /// With a new engine, which has only what the old one wrote.
  void restart();
  void install_policy(const std::string& policy);

  [[nodiscard]] tg_record& job(std::uint32_t id) { return *state.jobs.at(id); }
  [[nodiscard]] std::size_t count(tg_record::State wanted) const;

  State state;
  std::function<void(tg_record&)> on_allocation;

 private:
  void start_engine();
  void stop_engine();
  [[nodiscard]] std::uint32_t uid_of(const std::string& user) const;
  bool create(const Message& message, std::uint32_t het_id);
  [[nodiscard]] bool try_to_start(tg_record& job);
  [[nodiscard]] bool allocate(tg_record& job, const Partition& partition);
  void split_off_task(tg_record& job);
  Reply take_reply(bool accepted, std::uint32_t id);

  char* reply_ = nullptr;
};

}  // namespace tollgate::fake
