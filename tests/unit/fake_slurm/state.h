#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster_file/cluster_file.h"
#include "fake_slurm/message.h"
#include "slurm/boundary/controller.h"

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
  bool is_booting = false;
};

namespace tollgate::fake {

inline constexpr std::uint32_t kFirstUid = 1000;

/// What the fake controller has in memory, and saves across a restart.
struct State {
  ClusterFile site;
  /// Of each account that is not directly under root.
  std::map<std::string, std::string> parents;
  std::map<std::string, std::string> billing_weights;
  std::map<std::uint32_t, std::unique_ptr<tg_record>> jobs;
  std::uint32_t next_id = 1;

  std::filesystem::path folder;
  std::string state_save_location;
  std::string log;
  bool in_charge = false;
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
