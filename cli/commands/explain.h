#pragma once

#include <array>
#include <string_view>

#include "cli/simulate/simulation.h"
#include "cli/support/output.h"
#include "forecast/forecast.h"

namespace tollgate::cli {

/// By Quantity.
inline constexpr std::array<const char*, kQuantityCount> kQuantityNames = {
    "nodes",  "tasks",           "cpus",           "cpus_per_node",  "cpus_per_gpu", "gpus", "gpus_per_node",
    "memory", "memory_per_node", "memory_per_cpu", "memory_per_gpu",
};

[[nodiscard]] const char* outcome_name(TraceStep::Outcome outcome);
[[nodiscard]] const char* phase_name(TraceStep::Phase phase);

/// For each of the job's partitions that the cluster has.
[[nodiscard]] std::vector<std::pair<std::string, Forecast>> forecasts_of(const Request& job, const Cluster& cluster);

/// What `explain --json` prints.
[[nodiscard]] Json simulation_json(const SimulationResult& result);

/// The most that a component which passes can cost, whether or not its user is told; absent without prices.
[[nodiscard]] std::optional<Result<Quote>> cost_of(const SimulationResult& result, const ComponentResult& component);

}  // namespace tollgate::cli
