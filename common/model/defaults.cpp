#include "model/defaults.h"

#include <algorithm>
#include <array>

#include "core/work.h"

namespace tollgate {
namespace {

using std::chrono::minutes;

QosLimits limits_of(std::string_view qos, const Cluster& cluster) {
  const auto found = cluster.qos_limits.find(qos);
  return found == cluster.qos_limits.end() ? QosLimits() : found->second;
}

/// Slurm takes the first MaxWall and the first GrpWall that it finds, and of those the lower. It passes over a 0.
std::optional<minutes> wall_of(const QosLimits& of_job, const QosLimits& of_partition,
                               const WallLimits& of_association) {
  std::array in_order{of_partition.walls, of_job.walls, of_association};
  if (of_job.overrides_partition) {
    std::swap(in_order[0], in_order[1]);
  }
  std::optional<minutes> lowest;
  for (const auto kind : {&WallLimits::max_wall, &WallLimits::grp_wall}) {
    const auto found = std::ranges::find_if(in_order, [kind](const WallLimits& it) { return (it.*kind).has_value(); });
    if (found != in_order.end() && (*found).*kind > minutes(0)) {
      lowest = std::min(lowest.value_or(kUnlimitedTime), *((*found).*kind));
    }
  }
  return lowest;
}

minutes time_under(const QosLimits& qos, const WallLimits& of_association, const Request& request,
                   const Cluster& cluster, const Partition& partition) {
  const auto wall_in = [&](const Partition& it) { return wall_of(qos, limits_of(it.qos, cluster), of_association); };
  const std::optional<minutes> wall = wall_in(partition);
  if (!qos.lifts_max_time) {
    return std::min(wall.value_or(kUnlimitedTime), partition.max_time);
  }
  if (wall) {
    return *wall;
  }
  // The job has one limit for all its partitions, so the QOS of another may set it.
  std::optional<minutes> lowest;
  for (const std::string& name : effective_partitions(request, cluster)) {
    const Partition* other = cluster.find_partition(name);
    if (const auto there = other != nullptr ? wall_in(*other) : std::nullopt) {
      lowest = std::min(lowest.value_or(kUnlimitedTime), *there);
    }
  }
  return lowest.value_or(partition.max_time);
}

}  // namespace

Names effective_partitions(const Request& request, const Cluster& cluster) {
  Names names = distinct(entries_of(request.partition.value_or("")));
  if (!names.empty()) {
    return names;
  }
  for (const std::string& name : entries_of(request.reservation.value_or(""))) {
    const auto found = std::ranges::find(cluster.reservations, name, &Reservation::name);
    const bool has_own = found != cluster.reservations.end() && !found->partition.empty();
    if (has_own || !cluster.default_partition.empty()) {
      add_once(names, has_own ? found->partition : cluster.default_partition);
    }
  }
  return !names.empty() || cluster.default_partition.empty() ? names : Names{cluster.default_partition};
}

const Partition* first_partition(const Request& request, const Cluster& cluster) {
  const std::string_view listed = request.partition ? std::string_view(*request.partition) : "";
  if (const std::string_view first = listed.substr(0, listed.find(',')); !first.empty()) {
    return cluster.find_partition(first);
  }
  // Slurm looks a list of reservations up as one name, and finds none.
  const bool lists_reservations =
      listed.empty() && request.reservation && request.reservation->find(',') != std::string::npos;
  const Names names = lists_reservations ? Names{cluster.default_partition} : effective_partitions(request, cluster);
  return names.empty() ? nullptr : cluster.find_partition(names.front());
}

std::optional<std::string> redirected_partitions(const Request& request, const Cluster& cluster) {
  if (cluster.alternates.empty()) {
    return std::nullopt;
  }
  Names names;
  bool redirected = false;
  for (const std::string& name : effective_partitions(request, cluster)) {
    const auto alternate = cluster.alternates.find(name);
    redirected = redirected || alternate != cluster.alternates.end();
    names.push_back(alternate == cluster.alternates.end() ? name : alternate->second);
  }
  return redirected ? std::optional(join(distinct(std::move(names)), ",")) : std::nullopt;
}

minutes effective_time(const Request& request, const Cluster& cluster, const Owner& owner, const Partition& partition) {
  if (request.time_limit) {
    return std::max(*request.time_limit, kShortestLimit);
  }
  // A later partition's DefaultTime does not last, since backfill overwrites it with MaxTime.
  if (const Partition* first = first_partition(request, cluster);
      first != nullptr && first->default_time > minutes(0)) {
    return *first->default_time;
  }
  if (!cluster.enforces_limits) {
    return partition.max_time;
  }
  const Partition* first = first_partition(request, cluster);
  const auto association =
      association_of(owner, effective_account(request, cluster, owner), (first != nullptr ? *first : partition).name);
  const WallLimits walls = association ? association->walls : WallLimits();
  if (cluster.qos_limits.empty()) {
    return std::min(wall_of({}, {}, walls).value_or(kUnlimitedTime), partition.max_time);
  }
  minutes most = kShortestLimit;
  for (const std::string& qos : entries_of(effective_qos(request, cluster, owner, partition))) {
    most = std::max(most, time_under(limits_of(qos, cluster), walls, request, cluster, partition));
  }
  return most;
}

std::optional<minutes> common_time(const Request& request, const Cluster& cluster, const Owner& owner) {
  std::optional<minutes> common;
  for (const std::string& name : effective_partitions(request, cluster)) {
    const Partition* partition = cluster.find_partition(name);
    if (partition == nullptr) {
      return std::nullopt;
    }
    const minutes time = effective_time(request, cluster, owner, *partition);
    if (common && *common != time) {
      return std::nullopt;
    }
    common = time;
  }
  return common;
}

std::string effective_account(const Request& request, const Cluster& cluster, const Owner& owner) {
  if (!request.account || request.account->empty()) {
    return owner.default_account();
  }
  spend(Work::scanned_text, request.account->size());
  std::string named = to_lower(*request.account);
  if (cluster.enforces_associations) {
    return named;
  }
  const Partition* first = first_partition(request, cluster);
  const auto is_associated = [&](const std::string& account) {
    return association_of(owner, account, first != nullptr ? first->name : "").has_value();
  };
  return !is_associated(named) && is_associated(owner.default_account()) ? owner.default_account() : named;
}

std::string effective_qos(const Request& request, const Cluster& cluster, const Owner& owner,
                          const Partition& partition) {
  if (request.qos && !request.qos->empty()) {
    spend(Work::scanned_text, request.qos->size());
    return to_lower(*request.qos);
  }
  const auto association = association_of(owner, effective_account(request, cluster, owner), partition.name);
  return association && !association->default_qos.empty() ? association->default_qos : "normal";
}

}  // namespace tollgate
