#pragma once

#include <cstdint>
#include <ctime>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster_file/cluster_file.h"
#include "fake_slurm/message.h"
#include "slurm/boundary/controller.h"
#include "slurm/boundary/journal.h"

extern "C" const tg_controller tollgate_controller;
extern "C" const tg_journal tollgate_journal;

/// The fake's job record.
struct tg_record {
  enum class State : std::uint8_t { pending, running, ended };

  /// As it now stands.
  tollgate::fake::Message request;
  std::uint32_t id = 0;
  std::string user;
  State state = State::pending;
  /// As sacct names it, once it has ended.
  std::string end_state;
  /// 0 while it is held.
  std::uint32_t priority = 1;
  bool has_set_priority = false;
  /// What `squeue` shows.
  std::string reason;
  /// SystemComment.
  std::string mark;
  std::uint32_t restarts = 0;
  /// When it last had other jobs preempted.
  std::time_t preempted_at = 0;

  /// The id of its array or heterogeneous job, or 0, and its place in that.
  std::uint32_t array_id = 0;
  std::uint32_t het_id = 0;
  std::uint32_t part = 0;
  std::uint32_t array_size = 0;
  /// The tasks that this record still stands for.
  std::uint32_t waiting_tasks = 0;
  std::uint32_t throttle = 0;

  /// These are of its latest run, from the moment that its nodes are picked.
  std::string partition;
  std::map<std::string, std::uint64_t> tres;
  std::string tres_text;
  std::optional<double> billing;
  std::map<std::string, std::string> environment;
  std::time_t submitted = 0;
  std::time_t started = 0;
  std::time_t ended = 0;
  /// How long it had run when its time limit was last lowered.
  std::time_t used_when_lowered = 0;
  bool is_booting = false;
};

namespace tollgate::fake {

inline std::uint32_t minutes_of(std::chrono::minutes time) {
  return time >= kUnlimitedTime ? TG_UNLIMITED : static_cast<std::uint32_t>(time.count());
}

inline void give_up_nodes(tg_record& job) {
  job.tres.clear();
  job.tres_text.clear();
  job.started = job.ended = job.used_when_lowered = 0;
}

inline constexpr std::uint32_t kFirstUid = 1000;

/// What the fake controller has in memory, and saves across a restart.
struct State {
  ClusterFile site;
  /// Of each account that is not directly under root.
  std::map<std::string, std::string> parents;
  std::map<std::string, std::string> billing_weights;
  std::map<std::uint32_t, std::unique_ptr<tg_record>> jobs;
  std::uint32_t next_id = 1;
  std::uint32_t jobs_submitted = 0;
  /// Each as it ended, as in sacct.
  std::deque<tg_record> runs;

  std::filesystem::path folder;
  std::string state_save_location;
  std::string log;
  bool in_charge = false;
  /// The engine is out of memory whenever it reads a job's run.
  bool is_out_of_memory = false;
  /// In milliseconds since 1970.
  std::int64_t clock = 0;
  std::time_t cluster_changed = 0;
  std::time_t jobs_changed = 0;

  [[nodiscard]] std::time_t now() const { return clock / 1000; }
  /// Null for root and for strangers.
  [[nodiscard]] const User* user(std::uint32_t uid) const {
    return uid >= kFirstUid && uid - kFirstUid < site.users.size() ? &site.users[uid - kFirstUid] : nullptr;
  }
};

/// The table that a plugin would give the engine. It serves one State at a time.
[[nodiscard]] const tg_slurm& calls_into(State& state);

}  // namespace tollgate::fake
