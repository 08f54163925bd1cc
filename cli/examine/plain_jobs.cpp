#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "cli/examine/examine.h"
#include "cli/simulate/simulation.h"
#include "forecast/forecast.h"
#include "model/defaults.h"

namespace tollgate::cli {
namespace {

constexpr std::size_t kMostUsersTried = 20;

struct Mistake {
  std::string rule;
  std::string cause;
  /// False where it depends on a setting that is not known here.
  bool is_sure = true;
  /// One whose jobs fail, where those of others do not.
  std::string user = {};

  auto operator<=>(const Mistake&) const = default;
};

bool fits_somewhere(const Request& job, const Cluster& cluster) {
  return std::ranges::any_of(effective_partitions(job, cluster), [&](const std::string& name) {
    const Partition* partition = cluster.find_partition(name);
    return partition != nullptr && forecast(job, cluster, *partition).fits;
  });
}

std::optional<Mistake> unknown_name_in(const JobChange& rewrite, const NamedCluster& cluster, const User& user) {
  const Field* field = rewrite.field;
  const auto kind = field != nullptr ? field->name_kind() : std::nullopt;
  // Whether a job's features leave it a node is for the forecast to say.
  if (!kind || !cluster.names.contains(*kind) || kind == NameKind::feature) {
    return std::nullopt;
  }
  for (const std::string& name : field->names_in(rewrite.value())) {
    const auto lacked_by = [&, noun = noun_of(*kind)](std::string_view whom) {
      return fmt::format("gives it the {} `{}`, which {} lacks", noun, name, whom);
    };
    if (!contains(cluster.names.at(*kind), name) && !contains(cluster.names.at(*kind), to_lower(name))) {
      return Mistake{rewrite.rule, lacked_by("the cluster")};
    }
    const auto allows = [&](const Association& it) {
      return kind == NameKind::account ? it.account == name : kind != NameKind::qos || contains(it.qos, name);
    };
    if (cluster.facts.cluster.enforces_associations && !user.associations.empty() &&
        std::ranges::none_of(user.associations, allows)) {
      return Mistake{rewrite.rule, lacked_by("its owner"), false};
    }
  }
  return std::nullopt;
}

std::optional<Mistake> mistake_in(const ComponentResult& result, const NamedCluster& cluster, const User& user) {
  const Decision& decision = result.decision;
  if (!decision.accepted) {
    const Names refusing = decision.rules_with(Finding::Kind::refusal);
    const auto error = std::ranges::find_if(decision.findings, [&](const Finding& it) {
      return it.kind == Finding::Kind::error && contains(refusing, it.rule);
    });
    return error == decision.findings.end()
               ? std::nullopt
               : std::optional(Mistake{error->rule, "cannot be applied: " + error->message});
  }
  std::set<const Field*> written_later;
  for (const JobChange& rewrite : std::views::reverse(decision.rewrites)) {
    if (written_later.contains(rewrite.field)) {
      continue;
    }
    if (auto mistake = unknown_name_in(rewrite, cluster, user)) {
      return mistake;
    }
    written_later.insert(rewrite.field);
  }
  const Cluster& facts = cluster.facts.cluster;
  if (decision.rewrites.empty() || fits_somewhere(decision.job, facts) || !fits_somewhere(result.request, facts)) {
    return std::nullopt;
  }
  Names changes;
  std::ranges::transform(decision.rewrites, std::back_inserter(changes), &JobChange::in_words);
  return Mistake{decision.rewrites.back().rule, "leaves it so that it fits no node: " + join(changes, ", ")};
}

struct Outcome {
  bool gets_through = false;
  /// None where all the jobs are refused on purpose.
  std::optional<Mistake> mistake = {};
};

Outcome outcome_for(const User& user, const Partition& partition, const Policy& policy, const NamedCluster& cluster,
                    Instant now) {
  const bool has_gpus =
      std::ranges::any_of(partition.node_groups, [](const NodeGroup& it) { return count_gpus(it.shape.gres) > 0; });
  Outcome outcome;
  for (const Names& options :
       {Names{}, Names{"--time=10"}, Names{"--gres=gpu:1"}, Names{"--gres=gpu:1", "--time=10"}}) {
    if (!has_gpus && contains(options, "--gres=gpu:1")) {
      continue;
    }
    Simulation simulation{.command = {"sbatch", "--partition=" + partition.name, "--wrap=true"},
                          .user = user.name,
                          .at = now,
                          .work_dir = "/home/" + user.name,
                          .trace = false};
    simulation.command.insert(simulation.command.end(), options.begin(), options.end());
    const SimulationResult result = simulate(policy, cluster.facts, simulation);
    const auto mistake = result.invalid ? std::nullopt : mistake_in(result.components.front(), cluster, user);
    if (result.accepted() && !mistake) {
      return {true};
    }
    if (!outcome.mistake) {
      outcome.mistake = mistake;
    }
  }
  return outcome;
}

std::optional<Mistake> mistake_in(const Partition& partition, const Policy& policy, const NamedCluster& cluster,
                                  Instant now) {
  const std::vector<User>& all = cluster.facts.users;
  std::vector<User> users(all.begin(), all.begin() + std::min(all.size(), kMostUsersTried));
  if (users.empty()) {
    users.push_back({.name = "nobody"});
  }
  std::optional<Mistake> first;
  bool any_gets_through = false;
  for (const User& user : users) {
    const Outcome outcome = outcome_for(user, partition, policy, cluster, now);
    any_gets_through = any_gets_through || outcome.gets_through;
    if (outcome.mistake && !first) {
      first = outcome.mistake;
      first->user = user.name;
    }
  }
  if (first && !any_gets_through) {
    first->user.clear();
  }
  return first;
}

}  // namespace

Diagnostics try_plain_jobs(const Policy& policy, const NamedCluster& cluster, Severity severity, Instant now) {
  std::map<Mistake, Names> partitions;
  for (const Partition& partition : cluster.facts.cluster.partitions) {
    if (const auto mistake = mistake_in(partition, policy, cluster, now)) {
      partitions[*mistake].push_back(partition.name);
    }
  }
  Diagnostics diagnostics;
  for (const auto& [mistake, names] : partitions) {
    const auto rule = std::ranges::find(policy.rules, mistake.rule, &Rule::id);
    const bool is_of_all = mistake.user.empty();
    diagnostics.push_back(
        {rule != policy.rules.end() ? rule->span : Span{policy.source},
         fmt::format("every plain job{} in {} would fail: `{}` {}", is_of_all ? "" : " of " + mistake.user,
                     join(names, ", "), mistake.rule, mistake.cause),
         fmt::format("`tollgate explain{} -- sbatch -p {} --wrap=true` shows one",
                     is_of_all ? "" : " --user " + mistake.user, names.front()),
         WarningId{WarningKind::failing_jobs, mistake.rule},
         is_of_all && mistake.is_sure && severity == Severity::error});
  }
  return policy.without_accepted(std::move(diagnostics));
}

}  // namespace tollgate::cli
