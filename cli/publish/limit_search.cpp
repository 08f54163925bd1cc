#include "cli/publish/limit_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

namespace tollgate::cli::publish {
namespace {

constexpr std::int64_t kManyOnNode = 1 << 14;
constexpr std::int64_t kManyInJob = 1 << 20;
constexpr std::int64_t kMuchMemory = 1 << 28;
constexpr std::int64_t kYearsOfMinutes = 1 << 22;

constexpr auto kMeasures = std::to_array<Measure>({
    {"time", "Time", "--time={0}", kYearsOfMinutes},
    {"nodes", "Nodes", "--nodes={0}", kManyInJob},
    {"tasks", "Tasks", "--ntasks={0}", kManyInJob},
    {"tasks_per_node", "Tasks per node", "--ntasks-per-node={0}", kManyOnNode},
    {"cpus", "CPUs", "--ntasks={0}", kManyInJob},
    {"cpus_per_node", "CPUs per node", "--cpus-per-task={0}", kManyOnNode},
    {"cpus_per_task", "CPUs per task", "--cpus-per-task={0}", kManyOnNode},
    {"gpus", "GPUs", "--gpus={1}{0}", kManyOnNode, true},
    {"gpus_per_node", "GPUs per node", "--gres=gpu:{1}{0}", kManyOnNode, true},
    {"cpus_per_gpu", "CPUs per GPU", "--cpus-per-gpu={0}", kManyOnNode, true},
    {"memory", "Memory", "--mem={0}M", kMuchMemory},
    {"memory_per_node", "Memory per node", "--mem={0}M", kMuchMemory},
    {"memory_per_cpu", "Memory per CPU", "--mem-per-cpu={0}M", kMuchMemory},
    {"memory_per_gpu", "Memory per GPU", "--mem-per-gpu={0}M", kMuchMemory, true},
    {"array_size", "Array tasks", "--array=1-{0}", kManyInJob},
});

/// The search submits no heterogeneous job, so a total stands for its quantity.
std::string_view measure_name(const Field& field) { return field.sums ? field_of(*field.sums).name : field.name; }

/// The names of the job's measures that an expression depends on, other than by whether they are 0.
Names measures_read_by(const std::optional<Expression>& expression) {
  Names names;
  if (!expression) {
    return names;
  }
  for (const VariableUse& use : expression->variables()) {
    const Variable variable = variable_at(use.slot);
    if (variable.scope != Scope::fact && variable.field->type.is_measure() && !use.only_against_zero) {
      add_once(names, measure_name(*variable.field));
    }
  }
  return names;
}

/// The same for all that decides whether a rule applies.
Names measures_deciding(const Rule& rule) {
  Names names;
  for (const auto& conditions : {conditions_of(rule), conditions_before(rule)}) {
    for (const Condition* condition : conditions) {
      std::ranges::for_each(measures_read_by(condition->when), [&](const std::string& it) { add_once(names, it); });
    }
  }
  return names;
}

/// The policy with only the checks that give the field a figure of its own. Else a limit on CPUs a GPU would pass for
/// one on CPUs a node, and hide the real one. Nothing if there is no such check.
std::optional<Policy> checking_only(std::string_view field, Policy policy) {
  bool is_checked = false;
  for (Rule& rule : policy.rules) {
    std::erase_if(rule.limits, [&](const Limit& limit) {
      return measure_name(*limit.field) != field || !measures_read_by(limit.min).empty() ||
             !measures_read_by(limit.max).empty();
    });
    if (rule.refuse && measures_deciding(rule) != Names{std::string(field)}) {
      rule.refuse.reset();
    }
    // A job that only some placements would take over the limit can be given the option that settles it.
    rule.unsure = Unsure::accept;
    is_checked = is_checked || (rule.mode == Mode::enforce && rule.can_refuse());
  }
  return is_checked ? std::optional(std::move(policy)) : std::nullopt;
}

using Passes = std::function<bool(std::int64_t)>;

/// The last count that passes, on the way from one that does to one that does not.
std::int64_t edge_between(std::int64_t passing, std::int64_t failing, const Passes& passes) {
  while (std::abs(failing - passing) > 1) {
    const std::int64_t middle = passing + ((failing - passing) / 2);
    (passes(middle) ? passing : failing) = middle;
  }
  return passing;
}

/// `likely` is a count that may pass. The search comes from above, so that a gap in what passes is no limit.
Allowed search_counts(std::int64_t likely, std::int64_t boundless, const Passes& passes) {
  const std::int64_t known = passes(likely) ? likely : 0;
  std::int64_t power = boundless;
  while (power > known && !passes(power)) {
    power /= 2;
  }
  const std::int64_t passing = std::max(power, known);
  Allowed allowed;
  if (passing > 0 && passing < boundless) {
    allowed.most = edge_between(passing, 2 * power, passes);
  }
  if (passing > 0 && !passes(1)) {
    allowed.least = edge_between(known > 0 ? known : passing, 1, passes);
  }
  return allowed;
}

/// What slurm.conf allows of a size. Its limits on time are in the simulation's `cannot_run`.
Allowed allowed_by_slurm(std::string_view field, const Partition& partition, const Cluster& cluster) {
  if (field == "nodes") {
    return {partition.min_nodes > 1 ? std::optional(partition.min_nodes) : std::nullopt, partition.max_nodes};
  }
  if (field == "cpus_per_node") {
    return {.most = partition.max_cpus_per_node};
  }
  if (field == "memory_per_node") {
    const bool has_own = partition.defaults.max_mem_per_node || partition.defaults.max_mem_per_cpu;
    return {.most = (has_own ? partition.defaults : cluster.defaults).max_mem_per_node};
  }
  return {};
}

Allowed within_both(const Allowed& one, const Allowed& other) {
  return {std::max(one.least, other.least),
          one.most && other.most ? std::min(one.most, other.most) : std::max(one.most, other.most)};
}

Allowed allowed_by_policy(const Measure& measure, const Policy& policy, const Submitter& submitter,
                          const PlainJob& plain, const Partition& partition, const std::string& gpu) {
  const bool is_time = measure.field == "time";
  const auto amount_in = [&](const Request& job) {
    return (range_of(measure.field, job, partition, submitter).least / (is_time ? 60 : 1)).to_integer();
  };
  // What a job has that asks for `count`; nothing if it is refused or capped.
  const auto granted = [&](std::int64_t count) -> std::optional<std::int64_t> {
    const std::string option = fmt::format(fmt::runtime(measure.option), count, gpu.empty() ? "" : gpu + ":");
    const SimulationResult result = submitter.submit(policy, with_options(plain.command, {option}));
    if (!is_accepted_in(result, partition) || (is_time && result.cannot_run)) {
      return std::nullopt;
    }
    const std::int64_t amount = amount_in(result.components.front().decision.job);
    return amount >= std::min(count, amount_in(result.components.front().request)) ? std::optional(amount)
                                                                                   : std::nullopt;
  };
  const auto [least, most] =
      search_counts(std::clamp<std::int64_t>(amount_in(plain.job), 1, measure.boundless), measure.boundless,
                    [&](std::int64_t count) { return granted(count).has_value(); });
  return {least ? granted(*least) : std::nullopt, most ? granted(*most) : std::nullopt};
}

}  // namespace

std::span<const Measure> measures() { return kMeasures; }

LimitSearch::LimitSearch(const Policy& policy, const Submitter& submitter) : submitter_(&submitter) {
  // A longer job is no larger, so every check can stay.
  policies_.emplace("time", policy);
  for (const Measure& measure : measures().subspan(1)) {
    if (auto narrowed = checking_only(measure.field, policy)) {
      policies_.emplace(measure.field, std::move(*narrowed));
    }
  }
}

Limits LimitSearch::limits_of(const PlainJob& plain, const Partition& partition,
                              const std::optional<std::string>& gpu) const {
  Limits limits;
  for (const Measure& measure : measures()) {
    Allowed allowed = allowed_by_slurm(measure.field, partition, submitter_->facts.cluster);
    if (const auto policy = policies_.find(measure.field); policy != policies_.end() && (gpu || !measure.needs_gpu)) {
      allowed = within_both(
          allowed, allowed_by_policy(measure, policy->second, *submitter_, plain, partition, gpu.value_or("")));
    }
    if (allowed.least || allowed.most) {
      limits.emplace(measure.field, allowed);
    }
  }
  return limits;
}

}  // namespace tollgate::cli::publish
