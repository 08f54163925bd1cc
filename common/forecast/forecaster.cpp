#include "forecast/forecaster.h"

#include <algorithm>
#include <functional>

#include "core/work.h"
#include "forecast/demand.h"

namespace tollgate {

Forecaster::Forecasts::Forecasts(const Resources& asked, const NamedNodes* named, const Cluster& cluster)
    : resources(asked), pool(resources, named, cluster), cluster_(&cluster) {}

const Forecast& Forecaster::Forecasts::in(const Partition& partition) {
  const Partition* first = cluster_->partitions.data();
  const bool is_known = !std::less()(&partition, first) && std::less()(&partition, first + cluster_->partitions.size());
  const Partition* key = is_known ? &partition : nullptr;
  const auto kept = by_partition_.find(key);
  return kept != by_partition_.end()
             ? kept->second
             : by_partition_.emplace(key, forecast(resources, pool, *cluster_, partition)).first->second;
}

Forecaster::Forecasts& Forecaster::of(const Request& request) {
  spend_on(request);
  const Resources resources(request);
  const NamedNodes* named = named_nodes(resources);
  for (Forecasts& kept : forecasts_) {
    // Requests that name other nodes are told apart without reading their lists again.
    spend(Work::equality);
    if (kept.pool.named() == named && kept.resources == resources) {
      return kept;
    }
  }
  return forecasts_.emplace_front(resources, named, *cluster_);
}

void Forecaster::overrule(const Request& request, const Partition& partition, const Forecast& forecast) {
  of(request).by_partition_[&partition] = forecast;
  is_overruled_ = true;
}

Forecast Forecaster::without_keeping(const Request& request, const Partition& partition) {
  spend_on(request);
  const Resources resources(request);
  return forecast(resources, NodePool(resources, named_nodes(resources), *cluster_), *cluster_, partition);
}

const NamedNodes* Forecaster::named_nodes(const Resources& resources) {
  if (!resources.required_nodes && !resources.excluded_nodes) {
    return nullptr;
  }
  const auto kept = std::ranges::find_if(named_, [&](const NamedNodes& named) { return named.is_of(resources); });
  return kept != named_.end() ? &*kept : &named_.emplace_front(resources);
}

Forecast forecast(const Request& request, const Cluster& cluster, const Partition& partition) {
  return Forecaster(cluster).without_keeping(request, partition);
}

void cap_node_count(Request& request, std::int64_t nodes, Forecaster& forecaster, const Partition& partition) {
  const Forecaster::Forecasts& before = forecaster.of(request);
  const Demand demand = resolve_demand(before.resources, before.pool.required(), forecaster.cluster(), partition);
  nodes = std::max({nodes, demand.min_nodes, partition.min_nodes});
  if (request.max_nodes && *request.max_nodes > 0 && *request.max_nodes <= nodes) {
    return;
  }
  request.max_nodes = nodes;
  request.use_min_nodes = !demand.aims_for_max_nodes;
}

}  // namespace tollgate
