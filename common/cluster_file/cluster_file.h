// cluster_file/ reads and writes cluster.yaml, which stands in for a live cluster in `explain` and in tests. Start with
// ClusterFile below. cluster_file.cpp reads it, and writer.cpp writes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_file/restrictions.h"
#include "core/diagnostic.h"
#include "core/result.h"
#include "model/cluster.h"
#include "model/user.h"

namespace tollgate {

/// What cluster.yaml holds: a cluster and its people.
struct ClusterFile {
  Cluster cluster;
  std::vector<User> users;
  Restrictions restrictions;
  /// What a new account inherits. Absent where that is not known.
  std::optional<Association> root_account;

  /// No verdict depends on the rest, but a copy of the cluster needs it.
  std::vector<NodeGroup> nodes;
  Names qos = {"normal"};
  std::map<std::string, std::int64_t> licenses;
  /// A host list for each reservation's name.
  std::map<std::string, std::string> reserved_nodes;

  /// Takes in one of a QOS's flags, in any letter case. False for one that nothing depends on.
  bool add_qos_flag(const std::string& name, std::string_view flag);
  /// Adds nodes to the group of their shape, and to the cluster's count.
  void add_nodes(const NodeShape& shape, const Names& names);
  /// The nodes of a host list, or of `ALL`, by shape. A name that is not among `nodes` is an error.
  [[nodiscard]] Result<std::vector<NodeGroup>> select_nodes(std::string_view hostlist) const;
  /// The partitions that have any of these nodes.
  [[nodiscard]] Names partitions_with(const std::vector<NodeGroup>& groups) const;
};

/// Nothing if the file has errors.
[[nodiscard]] std::optional<ClusterFile> load_cluster_file(Source source, Diagnostics& diagnostics);

/// Text that loads as `file`.
[[nodiscard]] std::string format_cluster_file(const ClusterFile& file);

/// Reads "24.11" or "24.11.5".
Result<SlurmRelease> parse_slurm_release(std::string_view text);

/// Reads a node's "gpu:h100:4(S:0-1),bandwidth:no_consume:4G", without what it says of sockets and consumption.
[[nodiscard]] TresList parse_node_gres(std::string_view text);

/// Takes in one word of SelectTypeParameters, in any letter case. Words that no verdict depends on change nothing.
void apply_select_parameter(Cluster& cluster, std::string_view word);

/// A partition's own SelectTypeParameters; nothing for any word but CR_Core and CR_Socket, with or without memory.
[[nodiscard]] std::optional<SelectType> parse_partition_select_type(std::string_view word);

/// What the words of PriorityFlags say of billing.
[[nodiscard]] BillingMode billing_mode_of(const Names& priority_flags);

/// The QOS of a job that names none: the association's default, else its only QOS, else "normal".
[[nodiscard]] std::string qos_by_default(const std::string& named_default, const Names& allowed);

}  // namespace tollgate
