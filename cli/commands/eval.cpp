#include <fmt/format.h>

#include "cli/simulate/simulation.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "cli/support/output.h"

namespace tollgate::cli {
namespace {

/// An expression needs no policy, unless it reads tables or rewritten fields.
std::shared_ptr<const Policy> policy_if_any(const Arguments& arguments) {
  if (std::error_code absent; arguments.has("--policy") || std::filesystem::exists(policy_path(arguments), absent)) {
    return with_live_tables(policy_argument(arguments));
  }
  return std::make_shared<const Policy>();
}

Exit run_eval(const Arguments& arguments) {
  const auto policy = policy_if_any(arguments);
  const ClusterFile facts =
      optional_cluster_argument(arguments, users_of_simulation(arguments)).value_or(ClusterFile{});
  Simulation simulation = simulation_argument(arguments, *policy, facts);
  if (simulation.command.empty()) {
    simulation.command = {"sbatch"};
  }
  const SimulationResult simulated = simulate(*policy, facts, simulation);
  if (simulated.invalid) {
    throw bad_input(*simulated.invalid);
  }
  const ComponentResult& component = simulated.components.front();
  const auto result =
      evaluate_for_job({"expression", *arguments.get("EXPRESSION")}, *policy, facts.cluster,
                       {component.request, simulated.owner, simulation.at, component.old ? &*component.old : nullptr});
  if (!result) {
    fmt::print(stderr, "{}\n", trim(result.error().text()));
    return Exit::no;
  }
  const std::string text = format_value(result->value, result->type, policy->zone);
  if (arguments.json()) {
    print_json({{"value", value_json(result->value, result->type, policy->zone)},
                {"text", text},
                {"type", result->type.describe()}});
  } else {
    fmt::print("{}\n", printable(text));
  }
  return Exit::yes;
}

const Registered kEval({"eval", "Evaluate one expression, as a rule's check would",
                        with_simulation_options({{"EXPRESSION", "", "In the policy's language", true}}), run_eval,
                        "job.most.cpus_per_node -- sbatch -N2 -n58"});

}  // namespace
}  // namespace tollgate::cli
