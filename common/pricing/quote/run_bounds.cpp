#include "pricing/quote/run_bounds.h"

#include <algorithm>

#include "core/work.h"
#include "forecast/demand.h"
#include "forecast/forecast.h"
#include "forecast/node_offer.h"
#include "forecast/node_pool.h"
#include "model/defaults.h"
#include "policy/fields/readers.h"

namespace tollgate {
namespace {

/// What a job may hold in one partition.
class PartitionBounds {
 public:
  PartitionBounds(const Request& job, Forecaster::Forecasts& forecasts, const Cluster& cluster,
                  const Partition& partition)
      : job_(job),
        cluster_(cluster),
        partition_(partition),
        forecasts_(forecasts),
        forecast_(forecasts.in(partition)),
        demand_(resolve_demand(forecasts.resources, forecasts.pool.listed(), cluster, partition)),
        nodes_(forecast_[Quantity::nodes].most.to_integer()) {}

  /// One for each kind of GPU, with the rest of each run as in `run`.
  void add_run_bounds(Run run, std::chrono::minutes limit, std::vector<RunBounds>& runs) const {
    spend_on(job_);
    spend(Work::shapes, partition_.node_groups.size());
    spend(Work::constraint, forecast_.whole_nodes ? size_of_constraints(job_) * partition_.node_groups.size() : 0);
    TresCounts least;
    for (const auto& [name, quantity] :
         {std::pair{"cpu", Quantity::cpus}, std::pair{"mem", Quantity::memory}, std::pair{"node", Quantity::nodes}}) {
      least[name] = forecast_[quantity].least;
      run.tres[name] = forecast_[quantity].most;
    }
    add_licenses(least, run.tres);
    add_other_gres(run.tres);
    for (TresCounts* counts : {&least, &run.tres}) {
      std::erase_if(*counts, [this](const auto& entry) { return !is_charged(entry.first); });
    }
    const std::vector<TresCounts> kinds = gpu_kinds();
    spend(Work::run_bounds, kinds.size());
    for (const TresCounts& gpus : kinds) {
      RunBounds bounds{.least = least,
                       .most = run,
                       .over_time = partition_.over_time,
                       .may_happen = forecast_.fits,
                       .is_open = partition_.node_groups.empty()};
      bounds.set_limit(limit);
      add_gpus(gpus, bounds);
      runs.push_back(bounds);
      if (kinds.size() > 1 && count_of(bounds.most.tres, kGpuTres) > 1) {
        std::erase_if(bounds.least, [](const auto& entry) { return entry.first.starts_with(kTypedGpuTres); });
        bounds.mixes_gpus = true;
        runs.push_back(std::move(bounds));
      }
    }
  }

 private:
  void add_licenses(TresCounts& least, TresCounts& most) const {
    const std::string listed = job_.licenses.value_or("");
    for (const auto& [name, count] : readers::licenses_in(listed)) {
      const std::string tres = "license/" + to_lower(name);
      most[tres] += count.number();
      if (listed.find('|') == std::string::npos) {
        least[tres] += count.number();
      }
    }
    if (!job_.tres_per_task) {
      return;
    }
    for (const TresItem& item : *job_.tres_per_task) {
      if (item.kind == "license") {
        most["license/" + to_lower(item.name)] += forecast_[Quantity::tasks].most * item.count;
      }
    }
  }

  /// The types of a GRES may have different prices, so the job is taken to get its most of each.
  void add_other_gres(TresCounts& most) const {
    std::map<std::string, TresCounts> by_type;
    for (const NodeGroup& group : partition_.node_groups) {
      for (const TresItem& item : group.shape.gres) {
        if (item.is_gpu()) {
          continue;
        }
        const std::string plain = "gres/" + to_lower(item.name);
        const std::string typed = plain + ':' + to_lower(item.type);
        const bool has_type = is_tracked(typed);
        const Fraction all_there = capped_product(gres_on(group.shape, item.name, has_type ? item.type : ""), nodes_);
        const Fraction asked = most_asked(item.name, has_type ? item.type : "");
        if (const Fraction count = forecast_.whole_nodes ? all_there : std::min(all_there, asked); count > 0) {
          Fraction& kept = by_type[plain][has_type ? typed : plain];
          kept = std::max(kept, count);
        }
      }
    }
    for (const auto& [plain, counts] : by_type) {
      for (const auto& [name, count] : counts) {
        most[plain] += count;
        most[name] = name == plain ? most[name] : count;
      }
    }
  }

  /// A run is charged by its AllocTRES, which has only the types that Slurm tracks.
  [[nodiscard]] bool is_tracked(const std::string& tres) const {
    return std::ranges::count(cluster_.tracked_tres, tres, to_lower) > 0;
  }

  /// The journal adds the parts of GPUs that Slurm does not track, but no other GRES and no licence.
  [[nodiscard]] bool is_charged(const std::string& tres) const {
    if (tres.find('/') == std::string::npos || std::ranges::count(kSharedGpuTres, tres) > 0) {
      return true;
    }
    return is_tracked(tres);
  }

  [[nodiscard]] std::int64_t most_of(const GresDemand& resource) const {
    // Slurm may give each node its share of a total, rounded up, and each socket that it uses its own.
    const std::int64_t spare = resource.per_job > 0 && !resource.is_gpu() ? nodes_ - 1 : 0;
    const std::int64_t tasks = demand_.miscounts_tasks ? capped_product(nodes_, demand_.tasks_per_node) : 0;
    const std::int64_t count = std::max(demand_.least_of(resource, nodes_), capped_product(tasks, resource.per_task));
    return resource.per_socket > 0 ? kCountless : capped_sum(count, spare);
  }

  [[nodiscard]] std::int64_t most_asked(std::string_view name, std::string_view type) const {
    std::int64_t count = 0;
    for (const GresDemand& resource : demand_.gres) {
      const bool may_be = resource.name == name && (type.empty() || resource.type.empty() || resource.type == type);
      count = capped_sum(count, may_be ? most_of(resource) : 0);
    }
    return count;
  }

  /// GPUs by type. A price is a sum over GPUs, so no mixture of kinds is dearer than the dearest kind alone.
  [[nodiscard]] std::vector<TresCounts> gpu_kinds() const {
    const Fraction most = forecast_[Quantity::gpus].most;
    if (most == 0) {
      return {TresCounts()};
    }
    if (forecast_.whole_nodes && forecast_.fits) {
      return gpus_of_whole_nodes(most);
    }
    TresCounts named;
    Fraction total;
    for (const GresDemand& resource : demand_.gres) {
      if (resource.is_gpu()) {
        named[std::string(resource.type)] += most_of(resource);
        total += most_of(resource);
      }
    }
    if (!named.contains("") && total == most) {
      return {named};
    }
    std::vector<TresCounts> kinds;
    for (const std::string& type : forecast_.gpu_types) {
      kinds.push_back({{type, most}});
    }
    if (kinds.empty() || (named.contains("") && contains(partition_.node_groups.gpu_types(), ""))) {
      kinds.push_back({{"", most}});
    }
    return kinds;
  }

  /// A job that takes nodes whole gets all their GPUs, whatever it asked for.
  [[nodiscard]] std::vector<TresCounts> gpus_of_whole_nodes(const Fraction& most) const {
    std::vector<TresCounts> kinds;
    for (const NodeGroup& group : partition_.node_groups) {
      if (forecasts_.pool.share_of(group).allowed == 0 ||
          !offer_of(group.shape, forecasts_.resources, demand_, cluster_, partition_)) {
        continue;
      }
      TresCounts gpus;
      for (const TresItem& item : group.shape.gres) {
        if (item.is_gpu()) {
          gpus[item.type] += capped_product(item.count, nodes_);
        }
      }
      if (forecast_.gpu_types.size() == 1 && gpus.size() == 1 && !contains(partition_.node_groups.gpu_types(), "")) {
        gpus.begin()->second = std::min(gpus.begin()->second, most);
      }
      if (std::ranges::find(kinds, gpus) == kinds.end()) {
        kinds.push_back(std::move(gpus));
      }
    }
    return kinds;
  }

  void add_gpus(const TresCounts& gpus, RunBounds& bounds) const {
    const std::string plain(kGpuTres);
    for (const auto& [type, count] : gpus) {
      bounds.most.tres[plain] += count;
      bounds.least[plain] = std::min(forecast_[Quantity::gpus].least, bounds.most.tres[plain]);
      if (const std::string typed = std::string(kTypedGpuTres) + to_lower(type); is_tracked(typed)) {
        bounds.most.tres[typed] = count;
        bounds.least[typed] = gpus.size() == 1 ? bounds.least[plain] : 0;
      }
    }
  }

  const Request& job_;
  const Cluster& cluster_;
  const Partition& partition_;
  const Forecaster::Forecasts& forecasts_;
  const Forecast& forecast_;
  Demand demand_;
  std::int64_t nodes_;
};

}  // namespace

std::vector<RunBounds> run_bounds_of(const Request& job, Forecaster& forecaster, const Owner& owner) {
  const Cluster& cluster = forecaster.cluster();
  Forecaster::Forecasts& forecasts = forecaster.of(job);
  Names reservations = entries_of(job.reservation.value_or(""));
  reservations.resize(std::max<std::size_t>(reservations.size(), 1));
  std::vector<RunBounds> runs;
  for (const std::string& name : effective_partitions(job, cluster)) {
    const Partition* partition = cluster.find_partition(name);
    if (partition == nullptr) {
      continue;
    }
    const std::chrono::minutes limit = effective_time(job, cluster, owner, *partition);
    const PartitionBounds in_partition(job, forecasts, cluster, *partition);
    for (const std::string& qos : entries_of(effective_qos(job, cluster, owner, *partition))) {
      for (const std::string& reservation : reservations) {
        in_partition.add_run_bounds({.partition = name,
                                     .account = effective_account(job, cluster, owner),
                                     .qos = qos,
                                     .user = owner.name().value_or(""),
                                     .cluster = cluster.name,
                                     .reservation = reservation},
                                    limit, runs);
      }
    }
  }
  if (std::ranges::none_of(runs, &RunBounds::may_happen)) {
    std::ranges::for_each(runs, [](RunBounds& run) { run.may_happen = true; });
  }
  return runs;
}

}  // namespace tollgate
