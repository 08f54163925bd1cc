#pragma once

#include <map>
#include <random>
#include <string>

#include "audit/auditor.h"
#include "fake_slurm/bank.h"
#include "fake_slurm/fake_slurm.h"

namespace tollgate::simulation {

/// What a seed picks for the whole of its run.
struct Settings {
  bool preempts;
  bool refuses;
  std::int64_t over_time_minutes;
};

/// The real engine, ledger and collector on the fake Slurm, under random users, admins and mishaps.
class Simulation {
 public:
  explicit Simulation(std::uint64_t seed);

  /// Takes one random step, and gives what the auditor then finds.
  [[nodiscard]] Names step();

  /// What has been done, for a failure's report.
  Names diary;
  /// How often each thing that the simulation is meant to reach has happened.
  std::map<std::string, std::int64_t> counts;

 private:
  /// What only the job's owner knows.
  struct Intent {
    std::optional<std::int64_t> max_cost;
    std::optional<std::int64_t> asked_minutes;
    std::time_t updated_at = 0;
  };

  [[nodiscard]] std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  [[nodiscard]] bool one_in(std::int64_t times) { return below(times) == 0; }
  template <typename T>
  [[nodiscard]] T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }
  /// Null if there is none.
  [[nodiscard]] tg_record* any_job(tg_record::State state);
  [[nodiscard]] std::string cluster_text() const;
  [[nodiscard]] std::string policy_text() const;

  // steps.cpp
  void submit();
  void update();
  void hold_or_release();
  void end_job();
  void schedule();
  void grant(const std::string& account, std::int64_t amount);
  void change_cluster();
  void upset_controller();
  void settle();

  // observe.cpp
  [[nodiscard]] audit::Snapshot observe(bool is_settled);
  [[nodiscard]] audit::Run run_of(const tg_record& job) const;
  [[nodiscard]] audit::WaitingJob waiting_job_of(const tg_record& job) const;
  [[nodiscard]] const Intent& intent_of(const tg_record& job) const;

  std::mt19937_64 random_;
  Settings settings_;
  bool has_reservation_ = true;
  bool has_large_node_ = false;
  bool is_collector_slow_ = false;
  std::int64_t edits_ = 0;
  fake::FakeSlurm slurm_;
  fake::Bank bank_{slurm_};
  audit::Auditor auditor_;
  std::map<std::uint32_t, Intent> intents_;
  /// It has the grants, and the runs that have ended.
  audit::Snapshot seen_;
  std::size_t ended_runs_ = 0;
};

}  // namespace tollgate::simulation
