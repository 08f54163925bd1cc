#include "slurm/cluster_cache.h"

#include <functional>
#include <string_view>

#include "slurm/visit.h"

namespace tollgate::slurm {
namespace {

/// With more classes than this, a change to a later one is left to the thorough look, unless it alters their number.
constexpr int kMostNodeClasses = 64;

/// So many take less time to read than Slurm takes over one submission.
constexpr std::int64_t kMostNodesReadInHook = 500;

class Fingerprint {
 public:
  template <typename... Values>
  void add(const Values&... values) {
    (add_one(values), ...);
  }
  [[nodiscard]] std::size_t value() const { return value_; }

 private:
  void add_one(std::uint64_t number) { value_ = (value_ ^ number ^ (value_ >> 29U)) * 0x9e3779b97f4a7c15; }
  void add_one(const char* text) { add_one(text == nullptr ? 0 : std::hash<std::string_view>()(text)); }
  void add_one(const tg_job_defaults& defaults) {
    add(defaults.default_memory, defaults.max_memory, defaults.cpus_per_gpu, defaults.memory_per_gpu);
  }

  std::size_t value_ = 1;
};

std::size_t settings_fingerprint() {
  const tg_settings it = plugin.read_settings();
  Fingerprint print;
  print.add(it.by_node, it.by_socket, it.by_core, it.allocates_memory, it.one_task_per_core,
            it.allow_spec_resources_usage, it.max_tres, it.max_tres_gres, it.defaults, plugin.last_changes().settings);
  return print.value();
}

std::size_t partitions_fingerprint() {
  Fingerprint print;
  print.add(plugin.read_settings().default_partition);
  visit(plugin.each_partition, [&](const tg_partition* it) {
    print.add(it->name, it->alternate, it->allow_accounts, it->deny_accounts, it->allow_qos, it->node_list,
              it->max_time, it->default_time, it->min_nodes, it->max_nodes, it->max_cpus_per_node, it->exclusive,
              it->takes_submissions, it->by_socket, it->by_core, it->allocates_memory, it->defaults, it->qos,
              it->over_time);
  });
  return print.value();
}

std::size_t reservations_fingerprint() {
  Fingerprint print;
  visit(plugin.each_reservation, [&](const tg_reservation* it) {
    print.add(it->name, it->partition, it->start, it->end, it->node_count, it->maintenance, it->node_list);
  });
  return print.value();
}

/// `scontrol update NodeName=...` changes a node's features or GRES by changing its class or moving it to another.
std::size_t node_classes_fingerprint() {
  Fingerprint print;
  print.add(plugin.node_class_count());
  visit(
      plugin.each_node_class, [&](const tg_node_class* it) { print.add(it->node_list, it->gres, it->features); },
      kMostNodeClasses);
  return print.value();
}

std::size_t nodes_fingerprint() {
  Fingerprint print;
  visit(plugin.each_node, [&](const tg_node* it) {
    print.add(it->name, it->gres, it->features, it->memory, it->mem_spec_limit, it->sockets, it->cores_per_socket,
              it->threads_per_core, it->cpus, it->core_spec_count);
  });
  return print.value();
}

std::size_t database_fingerprint() {
  Fingerprint print;
  visit(plugin.each_tres, [&](const char* name) { print.add(name); });
  visit(plugin.each_qos, [&](const tg_qos* it) {
    print.add(it->name, it->max_wall, it->grp_wall, it->partition_time_limit, it->over_part_qos);
  });
  return print.value();
}

}  // namespace

bool ClusterCache::Part::changed(std::time_t changed_at, std::time_t now, std::size_t (*fingerprint)()) {
  if (changed_at == changed_at_ && changed_at < checked_at_) {
    return false;
  }
  changed_at_ = changed_at;
  checked_at_ = now;
  const std::size_t current = fingerprint();
  return std::exchange(fingerprint_, current) != current;
}

std::shared_ptr<const Cluster> ClusterCache::get(std::time_t now) {
  const tg_changes last = plugin.last_changes();
  const std::lock_guard guard(mutex_);
  const bool settings_changed = settings_.changed(last.settings, now, settings_fingerprint);
  bool changed = settings_changed;
  changed |= partitions_.changed(last.partitions, now, partitions_fingerprint);
  changed |= reservations_.changed(last.reservations, now, reservations_fingerprint);
  const bool nodes_changed = node_classes_.changed(last.nodes, now, node_classes_fingerprint) || settings_changed;
  if (nodes_changed && node_table_ && node_table_->size() > kMostNodesReadInHook) {
    awaits_nodes_ = true;
  } else if (nodes_changed) {
    node_table_.reset();
  }
  if (changed || !node_table_) {
    cluster_.reset();  // so that it stays out of use if reading throws
  }
  if (!node_table_) {
    node_table_ = std::make_unique<NodeTable>();
  }
  if (!cluster_) {
    cluster_ = std::make_shared<const Cluster>(read_cluster(*node_table_));
  }
  return cluster_;
}

std::shared_ptr<const Cluster> ClusterCache::get_thoroughly(const ClusterLock& /*lock*/, std::time_t now) {
  bool changed = awaits_nodes_.exchange(false);
  changed |= nodes_.changed(plugin.last_changes().nodes, now, nodes_fingerprint);
  changed |= database_.changed(now, now, database_fingerprint);
  if (changed) {
    // Before the mutex is taken, so that no hook waits for it.
    auto table = std::make_unique<NodeTable>();
    auto fresh = std::make_shared<const Cluster>(read_cluster(*table));
    const std::lock_guard guard(mutex_);
    node_table_.swap(table);
    cluster_.swap(fresh);
  }
  return get(now);
}

}  // namespace tollgate::slurm
