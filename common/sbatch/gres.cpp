#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sbatch/steps.h"

namespace tollgate::client {
namespace {

/// All that a request says of one name and type of GRES. 0 is unset.
struct GresCounts {
  std::string name;
  std::string type;
  std::int64_t per_job = 0;
  std::int64_t per_node = 0;
  std::int64_t per_socket = 0;
  std::int64_t per_task = 0;
  std::int64_t cpus_each = 0;
  /// The fewest that the job can hold in all.
  std::int64_t total = 0;

  [[nodiscard]] bool is_counted() const { return std::max({per_job, per_node, per_socket, per_task}) > 0; }
};

/// A product that stops at the most that a count of a request can be.
std::int64_t capped_product(std::int64_t left, std::int64_t right) {
  constexpr std::int64_t kMost = std::numeric_limits<std::uint32_t>::max() - 2;
  return right != 0 && left > kMost / right ? kMost : left * right;
}

class GresReconciler {
 public:
  GresReconciler(Request& job, const Cluster& cluster) : job_(&job), cluster_(&cluster) {}

  void reconcile() {
    count_tasks_on_fixed_nodes();
    collect_demands();
    apply_tasks_per_gpu();
    if (!asks_for("gpu") && job_->memory_per_gpu > 0) {
      throw bad_input("--mem-per-gpu needs a GPU");
    }
    if (!asks_for("gpu") && job_->cpus_per_gpu && since(23, 2)) {
      throw bad_input("--cpus-per-gpu needs a GPU");
    }
    if (asks_for("gpu") && (asks_for("shard") || asks_for("mps"))) {
      throw bad_input("a job cannot ask for both GPUs and shares of GPUs");
    }
    std::int64_t cpus_for_gpus = 0;
    for (GresCounts& demand : demands_) {
      refuse_unknown(demand.name);
      refuse_typed_with_untyped(demand);
      reconcile_counts(demand);
      cpus_for_gpus += demand.name == "gpu" ? capped_product(job_->cpus_per_gpu.value_or(0), demand.total) : 0;
    }
    if (since(24, 5)) {
      job_->min_cpus = std::max(*job_->min_cpus, cpus_for_gpus);
    }
    if (since(25, 5) && !demands_.empty() && job_->tasks && job_->cpus_per_task) {
      job_->min_cpus = std::max(*job_->min_cpus, capped_product(*job_->tasks, *job_->cpus_per_task));
    }
  }

 private:
  [[nodiscard]] bool since(int year, int month) const { return cluster_->release >= SlurmRelease{year, month}; }

  [[nodiscard]] bool asks_for(std::string_view name) const {
    return std::ranges::any_of(demands_,
                               [&](const auto& demand) { return demand.name == name && demand.is_counted(); });
  }

  GresCounts& demand_for(const std::string& name, const std::string& type) {
    const auto found =
        std::ranges::find_if(demands_, [&](const auto& demand) { return demand.name == name && demand.type == type; });
    return found != demands_.end() ? *found : demands_.emplace_back(GresCounts{name, type});
  }

  void count_tasks_on_fixed_nodes() {
    if ((job_->tres_per_task || job_->tasks_per_gpu) && !job_->tasks && job_->min_nodes &&
        job_->min_nodes == job_->max_nodes) {
      if (const auto each = job_->tasks_per_gpu ? job_->tasks_per_gpu : job_->tasks_per_node) {
        job_->tasks = capped_product(*job_->min_nodes, *each);
      } else if (!job_->cpus_per_task) {
        job_->tasks = job_->min_nodes;
      }
    }
  }

  [[nodiscard]] std::int64_t fewest_sockets() const {
    if (job_->min_nodes && job_->sockets_per_node) {
      return *job_->min_nodes * *job_->sockets_per_node;
    }
    if (job_->tasks && job_->tasks_per_socket > 0) {
      return (*job_->tasks + *job_->tasks_per_socket - 1) / *job_->tasks_per_socket;
    }
    return since(24, 5) ? job_->sockets_per_node.value_or(1) : 1;
  }

  void collect(const std::optional<TresList>& list, std::int64_t GresCounts::* count, std::int64_t times) {
    if (!list) {
      return;
    }
    for (const TresItem& item : *list) {
      if (item.kind == "gres") {
        GresCounts& demand = demand_for(item.name, item.type);
        demand.*count = item.count;
        demand.total = std::max(demand.total, capped_product(item.count, times));
      }
    }
  }

  void collect_demands() {
    if (job_->cpus_per_gpu) {
      demand_for("gpu", "").cpus_each = *job_->cpus_per_gpu;
    }
    collect(job_->tres_per_job, &GresCounts::per_job, 1);
    collect(job_->tres_per_node, &GresCounts::per_node, job_->min_nodes.value_or(1));
    collect(job_->tres_per_socket, &GresCounts::per_socket, fewest_sockets());
    collect(job_->tres_per_task, &GresCounts::per_task, job_->tasks.value_or(1));
  }

  void apply_tasks_per_gpu() {
    if (job_->tasks_per_gpu.value_or(0) == 0) {
      return;
    }
    if (asks_for("gpu")) {
      std::int64_t gpus = 0;
      for (const GresCounts& demand : demands_) {
        gpus += demand.name == "gpu" ? demand.total : 0;
      }
      job_->tasks = capped_product(gpus, *job_->tasks_per_gpu);
    } else if (job_->tasks.value_or(0) == 0) {
      throw bad_input("--ntasks-per-gpu needs a count of GPUs, tasks or nodes");
    } else if (const std::int64_t gpus = *job_->tasks / *job_->tasks_per_gpu; gpus > 0) {
      GresCounts& demand = demand_for("gpu", "");
      demand.per_job = demand.total = gpus;
    }
    if (!demands_.empty() && *job_->tasks % *job_->tasks_per_gpu != 0) {
      throw bad_input("--ntasks is not a multiple of --ntasks-per-gpu");
    }
  }

  void refuse_unknown(const std::string& name) const {
    Names known;
    for (const Partition& partition : cluster_->partitions) {
      for (const NodeGroup& group : partition.node_groups) {
        for (const TresItem& item : group.shape.gres) {
          if (item.name == name) {
            return;
          }
          add_once(known, item.name);
        }
      }
    }
    if (!contains(cluster_->tracked_tres, "gres/" + name)) {
      throw bad_input(
          Error{fmt::format("the cluster has no generic resource `{}`", printable(name)), suggest(name, known)}.text());
    }
  }

  void refuse_typed_with_untyped(const GresCounts& demand) const {
    if (demand.type.empty() && demand.is_counted() &&
        std::ranges::count(demands_, demand.name, &GresCounts::name) > 1) {
      throw bad_input(fmt::format("`{}` is asked for both with and without a type", demand.name));
    }
  }

  /// How many times `part` goes into `whole`; none unless both are set. `per` words them, as in "job", "node".
  static Request::Count quotient(const GresCounts& demand, std::int64_t whole, std::int64_t part,
                                 std::string_view whole_per, std::string_view part_per) {
    if (whole == 0 || part == 0) {
      return std::nullopt;
    }
    if (whole % part != 0) {
      throw bad_input(fmt::format("the `{}` count for each {} ({}) is not a multiple of that for each {} ({})",
                                  demand.name, whole_per, whole, part_per, part));
    }
    return whole / part;
  }

  /// Fills in `count`, unless it is set and differs.
  static void imply(Request::Count& count, Request::Count implied, const GresCounts& demand, std::string_view option) {
    if (implied && count.value_or(0) != 0 && count != implied) {
      throw bad_input(fmt::format("the `{}` counts imply {}={}, not {}", demand.name, option, *implied, *count));
    }
    if (implied) {
      count = implied;
    }
  }

  void reconcile_counts(GresCounts& demand) {
    Request& job = *job_;
    if (demand.per_socket > 0 && !job.sockets_per_node) {
      throw bad_input("--gpus-per-socket needs --sockets-per-node");
    }
    if (demand.per_job > 0 && demand.per_socket > demand.per_job) {
      throw bad_input("--gpus-per-socket is more than --gpus");
    }
    if (const auto nodes = quotient(demand, demand.per_job, demand.per_node, "job", "node")) {
      if (nodes < job.min_nodes || (job.max_nodes && nodes > job.max_nodes)) {
        throw bad_input(
            fmt::format("the `{}` counts imply {} nodes, which --nodes does not allow", demand.name, *nodes));
      }
      job.min_nodes = job.max_nodes = nodes;
    }
    imply(job.sockets_per_node, quotient(demand, demand.per_node, demand.per_socket, "node", "socket"), demand,
          "--sockets-per-node");
    imply(job.tasks, quotient(demand, demand.per_job, demand.per_task, "job", "task"), demand, "--ntasks");
    if (demand.per_task > 0) {
      if (!job.tasks) {
        throw bad_input(fmt::format("a `{}` count for each task needs --ntasks or --gpus", demand.name));
      }
      demand.per_job = capped_product(*job.tasks, demand.per_task);
      if (demand.cpus_each > 0) {
        imply(job.cpus_per_task, capped_product(demand.cpus_each, demand.per_task), demand, "--cpus-per-task");
      }
    }
    imply(job.tasks_per_node, quotient(demand, demand.per_node, demand.per_task, "node", "task"), demand,
          "--ntasks-per-node");
    imply(job.tasks_per_socket, quotient(demand, demand.per_socket, demand.per_task, "socket", "task"), demand,
          "--ntasks-per-socket");
    if (demand.per_job > 0) {
      if (job.min_nodes > demand.per_job) {
        throw bad_input(fmt::format("the job asks for fewer of `{}` than nodes", demand.name));
      }
      job.max_nodes = std::min(job.max_nodes, Request::Count(demand.per_job));
    }
  }

  Request* job_;
  const Cluster* cluster_;
  std::vector<GresCounts> demands_;
};

}  // namespace

void reconcile_gres(Request& request, const Cluster& cluster) { GresReconciler(request, cluster).reconcile(); }

}  // namespace tollgate::client
