#include "forecast/partition_access.h"

#include <fmt/format.h>

#include <algorithm>

#include "forecast/forecast.h"
#include "model/defaults.h"

namespace tollgate {
namespace {

bool account_may_use(const std::string& account, const Partition& partition, const Cluster& cluster,
                     const Owner& owner) {
  const auto is_listed = [&](const Names& accounts) {
    return std::ranges::any_of(accounts, [&](const std::string& name) { return to_lower(name) == account; });
  };
  if (partition.allow_accounts.empty() ? is_listed(partition.deny_accounts) : !is_listed(partition.allow_accounts)) {
    return false;
  }
  // An account with no association anywhere is for Slurm to judge: it may not enforce them.
  const auto is_associated = [&](const Partition& with) {
    return association_of(owner, account, with.name).has_value();
  };
  return is_associated(partition) || std::ranges::none_of(cluster.partitions, is_associated);
}

}  // namespace

std::vector<Obstacle> obstacles_in(const Partition& partition, const Request& job, Forecaster& forecaster,
                                   const Owner& owner) {
  const Cluster& cluster = forecaster.cluster();
  std::vector<Obstacle> obstacles;
  if (const std::string account = effective_account(job, cluster, owner);
      !account_may_use(account, partition, cluster, owner)) {
    obstacles.push_back(
        {Obstacle::Kind::account, fmt::format("the account `{}` may not use the partition", printable(account))});
  }
  const std::string qos = effective_qos(job, cluster, owner, partition);
  const auto is_allowed = [&](const std::string& name) { return contains(partition.allow_qos, name); };
  if (!partition.allow_qos.empty() && std::ranges::none_of(entries_of(qos), is_allowed)) {
    obstacles.push_back({Obstacle::Kind::qos, fmt::format("the partition does not take the QOS `{}`", printable(qos))});
  }
  const auto lifts_max_time = [&](const std::string& name) {
    const auto found = cluster.qos_limits.find(name);
    return found != cluster.qos_limits.end() && found->second.lifts_max_time;
  };
  if (job.time_min.value_or(effective_time(job, cluster, owner, partition)) > partition.max_time &&
      std::ranges::none_of(entries_of(qos), lifts_max_time)) {
    obstacles.push_back({Obstacle::Kind::time,
                         fmt::format("the time is over the partition's {}", format_duration(partition.max_time))});
  }
  if (!forecaster.of(job).in(partition).fits) {
    obstacles.push_back({Obstacle::Kind::nodes, "its nodes cannot hold the job"});
  }
  return obstacles;
}

std::optional<std::string> why_slurm_would_not_run(const Request& job, Forecaster& forecaster, const Owner& owner) {
  const Cluster& cluster = forecaster.cluster();
  std::optional<std::string> obstacle = "there is no such partition";
  for (const std::string& name : effective_partitions(job, cluster)) {
    if (const Partition* partition = cluster.find_partition(name); partition != nullptr && obstacle) {
      const auto found = obstacles_in(*partition, job, forecaster, owner);
      obstacle = found.empty() ? std::nullopt : std::optional(found.front().text);
    }
  }
  return obstacle;
}

}  // namespace tollgate
