#include "cli/publish/limit_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/simulate/slurm_limits.h"
#include "model/defaults.h"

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
    {"array_size", "Array tasks", "--array=0-{2}", kManyInJob},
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

Allowed within_both(const Allowed& one, const Allowed& other) {
  return {std::max(one.least, other.least),
          one.most && other.most ? std::min(one.most, other.most) : std::max(one.most, other.most)};
}

/// The measure that one of Slurm's limits is on, if any. Those on time are found by trying jobs.
std::string field_limited_by(const SlurmLimit& limit, const std::optional<std::string>& gpu) {
  if (limit.counted == Counted::submitted_jobs) {
    return "array_size";
  }
  std::map<std::string, std::string> fields{{"cpu", "cpus"}, {"mem", "memory"}, {"node", "nodes"}};
  if (gpu) {
    fields[std::string(kGpuTres)] = fields[std::string(kTypedGpuTres) + to_lower(*gpu)] = "gpus";
  }
  if (limit.counted == Counted::minutes || !fields.contains(limit.tres)) {
    return {};
  }
  return fields.at(limit.tres) + (limit.counted == Counted::held_per_node ? "_per_node" : "");
}

Limits allowed_by_slurm(const Request& job, const Partition& partition, const std::optional<std::string>& gpu,
                        const Submitter& submitter) {
  const KnownOwner owner(submitter.user());
  const std::string qos = effective_qos(job, submitter.facts.cluster, owner, partition);
  Limits limits;
  for (const SlurmLimit& limit : slurm_limits_on(job, qos, partition, submitter.facts, owner).all) {
    const auto* const measure = std::ranges::find(kMeasures, field_limited_by(limit, gpu), &Measure::field);
    const bool is_minimum = limit.counted == Counted::least_held;
    if (measure != kMeasures.end() && (!is_minimum || limit.amount > 1)) {
      Allowed& allowed = limits[measure->field];
      allowed = within_both(allowed, is_minimum ? Allowed{.least = limit.amount} : Allowed{.most = limit.amount});
    }
  }
  return limits;
}

Allowed allowed_by_policy(const Measure& measure, const Policy& policy, const Submitter& submitter,
                          const PlainJob& plain, const Partition& partition, const std::string& gpu) {
  const auto amount_in = [&](const Request& job) { return amount_of(measure.field, job, partition, submitter); };
  // What a job has that asks for `count`; nothing if it is refused or capped.
  const auto granted = [&](std::int64_t count) -> std::optional<std::int64_t> {
    const SimulationResult result =
        submitter.submit(policy, with_options(plain.command, {option_for(measure, count, gpu)}));
    if (measure.field == "time" ? !runs_in(result, partition) : !is_accepted_in(result, partition)) {
      return std::nullopt;
    }
    const std::int64_t amount = amount_in(result.components.front().decision.job);
    return amount >= std::min(count, amount_in(result.components.front().request)) ? std::optional(amount)
                                                                                   : std::nullopt;
  };
  const Passes passes = [&](std::int64_t count) { return granted(count).has_value(); };
  const std::int64_t likely = std::clamp<std::int64_t>(amount_in(plain.job), 1, measure.boundless);
  const auto most = most_of(likely, measure.boundless, passes);
  const std::int64_t passing = passes(likely) ? likely : most.value_or(measure.boundless);
  const bool has_least = !passes(1) && passes(passing);
  return {has_least ? granted(edge_between(passing, 1, passes)) : std::nullopt, most ? granted(*most) : std::nullopt};
}

}  // namespace

std::span<const Measure> measures() { return kMeasures; }

std::string option_for(const Measure& measure, std::int64_t count, const std::string& gpu) {
  return fmt::format(fmt::runtime(measure.option), count, gpu.empty() ? "" : gpu + ":", count - 1);
}

std::int64_t edge_between(std::int64_t passing, std::int64_t failing, const Passes& passes) {
  while (std::abs(failing - passing) > 1) {
    const std::int64_t middle = passing + ((failing - passing) / 2);
    (passes(middle) ? passing : failing) = middle;
  }
  return passing;
}

// The search comes from above, so that a gap in what passes is no limit.
std::optional<std::int64_t> most_of(std::int64_t likely, std::int64_t boundless, const Passes& passes) {
  const std::int64_t known = passes(likely) ? likely : 0;
  std::int64_t power = boundless;
  while (power > known && !passes(power)) {
    power /= 2;
  }
  const std::int64_t passing = std::max(power, known);
  return passing > 0 && passing < boundless ? std::optional(edge_between(passing, 2 * power, passes)) : std::nullopt;
}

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
  Limits limits = allowed_by_slurm(plain.job, partition, gpu, *submitter_);
  for (const Measure& measure : measures()) {
    Allowed allowed = limits.contains(measure.field) ? limits.at(measure.field) : Allowed{};
    if (const auto policy = policies_.find(measure.field); policy != policies_.end() && (gpu || !measure.needs_gpu)) {
      allowed = within_both(
          allowed, allowed_by_policy(measure, policy->second, *submitter_, plain, partition, gpu.value_or("")));
    }
    if (allowed.least || allowed.most) {
      limits[measure.field] = allowed;
    }
  }
  return limits;
}

}  // namespace tollgate::cli::publish
