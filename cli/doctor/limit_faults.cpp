#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "admission/rules/branching.h"
#include "cli/doctor/faults.h"
#include "model/hostlist.h"

namespace tollgate::cli {
namespace {

/// A maximum that holds for every job in a partition.
struct PartitionLimit {
  const Rule* rule;
  Fraction value;
};

bool is_fixed_by_partition(Variable variable) {
  return (variable.scope == Scope::fact || variable.scope == Scope::job) &&
         (variable.field->origin == Field::Origin::partition || variable.field->origin == Field::Origin::cluster);
}

bool is_fixed_by_partition(const Expression& expression) {
  return std::ranges::all_of(expression.variables(),
                             [](const VariableUse& use) { return is_fixed_by_partition(variable_at(use.slot)); });
}

bool is_fixed_by_partition(const Condition& condition) {
  return (!condition.when || is_fixed_by_partition(*condition.when)) &&
         std::ranges::all_of(condition.matches, [](const FieldMatch& match) {
           return is_fixed_by_partition(plain_variable(*match.field));
         });
}

bool is_fixed_by_partition(const Rule& rule) {
  const auto is_fixed = [](const Condition* condition) { return is_fixed_by_partition(*condition); };
  return std::ranges::all_of(conditions_of(rule), is_fixed) && std::ranges::all_of(conditions_before(rule), is_fixed);
}

/// The lowest enforced limit on `field` that the partition alone decides.
std::optional<PartitionLimit> partition_limit_of(const DoctorInput& input, const Partition& partition,
                                                 std::string_view field) {
  const KnownOwner nobody(User{});
  const Request request;
  Memo memo(input.live->facts.cluster);
  const JobContext context{memo, nobody, request, input.now};
  const JobView view(context, request, partition.name);
  Branching branching(false, false);
  std::optional<PartitionLimit> lowest;
  for (const Rule& rule : input.policy->rules) {
    const auto limit = std::ranges::find(rule.limits, field, [](const Limit& each) { return each.field->name; });
    if (limit == rule.limits.end() || !limit->max || rule.mode != Mode::enforce || !rule.on_submit ||
        !is_fixed_by_partition(rule) || !is_fixed_by_partition(*limit->max)) {
      continue;
    }
    try {
      const Value value = branching.applies(rule, view, TraceStep::Phase::check) ? limit->max->evaluate(view) : Value();
      if (value.is_number() && (!lowest || value.number() < lowest->value)) {
        lowest = {&rule, value.number()};
      }
    } catch (const std::runtime_error&) {
      continue;  // such a rule gives no number to compare; the controller logs its error with each job
    }
  }
  return lowest;
}

void check_max_time(const DoctorInput& input, const Partition& partition, DoctorReport& report) {
  const auto cap = partition_limit_of(input, partition, "time");
  if (!cap || partition.max_time == kUnlimitedTime) {
    return;
  }
  const std::chrono::minutes allowed(std::min((cap->value / 60).to_integer(), kUnlimitedTime.count()));
  // An exception needs room above the limit.
  if (allowed == partition.max_time || (allowed < partition.max_time && !cap->rule->exemptions.empty())) {
    return;
  }
  const bool slurm_is_lower = partition.max_time < allowed;
  const auto line = input.conf.weights.find(partition.name);
  report.faults.push_back(
      {"max-time",
       fmt::format("partition {} has a MaxTime of {} and rule `{}` allows {}, so {}", partition.name,
                   format_duration(partition.max_time), cap->rule->id, format_duration(allowed),
                   slurm_is_lower ? "a job between the two passes the policy and never starts"
                                  : "sinfo promises more than a job can have"),
       fmt::format("give the partition a limit of {} in the policy, or change its line at {} to have",
                   format_duration(partition.max_time),
                   line == input.conf.weights.end() ? input.conf.path.string() : line->second.place),
       fmt::format("PartitionName={} MaxTime={}", partition.name, format_slurm_duration(allowed))});
}

/// The CoreSpecCount that leaves a node just `limit` CPUs, where the limit looks meant to keep a few for the system.
std::optional<std::int64_t> cores_to_set_aside(const NodeShape& shape, const Fraction& limit) {
  const std::int64_t cores = shape.sockets * shape.cores_per_socket;
  const Fraction aside = cores - limit * cores / shape.cpus;
  // Holding a job to much less than a node is about sharing it, which CoreSpecCount would defeat.
  if (!aside.is_whole() || aside <= shape.core_spec_count || aside * 4 > cores) {
    return std::nullopt;
  }
  return aside.to_integer();
}

void check_core_spec(const DoctorInput& input, DoctorReport& report) {
  struct Advice {
    std::int64_t cores = 0;
    std::string rule;
    auto operator<=>(const Advice&) const = default;
  };
  // The setting is the node's, so every partition that has the node must be content with it.
  std::map<std::string, Advice> by_node;
  for (const Partition& partition : input.live->facts.cluster.partitions) {
    const auto cap = partition_limit_of(input, partition, "cpus_per_node");
    const bool binds_all = cap && cap->rule->exemptions.empty() &&
                           (!partition.max_cpus_per_node || cap->value < *partition.max_cpus_per_node);
    for (const NodeGroup& group : partition.node_groups) {
      const auto cores = binds_all ? cores_to_set_aside(group.shape, cap->value) : std::nullopt;
      const Advice advice = cores ? Advice{*cores, cap->rule->id} : Advice{};
      for (const std::string& node : group.names) {
        Advice& least = by_node.try_emplace(node, advice).first->second;
        least = std::min(least, advice);
      }
    }
  }
  std::map<Advice, Names> nodes;
  for (const auto& [node, advice] : by_node) {
    if (advice.cores > 0) {
      nodes[advice].push_back(node);
    }
  }
  for (const auto& [advice, names] : nodes) {
    report.faults.push_back(
        {"core-spec",
         fmt::format("rule `{}` keeps {} cores of a node from each job, but two jobs together can take them, and a job "
                     "that might is refused",
                     advice.rule, advice.cores),
         fmt::format(
             "to have Slurm keep them free, add this to the nodes' lines in {}, then restart slurmctld and slurmd",
             input.conf.path.string()),
         fmt::format("NodeName={} CoreSpecCount={}", compress_hostlist(names), advice.cores)});
  }
}

}  // namespace

void find_limit_faults(const DoctorInput& input, DoctorReport& report) {
  for (const Partition& partition : input.live->facts.cluster.partitions) {
    check_max_time(input, partition, report);
  }
  check_core_spec(input, report);
  if (const Names& partitions = input.live->never_stopping; !partitions.empty()) {
    report.faults.push_back(
        {"over-time",
         fmt::format("OverTimeLimit is unlimited in {}, so a job can run past its time limit, its quote and its budget",
                     join(partitions, ", ")),
         fmt::format("in {} and on any partition's line there, give it a number of minutes, such as",
                     input.conf.path.string()),
         "OverTimeLimit=10"});
  }
}

}  // namespace tollgate::cli
