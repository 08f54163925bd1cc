#include "cli/diff/diff.h"

#include <fmt/format.h>

#include "cli/diff/recorded.h"
#include "cli/diff/report.h"
#include "cli/live/live_cluster.h"
#include "cli/live/slurm_conf.h"
#include "cli/support/decisions.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "core/units.h"
#include "state/folder.h"

namespace tollgate::cli {
namespace {

/// An invalid file stops with 2, since 1 means that the policies differ.
std::shared_ptr<const Policy> policy_to_compare(const std::string& path) {
  Diagnostics diagnostics;
  auto policy = load_policy(read_source(path), files_beside(path), diagnostics);
  if (!policy) {
    print_diagnostics(diagnostics);
    throw Failure("");
  }
  return with_live_tables(policy);
}

ClusterFile cluster_with_all_users(const Arguments& arguments) {
  try {
    if (arguments.has("--cluster")) {
      return cluster_argument(arguments);
    }
    LiveCluster live = read_live_cluster();
    read_live_users(live);
    return std::move(live.facts);
  } catch (const Failure& stop) {
    throw Failure(std::string(stop.what()) +
                  (arguments.has("--cluster") ? "" : "; away from the cluster, name a cluster file with --cluster"));
  }
}

std::vector<RecordedRequest> requests_to_replay(const Arguments& arguments, Instant now, const TimeZone& zone) {
  const auto since = moment_argument(arguments, "--since", zone, now);
  if (!since && arguments.has("--log")) {
    throw Failure("--log goes with --since");
  }
  return since ? read_recorded_requests(log_argument(arguments), *since) : std::vector<RecordedRequest>();
}

Exit run_diff(const Arguments& arguments) {
  const auto old_policy = policy_to_compare(*arguments.get("OLD"));
  const auto new_policy = policy_to_compare(*arguments.get("NEW"));
  const TimeZone& zone = new_policy->zone;
  const Instant now = time_argument(arguments, zone);
  const ClusterFile facts = cluster_with_all_users(arguments);
  const PolicyDiff found =
      diff_policies(*old_policy, *new_policy, facts, now, requests_to_replay(arguments, now, zone));
  if (arguments.json()) {
    print_json(differences_json(found, zone));
  } else {
    print_differences(found, now, zone);
    fmt::print("{}\nThis is a search, so it can miss a difference.\n", found.summary());
  }
  return found.differences.empty() ? Exit::yes : Exit::no;
}

const Registered kDiff({"diff",
                        "Search for requests that two policies judge differently",
                        {{"OLD", "", "The policy before the change", true},
                         {"NEW", "", "The policy after it", true},
                         kClusterOption,
                         {"--since", "TIME",
                          "Also try the submissions logged since then, or in the last 7d, and count them by user"},
                         {"--log", "FILE", "With --since, a decisions.jsonl; by default the controller's"},
                         kAtOption},
                        run_diff});

}  // namespace
}  // namespace tollgate::cli
