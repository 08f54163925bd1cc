#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "cli/live/live_cluster.h"
#include "cli/support/command.h"
#include "cluster_file/cluster_file.h"
#include "core/diagnostic.h"
#include "policy/load/load.h"

// The options that several commands share. A file that cannot be read stops with 2, an invalid one with 1.
namespace tollgate::cli {

inline constexpr Option kPolicyOption{"--policy", "FILE", "The policy; by default tollgate.yaml beside slurm.conf"};
inline constexpr Option kClusterOption{"--cluster", "FILE", "A cluster file; by default the live cluster"};
inline constexpr Option kBaseOption{"--base", "DIR", "The folder of the policy's files, if it is a copy from there"};
inline constexpr Option kAtOption{"--at", "TIME", "ISO 8601, in the policy's zone without an offset; by default now"};

[[nodiscard]] Source read_source(const std::filesystem::path& path);

/// Reads the files that a policy names, from that policy's folder.
[[nodiscard]] ReadNamedFile files_beside(const std::filesystem::path& policy);

/// A policy's text, whose files are in --base or else beside it.
[[nodiscard]] Source read_draft(const std::filesystem::path& path, const Arguments& arguments);
/// Where the draft would lie among its files.
[[nodiscard]] std::filesystem::path home_of(const Source& draft);

[[nodiscard]] std::filesystem::path policy_path(const Arguments& arguments);
[[nodiscard]] std::shared_ptr<const Policy> policy_argument(const Arguments& arguments);

/// Of the live cluster's users, only those named are looked up.
[[nodiscard]] ClusterFile cluster_argument(const Arguments& arguments, const Names& users = {});
/// For a command that can do without: nothing if no file is named and there is no Slurm, or it does not answer.
[[nodiscard]] std::optional<ClusterFile> optional_cluster_argument(const Arguments& arguments, const Names& users = {});

[[nodiscard]] std::optional<LiveCluster> live_cluster_if_any(const Names& users = {});

[[nodiscard]] Instant time_argument(const Arguments& arguments, const TimeZone& zone);

/// A user whom the cluster does not list has no groups and no associations.
[[nodiscard]] User user_named(const ClusterFile& facts, const std::string& name);

}  // namespace tollgate::cli
