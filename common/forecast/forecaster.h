#pragma once

#include <forward_list>
#include <map>

#include "forecast/forecast.h"

namespace tollgate {

/// Makes the forecasts for one submission, each of them once: most rewrites change nothing that a forecast reads.
/// Host lists are expanded once too. It borrows the cluster.
class Forecaster {
 public:
  explicit Forecaster(const Cluster& cluster) : cluster_(&cluster) {}

  /// The forecasts of one request. They live as long as their Forecaster.
  class Forecasts {
   public:
    Forecasts(const Resources& asked, const NamedNodes* named, const Cluster& cluster);
    Forecasts(const Forecasts&) = delete;
    Forecasts& operator=(const Forecasts&) = delete;

    /// The partition is one of the cluster's, or has no nodes and no settings.
    const Forecast& in(const Partition& partition);

    const Resources resources;
    const NodePool pool;

   private:
    friend class Forecaster;

    const Cluster* cluster_;
    std::map<const Partition*, Forecast> by_partition_;
  };

  [[nodiscard]] const Cluster& cluster() const { return *cluster_; }
  Forecasts& of(const Request& request);
  /// From now on, this is the request's forecast in that partition. What was given for it before changes too.
  void overrule(const Request& request, const Partition& partition, const Forecast& forecast);
  [[nodiscard]] bool is_overruled() const { return is_overruled_; }
  /// Makes a forecast and does not keep it, which suits a search that tries many requests once each.
  [[nodiscard]] Forecast without_keeping(const Request& request, const Partition& partition);

 private:
  const NamedNodes* named_nodes(const Resources& resources);

  const Cluster* cluster_;
  std::forward_list<NamedNodes> named_;
  std::forward_list<Forecasts> forecasts_;
  bool is_overruled_ = false;
};

/// A single forecast.
[[nodiscard]] Forecast forecast(const Request& request, const Cluster& cluster, const Partition& partition);

/// Holds the job to at most `nodes` nodes without making Slurm aim for more than it would have given.
void cap_node_count(Request& request, std::int64_t nodes, Forecaster& forecaster, const Partition& partition);

}  // namespace tollgate
