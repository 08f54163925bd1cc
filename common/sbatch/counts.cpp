#include <fmt/format.h>

#include <algorithm>

#include "model/hostlist.h"
#include "sbatch/steps.h"

namespace tollgate::client {
namespace {

/// A product as the 32 bits of a request hold it.
std::int64_t wrapped_product(std::int64_t left, std::int64_t right) {
  return static_cast<std::uint32_t>(static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right));
}

/// The three clients take much the same steps, in different orders.
class CountDeriver {
 public:
  CountDeriver(ParsedOptions parsed, const Client& client, Names& notes)
      : parsed_(std::move(parsed)), client_(client), notes_(&notes), distinct_hosts_(parsed_.hosts) {
    std::ranges::sort(distinct_hosts_);
    distinct_hosts_.erase(std::unique(distinct_hosts_.begin(), distinct_hosts_.end()), distinct_hosts_.end());
  }

  Request derive() {
    if (client_.program == ClientProgram::srun) {
      derive_as_srun();
    } else {
      derive_as_sbatch_or_salloc();
    }
    fill_in_request();
    return std::move(job());
  }

 private:
  Request& job() { return parsed_.request; }
  [[nodiscard]] NodeCount nodes() const { return parsed_.nodes.value_or(NodeCount{}); }
  [[nodiscard]] bool node_count_is_one_number() const { return nodes().max == 0 || nodes().max == nodes().min; }
  [[nodiscard]] std::int64_t host_count() const { return std::ssize(distinct_hosts_); }

  [[nodiscard]] bool tasks_follow_from_nodes() {
    return (parsed_.nodes || parsed_.extra_node_info) && node_count_is_one_number() && !job().tasks &&
           (!job().tasks_per_node || !client_.since(23, 2));
  }

  void keep_first_hosts(std::int64_t count) {
    if (host_count() > count) {
      distinct_hosts_ = *expand_hostlist(compress_hostlist(distinct_hosts_));
      distinct_hosts_.resize(static_cast<std::size_t>(count));
    }
  }

  void count_listed_hosts() {
    if (!distinct_hosts_.empty() && (!parsed_.nodes || !client_.since(23, 2))) {
      parsed_.nodes = {std::max(host_count(), nodes().min), nodes().max};
      hosts_are_counted_ = true;
    }
  }

  void count_arbitrary_layout() {
    if (job().arbitrary_layout && !parsed_.hosts.empty()) {
      const bool repeats_count = client_.program == ClientProgram::srun || client_.since(23, 2);
      job().tasks = job().tasks.value_or(repeats_count ? std::ssize(parsed_.hosts) : host_count());
      parsed_.nodes = parsed_.nodes.value_or(NodeCount{host_count(), host_count()});
    }
  }

  /// A task for each socket, core and thread asked for.
  void count_tasks_by_hardware() {
    job().tasks = implied_tasks_;
    for (const auto& count : {job().sockets_per_node, job().cores_per_socket, job().threads_per_core}) {
      job().tasks = wrapped_product(*job().tasks, count.value_or(1));
    }
  }

  void fit_nodes_to_tasks() {
    const std::int64_t tasks = *job().tasks;
    parsed_.nodes->max = std::min(nodes().max, tasks);
    if (tasks < nodes().min) {
      notes_->push_back(fmt::format("The client lowers the node count to {}, as it has no more tasks.", tasks));
      parsed_.nodes = {tasks, tasks};
      if (hosts_are_counted_ && (client_.program == ClientProgram::srun || !client_.since(23, 2))) {
        keep_first_hosts(tasks);
      }
    }
  }

  void derive_as_sbatch_or_salloc() {
    count_listed_hosts();
    if (!client_.since(23, 2) && job().tasks_per_node && !job().tasks &&
        (client_.program == ClientProgram::salloc || node_count_is_one_number())) {
      job().tasks = wrapped_product(nodes().min, *job().tasks_per_node);
      if (job().tasks == 0 && client_.program == ClientProgram::salloc) {
        throw bad_input("--nodes=0 with --ntasks-per-node leaves the job no task");
      }
    }
    if (nodes().max != 0 && nodes().min > nodes().max) {
      throw bad_input("--nodelist names more nodes than --nodes allows");
    }
    if (job().plane_size && (nodes().min - 1) * *job().plane_size >= job().tasks.value_or(1)) {
      throw bad_input("there are too few tasks for this plane size and node count");
    }
    if (tasks_follow_from_nodes()) {
      implied_tasks_ = std::max<std::int64_t>(nodes().min, client_.program == ClientProgram::sbatch ? 1 : 0);
      if (job().sockets_per_node || job().cores_per_socket || job().threads_per_core) {
        count_tasks_by_hardware();
      }
    } else if (parsed_.nodes && job().tasks) {
      fit_nodes_to_tasks();
    }
    count_arbitrary_layout();
  }

  [[nodiscard]] bool srun_drops_tasks_per_node() {
    if (!job().tasks_per_node || client_.since(24, 11)) {
      return false;
    }
    if (client_.since(24, 5)) {
      return nodes().max != 0 && *job().tasks > nodes().max * *job().tasks_per_node;
    }
    return nodes().min != 0 && job().tasks_per_node != *job().tasks / nodes().min;
  }

  void derive_as_srun() {
    count_arbitrary_layout();
    if (!client_.since(23, 2) && nodes().max != 0 && !job().arbitrary_layout) {
      keep_first_hosts(nodes().max);
    }
    count_listed_hosts();
    if (tasks_follow_from_nodes()) {
      implied_tasks_ = nodes().min;
      if (job().sockets_per_node && job().cores_per_socket && job().threads_per_core) {
        count_tasks_by_hardware();
      }
    } else if (parsed_.nodes && job().tasks) {
      fit_nodes_to_tasks();
      if (srun_drops_tasks_per_node()) {
        notes_->emplace_back("srun ignores --ntasks-per-node, which does not match the tasks and nodes.");
        job().tasks_per_node.reset();
      }
    }
    if (job().tasks_per_node && !job().tasks) {
      job().tasks = wrapped_product(nodes().min, *job().tasks_per_node);
    }
  }

  std::int64_t estimated_cpus() {
    std::int64_t tasks = job().tasks.value_or(implied_tasks_);
    if (!job().tasks && job().tasks_per_node && node_count_is_one_number()) {
      tasks = wrapped_product(nodes().min, *job().tasks_per_node);
    }
    if (job().overcommit) {
      return std::max<std::int64_t>(nodes().min, 1);
    }
    if (job().cpus_per_task) {
      return wrapped_product(tasks, *job().cpus_per_task);
    }
    return nodes().min == 0 ? 0 : tasks;
  }

  void fill_in_request() {
    Request& request = job();
    request.min_cpus = estimated_cpus();
    request.min_cpus_per_node = std::max(request.min_cpus_per_node, request.cpus_per_task);
    if (parsed_.nodes) {
      request.min_nodes = nodes().min;
      request.max_nodes = nodes().max == 0 ? std::nullopt : Request::Count(nodes().max);
    } else if (request.tasks && request.tasks_per_node && client_.since(23, 11)) {
      request.min_nodes = (*request.tasks + *request.tasks_per_node - 1) / *request.tasks_per_node;
    }
    if (!distinct_hosts_.empty() && (!request.arbitrary_layout || !client_.since(23, 2))) {
      request.required_nodes = compress_hostlist(distinct_hosts_);
    }
    // These travel in 16 bits, of which the two largest values mean "unset" and "no limit".
    for (Request::Count* count : {&request.cpus_per_task, &request.min_cpus_per_node, &request.tasks_per_node,
                                  &request.tasks_per_socket, &request.tasks_per_core, &request.tasks_per_gpu,
                                  &request.sockets_per_node, &request.cores_per_socket, &request.threads_per_core}) {
      const auto sent = static_cast<std::uint16_t>(count->value_or(0xfffe));
      *count = sent < 0xfffe ? Request::Count(sent) : std::nullopt;
    }
  }

  ParsedOptions parsed_;
  Client client_;
  Names* notes_;
  Names distinct_hosts_;
  bool hosts_are_counted_ = false;
  /// The task count that the client assumes, without sending it, where none is given.
  std::int64_t implied_tasks_ = 1;
};

}  // namespace

Request derive_counts(ParsedOptions parsed, const Client& client, Names& notes) {
  return CountDeriver(std::move(parsed), client, notes).derive();
}

}  // namespace tollgate::client
