#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "fake_slurm/state.h"
#include "questions/message.h"

namespace tollgate::fake {

/// What the client is told.
struct Reply {
  bool accepted = false;
  /// Of a new job, or its first component.
  std::uint32_t id = 0;
  std::string text;
};

/// Backfill shows the gate a scratch time limit: --time-min, or 1 for the QOS `noreserve`. It gives MaxTime to a job
/// that has none. With either, a job of the QOS `urgent` preempts others where `Cluster::preempts` is set.
enum class Scheduler : std::uint8_t { main, backfill };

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
  /// A marked submission, as the command sends it. Gives the reply without its mark.
  MessageJson ask(const std::string& user, MessageJson question);
  /// `keys` are those of `scontrol update`. An array's id stands for all of its records.
  Reply update(const std::string& user, std::uint32_t id, const std::string& keys);
  /// 0 holds the job, and TG_UNLIMITED releases it.
  Reply set_priority(const std::string& user, std::uint32_t id, std::uint32_t priority);
  /// One pass. A job gets the least of its forecast, after `on_allocation` has had its say.
  void schedule(Scheduler scheduler = Scheduler::main);
  void end(std::uint32_t id, const std::string& state = "COMPLETED");
  void requeue(std::uint32_t id);

  /// Moves the clock, ends the jobs whose time is up, and gives the engine's threads their turn.
  void advance(std::chrono::milliseconds time);
  /// Advances by a few seconds, in which the engine has seen all that has changed.
  void settle();
  /// With a new engine, which has only what the old one wrote. `at_once` comes before its threads have had a turn.
  void restart(const std::function<void()>& at_once = [] {});
  void install_policy(const std::string& policy);
  /// Nodes, partitions and reservations. Waiting jobs lose a reservation that has gone, with no hook called.
  void change_cluster(const std::string& cluster);

  [[nodiscard]] tg_record& job(std::uint32_t id) { return *state.jobs.at(id); }
  [[nodiscard]] std::size_t count(tg_record::State wanted) const;

  State state;
  decltype(tg_controller::submit) submit_hook = tollgate_controller.submit;
  std::function<void(tg_record&)> on_allocation;
  /// A job times out at the first of the checks that Slurm makes every 30 s, and not when the test next moves the
  /// clock.
  bool checks_limits_on_time = false;
  /// No file of the engine's can grow.
  bool is_disk_full = false;
  /// An update passes the hook, and then changes nothing.
  bool updates_fail = false;

 private:
  void start_engine();
  void stop_engine();
  [[nodiscard]] std::uint32_t uid_of(const std::string& user) const;
  bool create(const Message& message, std::uint32_t het_id);
  Reply send_update(const std::string& user, std::uint32_t id, Message& change);
  void apply_update(tg_record& job, const Message& change, bool by_operator);
  [[nodiscard]] bool try_to_start(tg_record& job, Scheduler scheduler);
  [[nodiscard]] bool start_in(tg_record& job, const Partition& partition);
  [[nodiscard]] std::time_t allowed_seconds(const tg_record& job) const;
  [[nodiscard]] std::int64_t free_cpus(const Partition& partition) const;
  void preempt_for(tg_record& job, const Partition& partition, std::int64_t cpus);
  [[nodiscard]] bool allocate(tg_record& job, const Partition& partition);
  void split_off_task(tg_record& job);
  Reply take_reply(bool accepted, std::uint32_t id);

  char* reply_ = nullptr;
};

}  // namespace tollgate::fake
