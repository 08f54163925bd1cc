#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cli/publish/survey.h"

// How far one user's jobs can really go. The survey's limits are those that someone has stated. These are what is left
// of them, and of the nodes, once they all hold together.
namespace tollgate::cli::publish {

struct Edge {
  std::int64_t amount;
  /// What stops a job just past it: "rule gpus", or as in SlurmObstacle.
  std::string by;

  bool operator==(const Edge&) const = default;
};

/// An absent end is open.
struct Reach {
  std::optional<Edge> least;
  std::optional<Edge> most;

  bool operator==(const Reach&) const = default;
};

/// By field. The time and a job's main sizes are always tried, and other measures only if the survey has a limit.
using Reaches = std::map<std::string_view, Reach>;

/// A job of this kind starts at each edge, if it asks for a suitable amount of the rest.
[[nodiscard]] Reaches reaches_of(const JobKind& kind, const Partition& partition, const Survey& found);

/// The widest over a partition's kinds of job, whose reaches are given in order. It has at least one.
[[nodiscard]] Reaches widest_of(const std::vector<Reaches>& reaches, const PartitionSurvey& one, const Survey& found);

}  // namespace tollgate::cli::publish
