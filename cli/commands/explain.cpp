#include "cli/commands/explain.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "cli/questions/owner_facts.h"
#include "cli/questions/passed.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "core/process.h"
#include "forecast/bounds.h"
#include "model/defaults.h"
#include "pricing/quote/quote.h"
#include "sbatch/command_line.h"

namespace tollgate::cli {

const char* outcome_name(TraceStep::Outcome outcome) {
  constexpr std::array kNames = {"not_matched", "exempt", "passed", "rewrote", "warned", "failed", "error"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

const char* phase_name(TraceStep::Phase phase) { return phase == TraceStep::Phase::rewrite ? "rewrite" : "check"; }

std::vector<std::pair<std::string, Forecast>> forecasts_of(const Request& job, const Cluster& cluster) {
  std::vector<std::pair<std::string, Forecast>> forecasts;
  for (const std::string& name : effective_partitions(job, cluster)) {
    if (const Partition* partition = cluster.find_partition(name)) {
      forecasts.emplace_back(name, forecast(job, cluster, *partition));
    }
  }
  return forecasts;
}

std::optional<Result<Quote>> cost_of(const SimulationResult& result, const ComponentResult& component) {
  if (!result.policy->billing || !component.decision.accepted) {
    return std::nullopt;
  }
  Memo memo(*result.cluster);
  const PricedJob job(component.decision.job);
  const Result<Costs>& costs = job.costs({*result.policy, memo, result.owner, result.at});
  return costs ? Result<Quote>(Quote{*costs}) : Result<Quote>(costs.error());
}

namespace {

void print_section(std::string_view title, const std::vector<Names>& rows) {
  if (!rows.empty()) {
    fmt::print("\n{}\n", title);
    print_table(rows);
  }
}

std::vector<Names> trace_rows(const Decision& decision) {
  std::vector<Names> rows;
  for (const TraceStep& step : decision.trace) {
    std::string outcome = outcome_name(step.outcome);
    std::ranges::replace(outcome, '_', ' ');
    rows.push_back({step.rule, phase_name(step.phase), step.partition, outcome, step.detail});
  }
  return rows;
}

std::vector<Names> range_rows(const Forecast& forecast) {
  std::vector<Names> rows;
  for (std::size_t index = 0; index < kQuantityCount; ++index) {
    const std::string name = kQuantityNames.at(index);
    const auto shown = [&](const Fraction& amount) {
      return field_of(static_cast<Quantity>(index)).type.is(Type::size) ? format_size(amount) : amount.decimal(2);
    };
    if (const auto& [least, most] = forecast.ranges.at(index); least < most && most == kCountless) {
      rows.push_back({name, shown(least) + " or more"});
    } else if (most > 0) {
      rows.push_back({name, least == most ? shown(least) : shown(least) + " to " + shown(most)});
    }
  }
  return rows;
}

void print_component(const SimulationResult& result, const ComponentResult& component) {
  const TimeZone& zone = result.policy->zone;
  print_section("Rules", trace_rows(component.decision));
  std::vector<Names> rows;
  for (const FieldValue& field : result.changes_in(component)) {
    rows.push_back({std::string(field.name),
                    field.stated.is_present() ? format_value(field.stated, field.type, zone) : "cleared"});
  }
  print_section("Changed by the rules", rows);
  rows.clear();
  for (const FieldValue& field : result.fields_of(component.decision.job)) {
    if (field.field->has_default && field.value.is_present()) {
      rows.push_back({std::string(field.name), format_value(field.value, field.type, zone),
                      field.stated.is_present() ? "" : "(Slurm's default)"});
    }
  }
  print_section("The job", rows);
  for (const auto& [partition, forecast] : forecasts_of(component.decision.job, *result.cluster)) {
    print_section(forecast.fits ? "What Slurm may give it in " + printable(partition)
                                : "What it asks of " + printable(partition) + ", where it does not fit",
                  range_rows(forecast));
  }
  if (const auto cost = cost_of(result, component)) {
    const std::string text =
        *cost ? "at most " + describe_costs((*cost)->most, "or") : "unknown, since " + cost->error().message;
    print_section("Cost", {Names{printable(text)}});
  }
  rows.clear();
  for (const Finding& finding : component.decision.findings) {
    for (const auto& [kind, word] :
         {std::pair{Finding::Kind::audit, "audit"}, std::pair{Finding::Kind::waived, "waived"},
          std::pair{Finding::Kind::error, "error"}}) {
      if (finding.kind == kind) {
        rows.push_back({finding.rule, word, finding.message});
      }
    }
  }
  print_section("Only in the log", rows);
}

std::vector<Names> one_a_row(const Names& lines, const std::string& prefix = "") {
  std::vector<Names> rows;
  for (const std::string& line : lines) {
    rows.push_back({prefix + line});
  }
  return rows;
}

void print_simulation(const SimulationResult& result, const std::string& program) {
  fmt::print("For {} on {} at {}\n", printable(*result.owner.name()), printable(result.cluster->name),
             format_instant(result.at, result.policy->zone));
  for (std::size_t index = 0; index < result.components.size(); ++index) {
    if (result.components[index].request.heterogeneous) {
      fmt::print("\n== Component {} ==\n", index);
    }
    print_component(result, result.components[index]);
  }
  print_section("Notes", one_a_row(result.notes));
  if (result.invalid) {
    fmt::print("\nRefused by {} itself: {}\n", program, *result.invalid);
    return;
  }
  print_section("The user sees", one_a_row(result.messages(), program + (result.accepted() ? ": " : ": error: ")));
  const Names rules = result.rules_with(Finding::Kind::refusal);
  if (result.accepted()) {
    fmt::print("\nAccepted{}.\n", result.cannot_run ? " by the policy, but Slurm will not run it" : "");
  } else {
    fmt::print("\nRefused{}.\n", rules.empty() ? "" : " by " + printable(join(rules, ", ")));
  }
}

/// On the variables that the program would read as options.
Names notes_on_variables(const std::string& program) {
  if (program == "scontrol") {
    return {};
  }
  static const RE2 kOfSbatch("(SBATCH_[A-Z_]+|SLURM_(?:CLUSTERS|HINT))=.+");
  static const RE2 kOfSalloc("(SALLOC_[A-Z_]+|SLURM_(?:CLUSTERS|HINT))=.+");
  static const RE2 kOfSrun(
      "(SRUN_CPUS_PER_TASK|SLURM_(?:ACCOUNT|CLUSTERS|CONSTRAINT|DISTRIBUTION|EXCLUSIVE|GRES|HINT|NNODES|OVERCOMMIT|"
      "PARTITION|QOS|RESERVATION|TIMELIMIT|(?:CPUS|GPUS|MEM|NTASKS|THREADS|TRES)(?:_PER_[A-Z]+)?))=.+");
  const RE2& pattern = program == "sbatch" ? kOfSbatch : program == "salloc" ? kOfSalloc : kOfSrun;
  Names notes;
  for (const std::string& entry : current_environment()) {
    if (std::string name; RE2::FullMatch(entry, pattern, &name)) {
      notes.push_back(
          fmt::format("{} is set here. {} obeys it and explain does not, so give it as an option.", name, program));
    }
  }
  return notes;
}

void require_command_line(const Arguments& arguments) {
  if (arguments.command_line.empty()) {
    throw Failure("give a Slurm command after `--`, as in: tollgate explain -- sbatch -t 1:00:00 job.sh");
  }
}

void enclose_for_explain(const Arguments& arguments, Enclosures& enclosures) {
  require_command_line(arguments);
  enclose_simulation(arguments, enclosures);
  enclosures.notes = notes_on_variables(program_of(arguments.command_line));
}

/// Leaves a user what a submission would show them. A public policy adds each rule's part, but no live table's values.
void withhold_from_asker(SimulationResult& result) {
  const bool is_public = is_policy_public();
  if (is_public && result.policy->live_tables.empty()) {
    return;
  }
  for (ComponentResult& component : result.components) {
    Decision& decision = component.decision;
    std::erase_if(decision.findings, [](const Finding& it) {
      return it.kind == Finding::Kind::audit || it.kind == Finding::Kind::error || it.kind == Finding::Kind::waived;
    });
    if (!is_public) {
      decision.trace.clear();
    }
    for (TraceStep& step : decision.trace) {
      step.detail.clear();
    }
  }
}

Exit run_explain(const Arguments& arguments) {
  require_command_line(arguments);
  const auto policy = with_live_tables(policy_argument(arguments));
  ClusterFile facts = cluster_argument(arguments, users_of_simulation(arguments));
  const Simulation simulation = simulation_argument(arguments, *policy, facts);
  if (!arguments.has("--cluster") && policy->counts_jobs()) {
    add_controllers_facts(facts, simulation.user);
  }
  SimulationResult result = simulate(*policy, facts, simulation);
  const std::string program = program_of(arguments.command_line);
  const Names notes = answering() != nullptr ? answering()->enclosures.notes : notes_on_variables(program);
  result.notes.insert(result.notes.end(), notes.begin(), notes.end());
  if (answering() != nullptr) {
    withhold_from_asker(result);
  }
  if (arguments.json()) {
    print_json(simulation_json(result));
  } else {
    print_simulation(result, program);
  }
  return result.accepted() ? Exit::yes : Exit::no;
}

const Registered kExplain({"explain", "Show the controller's decision on a command, rule by rule",
                           with_simulation_options({}), run_explain, "-- sbatch -t 1:00:00 job.sh",
                           enclose_for_explain});

}  // namespace
}  // namespace tollgate::cli
