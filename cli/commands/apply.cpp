#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/test.h"
#include "cli/diff/diff.h"
#include "cli/examine/examine.h"
#include "cli/install/installation.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "policy/lint/cluster_check.h"

namespace tollgate::cli {
namespace {

/// What is found out about a new policy before it is installed.
struct Preview {
  Diagnostics diagnostics;
  std::optional<PolicyDiff> diff;
  std::optional<TestSummary> tests;
};

Preview preview_of(const Source& draft, const Arguments& arguments, const std::optional<LiveCluster>& live,
                   const ReadNamedFile& read_named_file) {
  Preview preview;
  Diagnostics& diagnostics = preview.diagnostics;
  const auto policy = load_policy(draft, read_named_file, diagnostics);
  std::optional<NamedCluster> cluster;
  const Instant now = current_instant();
  if (policy) {
    static_cast<void>(with_live_tables(policy, read_named_file, policy_path(arguments)));  // for its notes
    if (arguments.has("--cluster") || live) {
      cluster = arguments.has("--cluster") ? with_names(cluster_argument(arguments)) : with_names(*live, *policy);
    }
    examine_policy(*policy, cluster ? &*cluster : nullptr, Severity::error, now, diagnostics);
  }
  const auto old = has_errors(diagnostics) ? nullptr : installed_policy(policy_path(arguments));
  const Severity severity = arguments.has("--force") ? Severity::warning : Severity::error;
  if (old) {
    std::ranges::copy(check_replacement(*old, *policy, severity, now), std::back_inserter(diagnostics));
  }
  if (cluster && !has_errors(diagnostics)) {
    std::ranges::copy(try_plain_jobs(*policy, *cluster, severity, now), std::back_inserter(diagnostics));
  }
  print_diagnostics(diagnostics);
  if (!has_errors(diagnostics)) {
    preview.tests = run_tests_beside(draft.name, read_named_file, cluster ? &cluster->facts : nullptr);
    preview.diff = old && cluster ? std::optional(diff_policies(*old, *policy, cluster->facts, now)) : std::nullopt;
  }
  return preview;
}

/// Empty if it may be installed.
std::string objection_to(const Preview& preview, const Installation& installation, const Arguments& arguments) {
  if (has_errors(preview.diagnostics)) {
    return "nothing was installed";
  }
  if (const Names edited = installation.edited_in_place(); !edited.empty() && !arguments.has("--force")) {
    return fmt::format(
        "nothing was installed: {} was edited in place since it was applied. Copy it beside the new policy, remove the "
        "copy that is there, or overwrite it with --force",
        printable(join(edited, " and ")));
  }
  const bool fails_tests = preview.tests && (!preview.tests->ran || preview.tests->failed > 0);
  if (arguments.has("--strict") && (fails_tests || !preview.diagnostics.empty())) {
    return fmt::format("nothing was installed: --strict allows no {}", fails_tests ? "failed test" : "warning");
  }
  return "";
}

Json preview_json(const Preview& preview, Json result) {
  result["diagnostics"] = diagnostics_json(preview.diagnostics);
  result["differences"] = preview.diff ? Json(preview.diff->differences.size()) : Json();
  const auto& tests = preview.tests;
  result["tests"] = tests ? Json{{"valid", tests->ran}, {"passed", tests->passed}, {"failed", tests->failed}} : Json();
  return result;
}

Exit run_apply(const Arguments& arguments) {
  const Source draft = read_source(*arguments.get("POLICY"));
  const auto live = cluster_if_it_answers();
  Installation installation(policy_path(arguments), draft.text, [&](const std::string& name) {
    const auto path = std::filesystem::path(draft.name).parent_path() / name;
    return std::filesystem::exists(path) ? std::optional(read_file(path)) : std::nullopt;
  });
  const Preview preview = preview_of(draft, arguments, live, installation.reader());

  const bool is_dry_run = arguments.has("--dry-run");
  const std::string objection = objection_to(preview, installation, arguments);
  const Names files = objection.empty() ? installation.files_to_write() : Names();
  Confirmation confirmation{objection.empty() ? Exit::yes : Exit::no, objection};
  if (objection.empty()) {
    confirmation = is_dry_run ? Confirmation{.doubt = "this is a dry run"} : installation.install(live);
  }

  if (arguments.json()) {
    print_json(preview_json(preview, {{"installed", is_dry_run ? Names() : files},
                                      {"confirmed", confirmation.doubt.empty()},
                                      {"reason", confirmation.doubt}}));
  } else {
    if (!files.empty()) {
      fmt::print("{} {}.{}\n", is_dry_run ? "Would install" : "Installed", printable(join(files, ", ")),
                 confirmation.doubt.empty() ? " The controller has loaded it." : "");
    }
    fmt::print("{}{}", preview.diff ? preview.diff->summary() + '\n' : "",
               preview.tests ? preview.tests->text + '\n' : "");
  }
  if (!is_dry_run || !objection.empty()) {
    report_doubt(confirmation);
  }
  return Exit::yes;
}

const Registered kApply({"apply",
                         "Check a policy, install it and confirm that the controller loaded it",
                         {{"POLICY", "", "The new policy", true},
                          kInstalledPolicyOption,
                          kClusterOption,
                          {"--dry-run", "", "Do every check, and install nothing"},
                          {"--strict", "", "Refuse for any warning or failed test"},
                          {"--force", "",
                           "Overwrite tables edited in place, let plain jobs fail, and shorten the log"}},
                         run_apply});

}  // namespace
}  // namespace tollgate::cli
