#include "cli/publish/survey.h"

#include <algorithm>
#include <iterator>

#include "forecast/forecaster.h"
#include "model/defaults.h"

namespace tollgate::cli::publish {
namespace {

std::map<std::string_view, Range> defaults_of(const PlainJob& plain, const Limits& limits, const Partition& partition,
                                              const Submitter& submitter) {
  const auto was_given = [&](std::string_view start) {
    return std::ranges::any_of(plain.required, [&](const std::string& name) { return name.starts_with(start); });
  };
  std::map<std::string_view, Range> defaults;
  if (!was_given("--time")) {
    // Slurm fits the time to a limit on TRES minutes.
    const auto most = limits.contains("time") ? limits.at("time").most : std::nullopt;
    const Fraction minutes =
        std::min(amount_of("time", plain.job, partition, submitter), most.value_or(kUnlimitedTime.count()));
    defaults["time"] = {minutes, minutes};
  }
  if (std::ranges::any_of(Names{"--ntasks", "--cpus", "--gres", "--gpus", "--exclusive"}, was_given)) {
    return defaults;  // it is no longer a job of one task
  }
  defaults["cpus_per_node"] = range_of("cpus_per_node", plain.job, partition, submitter);
  if (!was_given("--mem")) {
    defaults["memory_per_node"] = range_of("memory_per_node", plain.job, partition, submitter);
  }
  return defaults;
}

/// The plain job for an hour, or as near to that as it may run.
std::optional<Example> example_of(const PlainJob& plain, const Limits& limits, const Policy& policy,
                                  const Submitter& submitter) {
  const Allowed allowed = limits.contains("time") ? limits.at("time") : Allowed{};
  const std::chrono::minutes time(
      std::min(std::max<std::int64_t>(allowed.least.value_or(0), 60), allowed.most.value_or(kUnlimitedTime.count())));
  Names command = with_options(plain.command, {"--time=" + format_slurm_duration(time)});
  const SimulationResult result = submitter.submit(policy, with_options(command, {"--quote"}));
  if (!result.accepted() || result.cannot_run) {
    return std::nullopt;
  }
  const auto& quote = result.components.front().quote;
  if (!quote || !*quote) {
    return std::nullopt;
  }
  if (contains(plain.required, "--account")) {
    command = with_options(command, {"--account=ACCOUNT"});
  }
  return Example{std::move(command), time, (*quote)->most};
}

std::string default_gpu_in(const Partition& partition, const Policy& policy, const Submitter& submitter) {
  if (spelt_gpu_types(partition).size() < 2) {
    return {};
  }
  const auto plain = find_plain_job(policy, submitter, partition, {"--partition=" + partition.name, one_gpu("")});
  if (!plain) {
    return {};
  }
  Forecaster forecaster(submitter.facts.cluster);
  const Names& types = forecaster.of(plain->job).in(partition).gpu_types;
  return types.size() == 1 ? types.front() : "";
}

std::string refusal_in(const Partition& partition, const Policy& policy, const Submitter& submitter) {
  const SimulationResult result = submitter.submit(policy, {"sbatch", "--partition=" + partition.name});
  Names said;
  for (const ComponentResult& component : result.components) {
    for (const Finding& finding : component.decision.findings) {
      if (finding.kind == Finding::Kind::refusal) {
        said.push_back("[" + finding.rule + "] " + finding.message);
      }
    }
  }
  if (said.empty()) {
    const std::string by_slurm = result.obstacles.empty() ? "" : result.obstacles.front().text;
    said = {result.invalid.value_or(by_slurm.empty() ? "The policy sends the job elsewhere." : by_slurm)};
  }
  return join(said, " ");
}

PartitionSurvey survey_partition(const Partition& partition, const Policy& policy, const Submitter& submitter,
                                 const LimitSearch& search) {
  PartitionSurvey found{&partition};
  std::vector<std::optional<std::string>> gpus(1);
  std::ranges::copy(spelt_gpu_types(partition), std::back_inserter(gpus));
  for (const auto& gpu : gpus) {
    Names options{"--partition=" + partition.name};
    if (gpu) {
      options.push_back(one_gpu(*gpu));
    }
    if (const auto plain = find_plain_job(policy, submitter, partition, options)) {
      const Limits limits = search.limits_of(*plain, partition, gpu);
      found.kinds.push_back({gpu, *plain, plain->required, defaults_of(*plain, limits, partition, submitter), limits,
                             example_of(*plain, limits, policy, submitter)});
    }
  }
  if (found.kinds.empty()) {
    found.refusal = refusal_in(partition, policy, submitter);
    return found;
  }
  if (found.kinds.front().gpu) {  // no job without one was taken
    std::ranges::for_each(found.kinds, [](JobKind& kind) { add_once(kind.required, "--gres"); });
  }
  found.default_gpu = default_gpu_in(partition, policy, submitter);
  return found;
}

/// Where a job goes that names no partition. The policy may overrule Slurm's default, or insist on a name.
Names default_partitions(const Policy& policy, const Submitter& submitter) {
  const Cluster& cluster = submitter.facts.cluster;
  const SimulationResult result = submitter.submit(policy, {"sbatch"});
  if (result.invalid) {
    return {};
  }
  const Names partitions = effective_partitions(result.components.front().decision.job, cluster);
  const auto takes_it = [&](const std::string& name) {
    const Partition* partition = cluster.find_partition(name);
    return partition != nullptr && (find_plain_job(policy, submitter, *partition, {}) ||
                                    find_plain_job(policy, submitter, *partition, {one_gpu("")}));
  };
  Names taking;
  std::ranges::copy_if(partitions, std::back_inserter(taking), takes_it);
  return taking;
}

bool is_in_force(const Rule& rule, const Cluster& cluster) {
  const Names clusters = clusters_of(rule);
  const auto is_here = [&](const Value& name) { return cluster.find_partition(name.text()) != nullptr; };
  const auto can_match = [&](const FieldMatch& match) {
    return match.field->content != Field::Content::partition || std::ranges::any_of(match.values, is_here);
  };
  return rule.mode != Mode::audit && (clusters.empty() || contains(clusters, to_lower(cluster.name))) &&
         std::ranges::all_of(conditions_of(rule),
                             [&](const Condition* it) { return std::ranges::all_of(it->matches, can_match); });
}

}  // namespace

Names spelt_gpu_types(const Partition& partition) {
  Names types;
  for (const NodeGroup& group : partition.node_groups) {
    for (const TresItem& item : group.shape.gres) {
      if (item.is_gpu()) {
        add_once(types, item.type);
      }
    }
  }
  return types;
}

bool is_described(const Rule& rule) {
  return !rule.description.empty() ||
         std::ranges::any_of(groups_of(rule), [](const Group* group) { return !group->description.empty(); });
}

Survey survey(const Policy& policy, const Submitter& submitter) {
  const LimitSearch search(policy, submitter);
  const Names defaults = default_partitions(policy, submitter);
  Survey found{&policy, &submitter};
  for (const Partition& partition : submitter.facts.cluster.partitions) {
    const bool is_default = contains(defaults, partition.name);
    if (submitter.facts.restrictions.of_partition(partition.name).hidden && !is_default) {
      found.withheld.push_back({.partition = &partition, .refusal = "Slurm hides it."});
      continue;
    }
    PartitionSurvey one = survey_partition(partition, policy, submitter, search);
    one.is_default = is_default;
    if (const auto bar = one.kinds.empty() ? bar_to_all_jobs(partition, submitter) : std::nullopt) {
      found.withheld.push_back({.partition = &partition, .refusal = bar->text});
    } else {
      found.partitions.push_back(std::move(one));
    }
  }
  for (const Rule& rule : policy.rules) {
    if (is_in_force(rule, submitter.facts.cluster)) {
      found.rules.push_back(&rule);
    }
  }
  return found;
}

}  // namespace tollgate::cli::publish
