#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/text.h"
#include "forecast/resources.h"
#include "model/cluster.h"

namespace tollgate {

/// Whether a node with these features may serve a job with this --constraint. True for what cannot be told from one
/// node alone, such as `a*2&b*1`, and for text that is no constraint.
[[nodiscard]] bool may_satisfy(std::string_view constraint, const Names& features);

/// A request's --nodelist and --exclude, expanded once and counted once in each group of nodes.
class NamedNodes {
 public:
  explicit NamedNodes(const Resources& request);

  struct InGroup {
    /// Listed and not excluded.
    std::int64_t listed = 0;
    std::int64_t excluded = 0;
  };
  /// The group must outlive this.
  [[nodiscard]] InGroup count_in(const NodeGroup& group) const;
  [[nodiscard]] bool is_of(const Resources& request) const;

 private:
  friend class NodePool;

  void take_in(const Names& names);

  Request::Text listed_text_;
  Request::Text excluded_text_;
  /// Only the controller can expand the list, as with `feature{fast}`.
  bool is_list_unknown_ = false;
  /// How often each name is listed.
  std::unordered_map<std::string, std::int64_t> listed_;
  std::int64_t listed_with_repeats_ = 0;
  std::int64_t most_repeats_ = 0;
  std::unordered_set<std::string> excluded_;
  /// The first and the last of all those names, in the order of a group's.
  std::string first_name_;
  std::string last_name_;
  mutable std::unordered_map<const NodeGroup*, InGroup> counts_;
};

/// The nodes that a request's --nodelist, --exclude, --constraint and --prefer leave it.
class NodePool {
 public:
  /// Borrows the request and its named nodes, which are null where it names none.
  NodePool(const Resources& request, const NamedNodes* named, const Cluster& cluster);

  struct Share {
    std::int64_t allowed = 0;
    /// How many of the allowed nodes the job must have.
    std::int64_t required = 0;
  };
  [[nodiscard]] Share share_of(const NodeGroup& group) const;

  [[nodiscard]] const NamedNodes* named() const { return named_; }
  /// See list_defaults.h.
  [[nodiscard]] const std::vector<JobDefaults>& defaults_of_list() const { return defaults_of_list_; }
  /// The distinct names in --nodelist.
  [[nodiscard]] std::int64_t listed() const { return listed_; }
  /// How many listed nodes the job must have: all, unless the list is one to choose from.
  [[nodiscard]] std::int64_t required() const { return choose_from_list_ ? 0 : listed(); }
  /// Slurm may make more required nodes of --nodelist than it names.
  [[nodiscard]] bool is_open_ended() const { return open_ended_; }
  /// The most tasks that --distribution=arbitrary puts on one node; 0 for other layouts.
  [[nodiscard]] std::int64_t most_placed_tasks() const { return most_placed_tasks_; }

 private:
  const Resources& request_;
  const NamedNodes* named_;
  std::vector<JobDefaults> defaults_of_list_;
  std::int64_t listed_ = 0;
  bool choose_from_list_ = false;
  bool open_ended_ = false;
  std::int64_t most_placed_tasks_ = 0;
};

}  // namespace tollgate
