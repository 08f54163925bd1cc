#include "cli/diff/comparer.h"

#include <algorithm>

#include "cli/diff/contrasts.h"
#include "cli/support/inputs.h"
#include "core/work.h"
#include "forecast/partition_access.h"
#include "sbatch/command_line.h"

namespace tollgate::cli::diff {
namespace {

/// What simulate() gives for one plain job, but for the fixes, which take most of its time.
SimulationResult judge_quickly(const Policy& policy, const ClusterFile& facts, const Simulation& simulation,
                               const JobCommand& command) {
  SimulationResult result{&policy, &facts.cluster,
                          KnownOwner(simulation.facts.added_to(user_named(facts, simulation.user))), simulation.at};
  const UserOptions& options = command.user_options.front();
  const bool has_budget = policy.budgets() != nullptr && result.owner.funds("", "", "");
  if (command.components.size() > 1 || options.gpu_memory || options.max_cost || has_budget) {
    return simulate(policy, facts, simulation);
  }
  try {
    WorkBudget work;
    const WorkScope scope(work);
    const Request& request = command.components.front();
    const Submission submission{.request = request, .owner = result.owner, .now = simulation.at, .seeks_fix = false};
    result.components.push_back({.request = request, .decision = judge(policy, facts.cluster, submission)});
    result.script = command.script;
    return result;
  } catch (const OutOfWork&) {
    return simulate(policy, facts, simulation);
  }
}

void sign(const SimulationResult& result, std::string& signature) {
  for (const ComponentResult& component : result.components) {
    const Request& job = component.decision.job;
    const Request asked = component.asked();
    for (const Finding& finding : component.decision.findings) {
      signature.append(finding.rule).push_back(static_cast<char>(finding.kind));
    }
    for_each_member([&](auto member, const MemberSpelling&) { signature += job.*member == asked.*member ? '-' : '+'; });
    for (const auto member : {&Request::partition, &Request::qos}) {
      signature += job.*member == asked.*member ? "" : (job.*member).value_or("");
    }
  }
}

bool has_same_jobs(const SimulationResult& before, const SimulationResult& after) {
  const auto job = [](const ComponentResult& component) -> const Request& { return component.decision.job; };
  return std::ranges::equal(before.components, after.components, {}, job, job);
}

std::string obstacle_to(const SimulationResult& result) {
  Forecaster forecaster(*result.cluster);
  return why_slurm_would_not_run(result.components.front().decision.job, forecaster, result.owner).value_or("");
}

}  // namespace

const Contrast* Comparison::showing(const Cause& cause) const {
  const auto found =
      std::ranges::find_if(contrasts, [&](const Contrast& it) { return std::ranges::count(it.causes, cause) > 0; });
  return found == contrasts.end() ? nullptr : &*found;
}

Comparer::Comparer(const Policy& old_policy, const Policy& new_policy, ClusterFile facts, Instant now,
                   std::set<std::string> changed)
    : old_(old_policy),
      new_(new_policy),
      facts_(std::move(facts)),
      plain_{"nobody", now},
      changed_(std::move(changed)) {
  if (const auto user = std::ranges::find(facts_.users, false, &User::is_operator); user != facts_.users.end()) {
    plain_.user = user->name;
  }
}

std::optional<Comparison> Comparer::compare(const Probe& probe) {
  try {
    if (!probe.update.empty()) {
      auto submission = compare_example(example_of({probe.job, {}, probe.typed}, plain_));
      if (!submission || !submission->contrasts.empty()) {
        return submission;
      }
    }
    return compare_example(example_of(probe, plain_));
  } catch (const ArithmeticError&) {
    return std::nullopt;  // it is too large to describe
  }
}

Simulation Comparer::simulation_of(const DiffExample& example) {
  if (example.user.starts_with('@') && std::ranges::count(facts_.users, example.user, &User::name) == 0) {
    facts_.users.push_back({.name = example.user, .groups = {example.user.substr(1)}});
  }
  Simulation simulation{
      .command = example.command,
      .submitted = example.submitted,
      .user = example.user,
      .at = example.at,
      .work_dir = "/home/" + example.user,
      .read_file = [](const std::string&) -> Result<std::string> { return std::string("#!/bin/sh\n"); },
      .trace = false};
  if (!example.host.empty()) {
    simulation.host = example.host;
  }
  for (const auto& [name, number] : example.facts) {
    or_throw(simulation.facts.set(name, std::to_string(number)));
  }
  return simulation;
}

std::optional<Comparison> Comparer::compare_example(DiffExample example) {
  const Simulation simulation = simulation_of(example);
  const bool is_update = !example.submitted.empty();
  const auto command =
      read_job_command(is_update ? example.submitted : example.command, facts_.cluster,
                       {example.at, new_.zone, simulation.work_dir, simulation.host, simulation.read_file});
  if (!command) {
    return std::nullopt;
  }
  const auto run = [&](const Policy& policy) {
    return is_update ? simulate(policy, facts_, simulation) : judge_quickly(policy, facts_, simulation, *command);
  };
  const SimulationResult before = run(old_);
  const SimulationResult after = run(new_);
  if (before.invalid || after.invalid) {
    return std::nullopt;
  }
  Comparison comparison{std::move(example)};
  sign(before, comparison.signature);
  sign(after, comparison.signature);
  std::vector<Contrast>& contrasts = comparison.contrasts;
  if (before.accepted() != after.accepted()) {
    contrasts.push_back(contrast_verdicts(before, after, changed_));
  } else if (!after.accepted()) {
    comparison.blockers = after.rules_with(Finding::Kind::refusal);
  } else {
    contrasts.push_back(contrast_warnings(before, after));
    if (!has_same_jobs(before, after)) {
      contrasts.push_back(contrast_rewrites(before, after, changed_));
    }
    if (!is_update) {
      contrasts.push_back(contrast_prices(before, after, comparison.example));
    }
  }
  std::erase_if(contrasts, [](const Contrast& contrast) { return contrast.causes.empty(); });
  if (!contrasts.empty()) {
    const bool runs_before = before.accepted() && obstacle_to(before).empty();
    comparison.obstacle = runs_before ? "" : obstacle_to(after.accepted() ? after : before);
  }
  return comparison;
}

}  // namespace tollgate::cli::diff
