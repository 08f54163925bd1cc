#pragma once

#include "model/request.h"

namespace tollgate {

/// The part of a request that decides what Slurm may allocate. A forecast is given nothing else, so it can be kept
/// under this key.
struct Resources {
  explicit Resources(const Request& request)
      : min_nodes(request.min_nodes),
        max_nodes(request.max_nodes),
        tasks(request.tasks),
        cpus_per_task(request.cpus_per_task),
        min_cpus(request.min_cpus),
        min_cpus_per_node(request.min_cpus_per_node),
        tasks_per_node(request.tasks_per_node),
        tasks_per_socket(request.tasks_per_socket),
        tasks_per_core(request.tasks_per_core),
        tasks_per_gpu(request.tasks_per_gpu),
        sockets_per_node(request.sockets_per_node),
        cores_per_socket(request.cores_per_socket),
        threads_per_core(request.threads_per_core),
        spec_cores(request.spec_cores),
        spec_threads(request.spec_threads),
        plane_size(request.plane_size),
        cpus_per_gpu(request.cpus_per_gpu),
        memory_per_gpu(request.memory_per_gpu),
        sharing(request.sharing),
        memory(request.memory),
        reboot(request.reboot),
        overcommit(request.overcommit),
        use_min_nodes(request.use_min_nodes),
        lists_node_counts(request.lists_node_counts),
        spread(request.spread),
        contiguous(request.contiguous),
        binds_gres(request.binds_gres),
        arbitrary_layout(request.arbitrary_layout),
        tres_per_job(request.tres_per_job),
        tres_per_node(request.tres_per_node),
        tres_per_socket(request.tres_per_socket),
        tres_per_task(request.tres_per_task),
        required_nodes(request.required_nodes),
        excluded_nodes(request.excluded_nodes),
        constraints(request.constraints),
        preferred_features(request.preferred_features),
        partition_list(if_list(request.partition)),
        reservation_list(request.partition ? std::nullopt : if_list(request.reservation)) {}

  Request::Count min_nodes;
  Request::Count max_nodes;
  Request::Count tasks;
  Request::Count cpus_per_task;
  Request::Count min_cpus;
  Request::Count min_cpus_per_node;
  Request::Count tasks_per_node;
  Request::Count tasks_per_socket;
  Request::Count tasks_per_core;
  Request::Count tasks_per_gpu;
  Request::Count sockets_per_node;
  Request::Count cores_per_socket;
  Request::Count threads_per_core;
  Request::Count spec_cores;
  Request::Count spec_threads;
  Request::Count plane_size;
  Request::Count cpus_per_gpu;
  Request::Count memory_per_gpu;
  std::optional<Sharing> sharing;
  std::optional<MemoryRequest> memory;
  bool reboot;
  bool overcommit;
  bool use_min_nodes;
  bool lists_node_counts;
  bool spread;
  bool contiguous;
  bool binds_gres;
  bool arbitrary_layout;
  std::optional<TresList> tres_per_job;
  std::optional<TresList> tres_per_node;
  std::optional<TresList> tres_per_socket;
  std::optional<TresList> tres_per_task;
  Request::Text required_nodes;
  Request::Text excluded_nodes;
  Request::Text constraints;
  Request::Text preferred_features;
  /// These are set only where they give the job several partitions.
  Request::Text partition_list;
  Request::Text reservation_list;

  bool operator==(const Resources&) const = default;

 private:
  static Request::Text if_list(const Request::Text& names) {
    return names && names->find(',') != std::string::npos ? names : std::nullopt;
  }
};

}  // namespace tollgate
