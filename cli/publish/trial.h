#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/simulate/simulation.h"
#include "forecast/forecast.h"

// The requests that `publish` tries. Each is a program and its long options, as in {"sbatch", "--nodes=2"}.
namespace tollgate::cli::publish {

/// Who submits them, where and when.
struct Submitter {
  /// Its only user is the one who submits.
  ClusterFile facts;
  Instant at;
  std::string work_dir;
  std::string host = "localhost";
  /// What every job names.
  std::optional<std::string> account = std::nullopt;
  std::optional<std::string> qos = std::nullopt;

  [[nodiscard]] const User& user() const { return facts.users.front(); }
  /// The command with `account` and `qos`.
  [[nodiscard]] Names as_typed(Names command) const;
  /// The result borrows `policy` and this.
  [[nodiscard]] SimulationResult submit(const Policy& policy, const Names& command) const;
};

/// Replaces the users by one whom no policy names, so no exception is theirs. They have the QOS and limits that
/// everyone has, and an account for each partition that needs one.
void keep_ordinary_user(ClusterFile& facts);

/// "--nodes" of "--nodes=2".
[[nodiscard]] std::string option_name(std::string_view option);

/// `options` in place of those that they repeat or cannot stand beside.
[[nodiscard]] Names with_options(Names command, const Names& options);

/// "--gres=gpu:a100:2". `type` is empty for a GPU that has none.
[[nodiscard]] std::string one_gpu(const std::string& type);

/// The policy accepts the job, and leaves it in that partition.
[[nodiscard]] bool is_accepted_in(const SimulationResult& result, const Partition& partition);

/// And Slurm will run it there.
[[nodiscard]] bool runs_in(const SimulationResult& result, const Partition& partition);

/// The least of one of the job's measures, in minutes for a time.
[[nodiscard]] std::int64_t amount_of(std::string_view field, const Request& job, const Partition& partition,
                                     const Submitter& submitter);

/// The least and the most of one of the job's fields.
[[nodiscard]] Range range_of(std::string_view field, const Request& job, const Partition& partition,
                             const Submitter& submitter);

}  // namespace tollgate::cli::publish
