// Writers of time, nodes, CPUs and memory.
#include <fmt/format.h>

#include <algorithm>

#include "policy/fields/readers.h"
#include "policy/fields/writers.h"

namespace tollgate::writers {
namespace {

using std::chrono::minutes;

constexpr std::int64_t kLargestShortCount = 0x7fff;
constexpr std::int64_t kLargestMemory = std::int64_t{1} << 50;

minutes minutes_from(const Value& value) {
  // Slurm reads a limit of 0 as none, so a shorter time becomes one minute.
  const Fraction whole = (value.number() / 60).ceil();
  return minutes(std::clamp<Fraction>(whole, 1, kUnlimitedTime.count()).to_integer());
}

std::int64_t tasks_with_cpus_on_node(const Request& request) {
  return request.overcommit ? 1 : request.tasks_per_node.value_or(1);
}

void derive_min_cpus(Request& request) {
  const std::int64_t nodes = request.min_nodes.value_or(1);
  const std::int64_t tasks =
      request.overcommit ? nodes : request.tasks.value_or(nodes * tasks_with_cpus_on_node(request));
  request.min_cpus = count_from(Fraction(request.cpus_per_task.value_or(1)) * tasks);
}

/// As the clients do, since Slurm keeps no node that has no task.
void fit_nodes_to_tasks(Request& request) {
  for (Request::Count* nodes : {&request.min_nodes, &request.max_nodes}) {
    if (request.tasks > 0 && *nodes > request.tasks) {
      *nodes = request.tasks;
    }
  }
  derive_min_cpus(request);
}

/// Slurm takes one kind of memory request at a time.
void write_memory(Request& request, const Value& value, bool per_cpu) {
  if (const auto amount = count_from(value, kLargestMemory)) {
    request.memory = MemoryRequest{*amount, per_cpu};
    request.memory_per_gpu.reset();
  } else if (request.memory && request.memory->per_cpu == per_cpu) {
    request.memory.reset();
  }
}

}  // namespace

Request::Count count_from(const Value& value, std::int64_t largest) {
  if (value.is_null()) {
    return std::nullopt;
  }
  if (value.number() < 0 || value.number() > largest) {
    // The value may come from the job's own counts.
    throw RequestError(fmt::format("Slurm cannot hold the value {}", value.number().readable()));
  }
  return value.number().to_integer();
}

void time(Request& request, const Value& value, const JobView& /*view*/) {
  request.time_limit = value.is_null() ? std::nullopt : std::optional(minutes_from(value));
  if (request.time_limit && request.time_min) {
    request.time_min = std::min(*request.time_min, *request.time_limit);
  }
}

/// Slurm refuses a limit that is below --time-min or that cannot meet --deadline, so the default gives way to both.
void fill_time(Request& request, const Value& value, const JobView& view) {
  if (request.time_limit) {
    return;
  }
  minutes limit = minutes_from(value);
  if (request.deadline && !request.time_min) {
    const Instant start = std::max(view.context().now, request.begin.value_or(Instant()));
    limit = std::clamp(std::chrono::floor<minutes>(*request.deadline - start) - minutes(1), minutes(1), limit);
  }
  request.time_limit = std::max(limit, request.time_min.value_or(limit));
}

void nodes(Request& request, const Value& value, const JobView& /*view*/) {
  request.min_nodes = request.max_nodes = count_from(value);
  fit_nodes_to_tasks(request);
}

void tasks(Request& request, const Value& value, const JobView& /*view*/) {
  request.tasks = count_from(value);
  fit_nodes_to_tasks(request);
}

void cpus_per_task(Request& request, const Value& value, const JobView& /*view*/) {
  const Request::Count typed_floor = readers::own_min_cpus(request);
  request.cpus_per_task = count_from(value, kLargestShortCount);
  if (request.cpus_per_task) {
    request.cpus_per_gpu.reset();
  }
  if (request.tres_per_task) {
    std::erase_if(*request.tres_per_task, [](const TresItem& item) { return item.kind == "cpu"; });
  }
  request.min_cpus_per_node =
      std::min(request.cpus_per_task.value_or(1) * tasks_with_cpus_on_node(request), kLargestShortCount);
  request.min_cpus_per_node = std::max(request.min_cpus_per_node, typed_floor);
  derive_min_cpus(request);
}

void min_cpus_per_node(Request& request, const Value& value, const JobView& /*view*/) {
  if (!value.is_null() || readers::own_min_cpus(request)) {
    request.min_cpus_per_node =
        std::max(count_from(value, kLargestShortCount).value_or(1), request.cpus_per_task.value_or(1));
  }
}

void fill_cpus_per_task(Request& request, const Value& value, const JobView& view) {
  if (!request.cpus_per_task && !request.cpus_per_gpu) {
    const auto typed_floor = request.min_cpus_per_node;
    cpus_per_task(request, value, view);
    request.min_cpus_per_node = std::max(request.min_cpus_per_node, typed_floor);
  }
}

void cpus_per_gpu(Request& request, const Value& value, const JobView& view) {
  if (!readers::asks_for_gpus(request)) {
    return;
  }
  if (request.cpus_per_task && !value.is_null()) {
    cpus_per_task(request, {}, view);
  }
  request.cpus_per_gpu = count_from(value, kLargestShortCount);
}

void fill_cpus_per_gpu(Request& request, const Value& value, const JobView& view) {
  if (!request.cpus_per_task && !request.cpus_per_gpu) {
    cpus_per_gpu(request, value, view);
  }
}

void memory(Request& request, const Value& value, const JobView& view) {
  if (value.is_null()) {
    request.memory.reset();
    request.memory_per_gpu.reset();
  } else {
    write_memory(request, value.number() / std::max<Fraction>(view.forecast()[Quantity::nodes].least, 1), false);
  }
}

void memory_per_node(Request& request, const Value& value, const JobView& /*view*/) {
  write_memory(request, value, false);
}

void memory_per_cpu(Request& request, const Value& value, const JobView& /*view*/) {
  write_memory(request, value, true);
}

void memory_per_gpu(Request& request, const Value& value, const JobView& /*view*/) {
  if (readers::asks_for_gpus(request)) {
    request.memory_per_gpu = count_from(value, kLargestMemory);
    if (request.memory_per_gpu) {
      request.memory.reset();
    }
  }
}

void exclusive(Request& request, const Value& value, const JobView& /*view*/) {
  if (value.truth()) {
    request.sharing = Sharing::exclusive;
  } else if (request.sharing == Sharing::exclusive) {
    request.sharing.reset();
  }
}

}  // namespace tollgate::writers
