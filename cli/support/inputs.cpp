#include "cli/support/inputs.h"

#include <algorithm>

#include "cli/live/live_cluster.h"
#include "cli/questions/passed.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "state/folder.h"

namespace tollgate::cli {

namespace {

LiveCluster live_cluster_with(const Names& users) {
  try {
    LiveCluster live = read_live_cluster();
    if (!users.empty()) {
      read_live_users(live, users);
    }
    return live;
  } catch (const Failure& stop) {
    throw Failure(std::string(stop.what()) + "; away from the cluster, name a cluster file with --cluster");
  }
}

}  // namespace

Source read_source(const std::filesystem::path& path) { return {path.string(), or_throw(read_file(path))}; }

ReadNamedFile files_beside(const std::filesystem::path& policy) {
  return [folder = policy.parent_path()](const std::string& name) { return read_file(folder / name); };
}

Source read_draft(const std::filesystem::path& path, const Arguments& arguments) {
  Source draft = read_source(path);
  draft.base = arguments.get("--base").value_or("");
  if (std::error_code absent; arguments.has("--base") && !std::filesystem::is_directory(draft.base, absent)) {
    throw Failure("--base: there is no folder " + printable(draft.base));
  }
  return draft;
}

std::filesystem::path home_of(const Source& draft) {
  const std::filesystem::path path = draft.name;
  return draft.base.empty() ? path : draft.base / path.filename();
}

std::filesystem::path policy_path(const Arguments& arguments) {
  if (const auto named = arguments.get("--policy")) {
    return *named;
  }
  return find_slurm_conf().value_or("/etc/slurm/slurm.conf").parent_path() / kPolicyFileName;
}

std::shared_ptr<const Policy> policy_argument(const Arguments& arguments) {
  if (answering() != nullptr) {
    return policy_in_force().policy;
  }
  const auto path = policy_path(arguments);
  auto text = read_file(path);
  if (!text) {
    throw Failure(text.error().text() + (arguments.has("--policy") ? "" : "; name a policy with --policy"));
  }
  Diagnostics diagnostics;
  auto policy = load_policy({path.string(), std::move(*text)}, files_beside(path), diagnostics);
  if (!policy) {
    print_diagnostics(diagnostics);
    throw bad_input("");
  }
  return policy;
}

ClusterFile cluster_argument(const Arguments& arguments, const Names& users) {
  if (const auto path = arguments.get("--cluster")) {
    Diagnostics diagnostics;
    auto facts = load_cluster_file(read_source(*path), diagnostics);
    print_diagnostics(diagnostics);
    if (!facts) {
      throw bad_input("");
    }
    return std::move(*facts);
  }
  return live_cluster_with(users).facts;
}

std::optional<ClusterFile> optional_cluster_argument(const Arguments& arguments, const Names& users) {
  if (arguments.has("--cluster")) {
    return cluster_argument(arguments);
  }
  auto live = live_cluster_if_any(users);
  return live ? std::optional(std::move(live->facts)) : std::nullopt;
}

std::optional<LiveCluster> live_cluster_if_any(const Names& users) {
  if (std::error_code absent; !std::filesystem::exists(find_slurm_conf().value_or(""), absent)) {
    return std::nullopt;
  }
  try {
    return live_cluster_with(users);
  } catch (const Failure& stop) {
    print_note(std::string("going on without the cluster's facts: ") + stop.what());
    return std::nullopt;
  }
}

Instant time_argument(const Arguments& arguments, const TimeZone& zone) {
  const auto text = arguments.get("--at");
  return text ? or_throw(parse_instant(*text, zone), "--at") : current_instant();
}

User user_named(const ClusterFile& facts, const std::string& name) {
  const auto found = std::ranges::find(facts.users, name, &User::name);
  return found != facts.users.end() ? *found : User{.name = name, .is_operator = name == "root"};
}

}  // namespace tollgate::cli
