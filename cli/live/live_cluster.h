#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cluster_file/cluster_file.h"

// The running cluster, from the plain output of scontrol and sacctmgr. Each function throws Failure if they fail.
namespace tollgate::cli {

/// Keys and values as scontrol prints them. A value of "(null)" is empty.
struct SlurmRecord {
  std::map<std::string, std::string, std::less<>> values;

  /// Empty if there is no such key.
  [[nodiscard]] std::string text(std::string_view key) const;
  /// Nothing for UNLIMITED, NONE and their kin.
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const;
};

struct LiveCluster {
  ClusterFile facts;
  /// `scontrol show config`.
  SlurmRecord config;
  /// TRESBillingWeights by partition; empty where it has none.
  std::map<std::string, std::string> weights;
  /// The partitions whose OverTimeLimit, or else the cluster's, is unlimited.
  Names never_stopping;
};

/// SLURM_CONF, else the file in one of the usual places, else where the controller says that it is.
[[nodiscard]] std::optional<std::filesystem::path> find_slurm_conf();

/// With no users yet.
[[nodiscard]] LiveCluster read_live_cluster();

struct Membership {
  /// Empty for the account itself.
  std::string user;
  std::string account;
};

/// None where Slurm has no database.
[[nodiscard]] std::vector<Membership> read_live_memberships(const LiveCluster& live);

/// Adds those users, or all whom the accounting database knows if none are named, and the QOS.
void read_live_users(LiveCluster& live, const Names& users = {});

}  // namespace tollgate::cli
