#include <fmt/format.h>

#include <algorithm>

#include "cli/examine/examine.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "cli/support/output.h"
#include "state/policy_files.h"

namespace tollgate::cli {
namespace {

Exit run_check(const Arguments& arguments) {
  const std::string path = arguments.has("POLICY") ? *arguments.get("POLICY") : policy_path(arguments).string();
  Diagnostics diagnostics;
  const Source draft = read_draft(path, arguments);
  PolicyFiles files{draft.text, {}};
  const auto read_and_keep = [&files, read = files_beside(home_of(draft))](const std::string& name) {
    auto content = read(name);
    if (content) {
      files.named[name] = *content;
    }
    return content;
  };
  const auto policy = load_policy(draft, read_and_keep, diagnostics);
  std::optional<NamedCluster> cluster;
  if (policy) {
    static_cast<void>(with_live_tables(policy));  // for its notes: no verdict rests on a live table
    if (arguments.has("--cluster")) {
      cluster = with_names(cluster_argument(arguments));
    } else if (auto live = live_cluster_if_any()) {
      cluster = with_names(std::move(*live), *policy);
    }
    const Instant now = time_argument(arguments, policy->zone);
    // The policy may be meant for another cluster than the one that happens to run here.
    examine_policy(*policy, cluster ? &*cluster : nullptr,
                   arguments.has("--cluster") ? Severity::error : Severity::warning, now, diagnostics);
    if (cluster && !has_errors(diagnostics)) {
      std::ranges::copy(try_plain_jobs(*policy, *cluster, Severity::warning, now), std::back_inserter(diagnostics));
    }
  }
  const ClusterFile* facts = cluster ? &cluster->facts : nullptr;
  const auto warnings =
      static_cast<std::size_t>(std::ranges::count(diagnostics, Severity::warning, &Diagnostic::severity));
  const bool valid = policy && !has_errors(diagnostics);

  print_diagnostics(diagnostics);
  if (arguments.json()) {
    print_json({{"valid", valid},
                {"policy", path},
                {"hash", policy ? Json(files.hash()) : Json()},
                {"cluster", facts != nullptr ? Json(facts->cluster.name) : Json()},
                {"errors", diagnostics.size() - warnings},
                {"warnings", warnings},
                {"diagnostics", diagnostics_json(diagnostics)}});
  } else if (valid) {
    fmt::print("{} is valid{}: {}{}\n", printable(path),
               facts != nullptr ? " for " + printable(facts->cluster.name) : "", counted(policy->rules.size(), "rule"),
               warnings == 0 ? "" : ", " + counted(warnings, "warning"));
  }
  return valid && (warnings == 0 || !arguments.has("--strict")) ? Exit::yes : Exit::no;
}

const Registered kCheck({"check",
                         "Validate a policy, and warn of what may not work as meant",
                         {{"POLICY", "", "The policy; by default the installed one"},
                          {"--policy", "FILE", "The same as POLICY"},
                          kBaseOption,
                          kClusterOption,
                          kAtOption,
                          {"--strict", "", "Fail on a warning that `accept_warnings` lacks"}},
                         run_check});

}  // namespace
}  // namespace tollgate::cli
