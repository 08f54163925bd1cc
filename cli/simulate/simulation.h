#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admission/admit.h"
#include "admission/describe.h"
#include "admission/rules/judge.h"
#include "cli/simulate/slurm_obstacles.h"
#include "cli/simulate/stated_facts.h"
#include "cli/support/command.h"
#include "cluster_file/cluster_file.h"
#include "policy/load/load.h"

namespace tollgate::cli {

/// A Slurm command to be judged away from the controller, and its circumstances.
struct Simulation {
  Names command;
  /// For an update, the command that made the job.
  Names submitted;
  /// The script of an sbatch command, whatever its name.
  std::optional<std::string> script;
  std::string user;
  /// Who runs an update; empty for the owner.
  std::string by;
  Instant at;
  std::string host = "localhost";
  std::string work_dir;
  /// For scripts and host files.
  ReadNamedFile read_file;
  StatedFacts facts = {};
  /// A trace judges the job a second time, and by every rule.
  bool trace = true;
};

/// What the hook is called with and answers: for a job, one component of it, or an update.
struct ComponentResult {
  Request request;
  /// The job before an update.
  std::optional<Request> old;
  Decision decision;
  /// As in Admission.
  std::optional<Result<Quote>> quote;
  Names quote_lines;
  /// The time limit that the controller writes into a job that has none.
  std::optional<std::chrono::minutes> written_time = std::nullopt;

  /// The job as it would be with no policy.
  [[nodiscard]] Request asked() const;
};

struct SimulationResult {
  const Policy* policy;
  const Cluster* cluster;
  KnownOwner owner;
  Instant at;
  /// Why Slurm's own command turns the options down. There are no components then.
  std::optional<std::string> invalid;
  /// Like the controller's, they end with the first refusal.
  std::vector<ComponentResult> components;
  Names notes;
  /// What Slurm's own checks find, in any of the job's partitions.
  std::vector<SlurmObstacle> obstacles;
  /// They leave it none.
  bool cannot_run = false;
  /// What the requests' `script` views.
  std::shared_ptr<const std::string> script;

  [[nodiscard]] bool accepted() const { return !invalid && components.back().decision.accepted; }
  [[nodiscard]] Names rules_with(Finding::Kind kind) const;
  /// The lines that the user is shown.
  [[nodiscard]] Names messages() const;
  [[nodiscard]] std::vector<FieldValue> fields_of(const Request& job) const;
  /// The fields that the rules changed, as they are afterwards.
  [[nodiscard]] std::vector<FieldValue> changes_in(const ComponentResult& component) const;
};

/// The result borrows `policy` and `facts`. Throws Failure for what is no Slurm command, or an update with no job.
[[nodiscard]] SimulationResult simulate(const Policy& policy, const ClusterFile& facts, const Simulation& simulation);

/// The key under which JSON and tests.yaml list the rules with one kind of finding.
struct FindingKey {
  const char* key;
  Finding::Kind kind;
};
inline constexpr auto kFindingKeys = std::to_array<FindingKey>({
    {"refused_by", Finding::Kind::refusal},
    {"warned_by", Finding::Kind::warning},
    {"dropped_by", Finding::Kind::dropped_partition},
    {"audited_by", Finding::Kind::audit},
    {"waived_by", Finding::Kind::waived},
    {"errors_in", Finding::Kind::error},
});

/// `others`, and the options that describe a simulation.
[[nodiscard]] std::vector<Option> with_simulation_options(std::vector<Option> others);
/// The users whose facts those options need.
[[nodiscard]] Names users_of_simulation(const Arguments& arguments);
[[nodiscard]] Simulation simulation_argument(const Arguments& arguments, const Policy& policy,
                                             const ClusterFile& facts);
/// Adds the host, the folder and the files that simulation_argument would find here.
void enclose_simulation(const Arguments& arguments, Enclosures& enclosures);
/// Only the host and the folder.
void enclose_place(const Arguments& arguments, Enclosures& enclosures);

}  // namespace tollgate::cli
