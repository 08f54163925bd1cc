#include "model/update.h"

#include <algorithm>
#include <cstdint>

namespace tollgate {
namespace {

/// Calls `visit` with each field that an update can change, and its step. Slurm ignores the other fields of a change.
template <typename Visit>
void for_each_updatable(Visit visit) {
  for_each_member([&]<typename T>(T Request::* member, const MemberSpelling& spelling) {
    if constexpr (requires(T value) { value.has_value(); }) {
      if (spelling.step) {
        visit(member, *spelling.step);
      }
    }
  });
}

template <typename T>
constexpr bool kClearedByEmptiness = requires(T value) { value.empty(); };

/// `%5` of `1-60%5`; empty if there is none.
std::string throttle_part(const std::string& array) { return array.substr(std::min(array.find('%'), array.size())); }

bool changes_gres(const Request& change) {
  return std::ranges::any_of(tres_lists(change), [](const auto* list) { return list->has_value(); }) ||
         change.cpus_per_gpu || change.memory_per_gpu;
}

bool names_gres(const Request& job) {
  bool names = false;
  for_each_tres_item(job, [&](const TresItem& item) { names = names || item.kind == "gres"; });
  return names;
}

/// A fixed node count and a count for each node give the tasks. No job keeps fewer tasks than nodes.
void derive_tasks(Request& merged, const Request& change) {
  const std::int64_t nodes = merged.min_nodes.value_or(1);
  const bool resized = change.min_nodes || change.tasks_per_node || change.tasks_per_gpu;
  const Request::Count each = merged.tasks_per_node ? merged.tasks_per_node : merged.tasks_per_gpu;
  if (resized && !change.tasks && each && merged.max_nodes.value_or(nodes) == nodes) {
    merged.tasks = nodes * *each;
  }
  if (change.min_nodes && merged.tasks) {
    merged.tasks = std::max(*merged.tasks, nodes);
  }
}

std::int64_t fewest_gpus(const Request& job) {
  const auto total = [](const std::optional<TresList>& list, Request::Count holders) {
    constexpr std::int64_t kMoreThanAnyCluster = std::int64_t{1} << 24U;  // keeps the products within 64 bits
    const std::int64_t each = list ? std::min(count_gpus(*list), kMoreThanAnyCluster) : 0;
    return std::min(each * std::min(holders.value_or(1), kMoreThanAnyCluster), kMoreThanAnyCluster);
  };
  return std::max({total(job.tres_per_job, 1), total(job.tres_per_node, job.min_nodes),
                   total(job.tres_per_socket, job.min_nodes), total(job.tres_per_task, job.tasks)});
}

/// The floor on all the job's CPUs follows the counts that it was made from.
void derive_min_cpus(Request& merged, const Request& job, const Request& change) {
  const std::int64_t nodes = merged.min_nodes.value_or(1);
  const std::int64_t tasks = merged.tasks.value_or(nodes);
  const bool tasks_changed = merged.tasks != job.tasks;
  Request::Count floor = change.min_cpus;
  if (merged.cpus_per_gpu && (changes_gres(change) || tasks_changed)) {
    const std::int64_t each = std::min<std::int64_t>(*merged.cpus_per_gpu, UINT16_MAX);
    floor = std::max(floor.value_or(1), each * fewest_gpus(merged));
  }
  if (change.min_nodes) {
    const std::int64_t needed =
        std::max(tasks * merged.cpus_per_task.value_or(1), nodes * merged.min_cpus_per_node.value_or(1));
    if (needed > floor.value_or(job.min_cpus.value_or(0))) {
      floor = needed;
    }
  }
  if (floor) {
    merged.min_cpus = floor;
  } else if (change.min_cpus_per_node) {
    merged.min_cpus = nodes * *change.min_cpus_per_node;
  } else if (tasks_changed) {
    merged.min_cpus = tasks;
  }
}

/// Whether Slurm may reject the update on its way into `step`, having applied the steps before.
bool may_stop_at(UpdateStep step, const Request& job, const Request& change, const Request& merged,
                 std::chrono::minutes max_time) {
  const auto is_zero = [](const Request::Count& count) { return count == 0; };
  switch (step) {
    case UpdateStep::comment:  // where reservations, GRES and licences are looked up
      return change.reservation || changes_gres(change) || change.licenses || merged.tasks != job.tasks;
    case UpdateStep::partition:
      return change.partition || change.account || change.qos;
    case UpdateStep::cpus:
      return is_zero(change.min_cpus);
    case UpdateStep::cpus_per_task:
      return is_zero(change.cpus_per_task);
    case UpdateStep::nodes:
      return (change.min_nodes || change.max_nodes) && (job.arbitrary_layout || is_zero(change.min_nodes) ||
                                                        (merged.max_nodes && merged.max_nodes < merged.min_nodes));
    case UpdateStep::tasks:
      return is_zero(change.tasks);
    case UpdateStep::time:  // a longer limit may be over the partition's MaxTime
      return change.time_limit && (change.time_limit < merged.time_min ||
                                   (job.time_limit && change.time_limit > std::max(*job.time_limit, max_time)));
    case UpdateStep::time_min:
      return change.time_min && merged.time_limit && change.time_min > merged.time_limit;
    case UpdateStep::constraints:
      return change.constraints && !change.constraints->empty();
    case UpdateStep::preferences:
      return change.preferred_features && !change.preferred_features->empty();
    case UpdateStep::wckey:
      return change.wckey.has_value();
    case UpdateStep::mail:  // where the whole job is held against the partition's limits
      return true;
    // Only operators may change these.
    case UpdateStep::deadline:
      return change.deadline.has_value();
    case UpdateStep::sharing:
      return change.sharing || change.spec_cores || change.spec_threads;
    case UpdateStep::task_layout:
      return change.tasks_per_node || change.tasks_per_socket;
    default:
      return false;
  }
}

/// The counts that Slurm derives from the whole change are applied in their own steps, even if it stops later.
Request with_derived_counts(const Request& job, Request change, const Request& merged) {
  if (merged.tasks != job.tasks) {
    if (!change.tasks) {
      change.tasks = merged.tasks;
    }
  }
  if (merged.min_cpus != job.min_cpus) {
    if (!change.min_cpus) {
      change.min_cpus = merged.min_cpus;
    }
  }
  return change;
}

}  // namespace

Request merge_update(const Request& job, const Request& change) {
  Request merged = job;
  for_each_updatable([&]<typename T>(std::optional<T> Request::* field, UpdateStep) {
    if (change.*field) {
      merged.*field = change.*field;
      if constexpr (kClearedByEmptiness<T>) {
        if ((change.*field)->empty()) {
          (merged.*field).reset();
        }
      }
    }
  });
  for (const auto field : {&Request::max_nodes, &Request::cpus_per_gpu, &Request::memory_per_gpu, &Request::switches}) {
    if (change.*field == 0) {
      (merged.*field).reset();
    }
  }
  if (change.min_cpus_per_node == 0) {
    merged.min_cpus_per_node = job.min_cpus_per_node;
  }
  if (job.array && change.array) {
    merged.array = job.array->substr(0, job.array->find('%')) + throttle_part(*change.array);
  }
  merged.reboot = job.reboot || change.reboot;
  merged.contiguous = job.contiguous || change.contiguous;
  derive_tasks(merged, change);
  derive_min_cpus(merged, job, change);
  return merged;
}

Request amend_update(const Request& job, const Request& change, const Request& wanted, bool started) {
  const Request merged = merge_update(job, change);
  Request amended = change;
  for_each_updatable([&]<typename T>(std::optional<T> Request::* field, UpdateStep step) {
    const bool allowed = !started || change.*field || step == UpdateStep::comment || step == UpdateStep::mail;
    if (!allowed || wanted.*field == merged.*field) {
      return;
    }
    amended.*field = wanted.*field;
    if constexpr (kClearedByEmptiness<T>) {
      if (!(wanted.*field) && job.*field) {
        amended.*field = T{};
      }
    }
  });
  if (wanted.array && wanted.array != merged.array) {
    amended.array = throttle_part(*wanted.array);
  }
  return amended;
}

Request spell_out_update(const Request& job, const Request& change) {
  const Request merged = merge_update(job, change);
  Request spelt = change;
  // From 23.02 to 24.11 any update at all, even a release, would make it nodes times tasks for each node.
  const Request::Count each = merged.tasks_per_node ? merged.tasks_per_node : merged.tasks_per_gpu;
  const bool derivable =
      each && merged.tasks && merged.max_nodes.value_or(merged.min_nodes.value_or(1)) == merged.min_nodes.value_or(1);
  if (!change.tasks && derivable &&
      (merged.tasks != job.tasks || merged.tasks != merged.min_nodes.value_or(1) * *each)) {
    spelt.tasks = merged.tasks;
  }
  // 22.05 would leave the old floor.
  if (!change.min_cpus && merged.min_cpus < job.min_cpus && merged.min_cpus > 0) {
    spelt.min_cpus = merged.min_cpus;
  }
  return spelt;
}

bool hides_gres(const Request& job, const Request& change) {
  const Request merged = merge_update(job, change);
  return !names_gres(merged) && (names_gres(job) || (job.tasks_per_gpu && merged.tasks != job.tasks));
}

std::vector<Request> partial_updates(const Request& job, const Request& change, bool unforeseeable,
                                     std::chrono::minutes max_time) {
  const Request merged = merge_update(job, change);
  const Request whole = with_derived_counts(job, change, merged);
  std::vector<Request> parts;
  Request applied{.array = change.array};  // the throttle comes before every step
  bool grew = change.array.has_value();
  for (auto index = std::uint8_t{0}; index <= static_cast<std::uint8_t>(UpdateStep::mail); ++index) {
    const auto step = static_cast<UpdateStep>(index);
    if (grew && (unforeseeable || may_stop_at(step, job, change, merged, max_time))) {
      parts.push_back(applied);
      grew = false;
    }
    for_each_updatable([&](auto field, UpdateStep its_step) {
      if (its_step == step && whole.*field) {
        applied.*field = whole.*field;
        grew = true;
      }
    });
  }
  std::erase(parts, applied);
  return parts;
}

}  // namespace tollgate
