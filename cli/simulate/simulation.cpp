#include "cli/simulate/simulation.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "cli/questions/passed.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "model/defaults.h"
#include "model/stored.h"
#include "model/update.h"
#include "sbatch/command_line.h"

namespace tollgate::cli {
namespace {

CommandContext context_of(const Simulation& simulation, const Policy& policy) {
  return {simulation.at, policy.zone, simulation.work_dir, simulation.host, simulation.read_file, simulation.script};
}

/// Throws unless `words` could be a submission.
Result<JobCommand> read_simulation_job(const Names& words, const SimulationResult& result,
                                       const Simulation& simulation) {
  if (!contains({"sbatch", "srun", "salloc"}, program_of(words))) {
    throw Failure(fmt::format("`{}` is not sbatch, srun, salloc or scontrol update", printable(program_of(words))));
  }
  return read_job_command(words, *result.cluster, context_of(simulation, *result.policy));
}

void simulate_submission(SimulationResult& result, const Simulation& simulation) {
  auto command = read_simulation_job(simulation.command, result, simulation);
  if (!command) {
    result.invalid = command.error().text();
    return;
  }
  result.script = command->script;
  result.notes = command->notes;
  WholeJob whole;
  for (const Request& request : command->components) {
    const Submission submission{
        .request = request, .owner = result.owner, .now = simulation.at, .trace = simulation.trace};
    Admission admission =
        admit(*result.policy, *result.cluster, submission, command->user_options.at(result.components.size()), whole);
    result.components.push_back({.request = request,
                                 .decision = std::move(admission.decision),
                                 .quote = std::move(admission.quote),
                                 .quote_lines = std::move(admission.quote_lines),
                                 .written_time = admission.time_limit});
    if (!result.accepted()) {
      return;
    }
  }
}

/// The waiting job as Slurm holds it, with the policy's rewrites and its own defaults.
Request waiting_job(SimulationResult& result, const Request& typed, const UserOptions& options) {
  const Cluster& cluster = *result.cluster;
  WholeJob whole;
  const Decision decision = admit(*result.policy, cluster, {typed, result.owner, result.at}, options, whole).decision;
  if (!decision.accepted) {
    add_once(result.notes, "This policy would refuse the job itself, so it counts as admitted under an older one.");
  }
  Request job = decision.accepted ? decision.job : typed;
  return as_stored(std::move(job), cluster, result.owner, result.at);
}

void simulate_update(SimulationResult& result, const Simulation& simulation, const User& caller) {
  if (simulation.submitted.empty()) {
    throw Failure("an update needs its job; describe it, as in --job 'sbatch -t 1:00:00'");
  }
  const JobCommand command =
      or_throw(read_simulation_job(simulation.submitted, result, simulation), "the job to be updated");
  std::vector<Request> components;
  for (const Request& typed : command.components) {
    components.push_back(waiting_job(result, typed, command.user_options.at(components.size())));
  }
  const Request& old = components.front();
  const auto update = read_update_command(simulation.command, old, context_of(simulation, *result.policy));
  if (!update) {
    result.invalid = update.error().text();
    return;
  }
  WholeJob whole;
  const UpdateOutcome outcome = admit_update(*result.policy, *result.cluster,
                                             {.job = old,
                                              .change = update->change,
                                              .owner = result.owner,
                                              .now = simulation.at,
                                              .by_operator = caller.is_operator,
                                              .trace = simulation.trace,
                                              .may_fail_anywhere = update->may_fail_anywhere,
                                              .max_cost = command.user_options.back().max_cost,
                                              .other_components = std::span(components).subspan(1)},
                                             whole);
  result.components.push_back({update->change, old, outcome.decision});
}

/// Where Slurm's own checks, which come after the policy's, will stand in the job's way.
void note_obstacles(SimulationResult& result, const ComponentResult& component, const ClusterFile& facts) {
  Request job = component.decision.job;
  if (component.written_time) {
    job.time_limit = component.written_time;
  }
  const Names partitions = effective_partitions(job, facts.cluster);
  if (partitions.empty()) {
    result.notes.emplace_back("The job names no partition and the cluster has no default, so Slurm will refuse it.");
  }
  bool has_open = false;
  bool is_barred = false;
  for (const std::string& name : partitions) {
    const Partition* partition = facts.cluster.find_partition(name);
    const std::vector<SlurmObstacle> obstacles =
        partition != nullptr
            ? slurm_obstacles_in(*partition, job, facts, result.owner)
            : std::vector<SlurmObstacle>{
                  {.partition = name,
                   .by = "cluster",
                   .text = fmt::format("The cluster has no partition `{}`, so Slurm will refuse it.", printable(name)),
                   .bars_all_partitions = true}};
    has_open = has_open || obstacles.empty();
    for (const SlurmObstacle& obstacle : obstacles) {
      is_barred = is_barred || obstacle.bars_all_partitions;
      result.notes.push_back(obstacle.text);
      result.obstacles.push_back(obstacle);
    }
  }
  result.notes = distinct(std::move(result.notes));
  result.cannot_run = result.cannot_run || is_barred || !has_open;
}

std::string calling_user() {
  const passwd* entry = ::getpwuid(::getuid());
  return entry != nullptr ? entry->pw_name : std::to_string(::getuid());
}

std::string short_host_name() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string_view full = host.data();
  return std::string(full.substr(0, full.find('.')));
}

/// On the controller's host, a user's names stand only for what they have sent.
Result<std::string> read_typed_file(const std::string& name) {
  if (answering() == nullptr) {
    return or_throw(read_file(name));
  }
  const auto& files = answering()->enclosures.files;
  if (!files.contains(name)) {
    throw Failure(fmt::format("`{}` did not come with the question", printable(name)));
  }
  return files.at(name);
}

}  // namespace

Request ComponentResult::asked() const { return old ? merge_update(*old, request) : request; }

Names SimulationResult::rules_with(Finding::Kind kind) const {
  Names rules;
  for (const ComponentResult& component : components) {
    std::ranges::for_each(component.decision.rules_with(kind), [&](const std::string& rule) { add_once(rules, rule); });
  }
  return rules;
}

Names SimulationResult::messages() const {
  Names lines = invalid ? Names{*invalid} : Names{};
  for (std::size_t index = 0; index < components.size(); ++index) {
    const ComponentResult& component = components[index];
    Names said = user_messages(*policy, component.decision);
    said.insert(said.end(), component.quote_lines.begin(), component.quote_lines.end());
    for (const std::string& line : said) {
      lines.push_back(component.request.heterogeneous ? fmt::format("{}: {}", index, line) : line);
    }
  }
  return lines;
}

std::vector<FieldValue> SimulationResult::fields_of(const Request& job) const {
  Memo memo(*cluster);
  memo.policy = policy;
  // As for the rules, a component's totals have the components before it.
  Totals earlier;
  for (const ComponentResult& component : components) {
    if (&component.decision.job == &job) {
      memo.other_components = &earlier;
      break;
    }
    earlier.add(totals_of(component.decision.job, memo));
  }
  return describe_job(job, memo, owner, at);
}

std::vector<FieldValue> SimulationResult::changes_in(const ComponentResult& component) const {
  const Request asked = component.asked();
  const Request& job = component.decision.job;
  const std::vector<FieldValue> before = fields_of(asked);
  std::vector<FieldValue> changes = fields_of(job);
  std::erase_if(changes, [&](const FieldValue& field) {
    return std::ranges::find(before, field.name, &FieldValue::name)->stated == field.stated;
  });
  // One change shows in several fields. It is told once, by the name and in the form that a rule writes.
  const auto gpu_counts = [](const Request& request) {
    return std::pair(count_gpus(request.tres_per_job.value_or(TresList{})),
                     count_gpus(request.tres_per_node.value_or(TresList{})));
  };
  const bool same_gpus = gpu_counts(asked) == gpu_counts(job);
  Names changed;
  std::ranges::transform(changes, std::back_inserter(changed),
                         [](const FieldValue& it) { return std::string(it.name); });
  std::erase_if(changes, [&](const FieldValue& it) {
    return it.field->is_derived || contains(changed, it.field->reported_by) ||
           (same_gpus && it.field->quantity == Quantity::gpus);
  });
  for (FieldValue& change : changes) {
    const auto written = std::ranges::find(job_fields(), change.name, &Field::reported_by);
    if (change.field->write == nullptr && written != job_fields().end()) {
      change.name = written->name;
    }
  }
  return changes;
}

SimulationResult simulate(const Policy& policy, const ClusterFile& facts, const Simulation& simulation) {
  User owner = simulation.facts.added_to(user_named(facts, simulation.user));
  const bool has_funds = owner.funds || owner.live_funds;
  SimulationResult result{&policy, &facts.cluster, KnownOwner(std::move(owner)), simulation.at};
  if (program_of(simulation.command) == "scontrol") {
    simulate_update(result, simulation, user_named(facts, simulation.by.empty() ? simulation.user : simulation.by));
  } else if (!simulation.submitted.empty() || !simulation.by.empty()) {
    throw Failure("only `scontrol update` has an earlier job, or a caller other than the owner");
  } else {
    simulate_submission(result, simulation);
  }
  for (const ComponentResult& component : result.components) {
    note_obstacles(result, component, facts);
  }
  if (!facts.cluster.not_modelled.empty()) {
    result.notes.push_back(fmt::format("The forecast does not model {}, so the job may get more than it says.",
                                       printable(join(facts.cluster.not_modelled, ", "))));
  }
  if (policy.budgets() != nullptr && !has_funds) {
    result.notes.emplace_back("No budget was applied; state one, as in --fact budget.balance=100.");
  }
  if (!facts.users.empty() && result.owner.default_account().empty()) {
    result.notes.push_back(fmt::format("The user `{}` has no account on this cluster.", printable(simulation.user)));
  }
  return result;
}

std::vector<Option> with_simulation_options(std::vector<Option> others) {
  others.insert(
      others.end(),
      {kPolicyOption,
       kClusterOption,
       {"--user", "NAME", "The job's owner; by default you, or the first user of a cluster file that lacks you"},
       kAtOption,
       {"--fact", "NAME=NUMBER", "What only the controller knows, such as budget.balance=0 or user.running.gpus=4",
        false, true},
       {"--host", "NAME", "The submit host; by default this one"},
       {"--work-dir", "DIR", "Where the command is typed; by default here"},
       {"--job", "COMMAND", "For `scontrol update`, the command that submitted the job"},
       {"--by", "NAME", "For `scontrol update`, who runs it; by default the owner"}});
  return others;
}

Names users_of_simulation(const Arguments& arguments) {
  Names users = arguments.all("--by");
  add_once(users, arguments.get("--user").value_or(calling_user()));
  return users;
}

Simulation simulation_argument(const Arguments& arguments, const Policy& policy, const ClusterFile& facts) {
  std::string user = calling_user();
  if (arguments.has("--cluster") && std::ranges::find(facts.users, user, &User::name) == facts.users.end()) {
    user = facts.users.empty() ? "nobody" : facts.users.front().name;
  }
  StatedFacts stated;
  for (const std::string& fact : arguments.all("--fact")) {
    const std::size_t equals = std::min(fact.find('='), fact.size());
    or_throw(stated.set(fact.substr(0, equals), fact.substr(std::min(equals + 1, fact.size()))), "--fact");
  }
  return {
      .command = arguments.command_line,
      .submitted = or_throw(split_command_line(arguments.get("--job").value_or("")), "--job"),
      .user = arguments.get("--user").value_or(user),
      .by = arguments.get("--by").value_or(""),
      .at = time_argument(arguments, policy.zone),
      .host = arguments.get("--host").value_or(short_host_name()),
      .work_dir = arguments.has("--work-dir") ? *arguments.get("--work-dir") : std::filesystem::current_path().string(),
      .read_file = read_typed_file,
      .facts = stated};
}

void enclose_place(const Arguments& arguments, Enclosures& enclosures) {
  if (!arguments.has("--host")) {
    enclosures.options.push_back("--host=" + short_host_name());
  }
  if (!arguments.has("--work-dir")) {
    enclosures.options.push_back("--work-dir=" + std::filesystem::current_path().string());
  }
}

void enclose_simulation(const Arguments& arguments, Enclosures& enclosures) {
  enclose_place(arguments, enclosures);
  const CommandContext context{.now = current_instant(),
                               .read_file = [&](const std::string& name) -> Result<std::string> {
                                 return enclosures.files[name] = or_throw(read_file(name));
                               }};
  const Names job = or_throw(split_command_line(arguments.get("--job").value_or("")), "--job");
  for (const Names& words : {arguments.command_line, job}) {
    if (!words.empty() && contains({"sbatch", "srun", "salloc"}, program_of(words))) {
      std::ignore = read_job_command(words, Cluster(), context);  // only to learn which files it reads
    }
  }
}

}  // namespace tollgate::cli
