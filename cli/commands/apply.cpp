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
  /// Absent if it does not load.
  std::optional<std::string> hash;
  bool is_installed = false;
  std::optional<PolicyDiff> diff;
  std::optional<TestSummary> tests;
};

Installation::NewContent files_of(const Source& draft) {
  return [folder = home_of(draft).parent_path()](const std::string& name) {
    return std::filesystem::exists(folder / name) ? std::optional(read_file(folder / name)) : std::nullopt;
  };
}

/// What `check` finds in the new policy. A fault that the installed one has too is only a warning, so that a change to
/// the cluster stops no other edit.
Diagnostics faults_found(const Policy& policy, const Policy* old, const auto& check) {
  Diagnostics found = check(policy);
  if (old == nullptr || !has_errors(found)) {
    return found;
  }
  const Diagnostics known = check(*old);
  for (Diagnostic& fault : found) {
    if (std::ranges::any_of(known,
                            [&](const Diagnostic& it) { return it.id == fault.id && it.message == fault.message; })) {
      fault.is_grave = false;
    }
  }
  return policy.without_accepted(std::move(found));
}

Preview preview_of(const Source& draft, const Arguments& arguments, const std::optional<LiveCluster>& live,
                   Installation& installation) {
  Preview preview;
  Diagnostics& diagnostics = preview.diagnostics;
  const auto add = [&](const Diagnostics& found) { diagnostics.insert(diagnostics.end(), found.begin(), found.end()); };
  const auto policy = load_policy(draft, installation.reader(), diagnostics);
  if (!policy) {
    print_diagnostics(diagnostics);
    return preview;
  }
  preview.hash = installation.hash();
  static_cast<void>(with_live_tables(policy, installation.reader(), policy_path(arguments)));  // for its notes
  std::optional<NamedCluster> cluster;
  if (arguments.has("--cluster") || live) {
    cluster = arguments.has("--cluster") ? with_names(cluster_argument(arguments)) : with_names(*live, *policy);
  }
  const Instant now = current_instant();
  const auto old = installed_policy(policy_path(arguments));
  add(faults_found(*policy, old.get(), [&](const Policy& it) {
    Diagnostics found;
    examine_policy(it, cluster ? &*cluster : nullptr, Severity::error, now, found);
    return found;
  }));
  const Severity severity = arguments.has("--force") ? Severity::warning : Severity::error;
  if (old) {
    add(check_replacement(*old, *policy, severity, now));
  }
  if (cluster && !has_errors(diagnostics)) {
    add(faults_found(*policy, old.get(),
                     [&](const Policy& it) { return try_plain_jobs(it, *cluster, severity, now); }));
  }
  print_diagnostics(diagnostics);
  if (has_errors(diagnostics)) {
    return preview;
  }
  // The cases read job scripts too, which must not be installed.
  Installation for_tests(policy_path(arguments), draft.text, files_of(draft));
  preview.tests = run_tests_beside(draft, for_tests.reader(), cluster ? &cluster->facts : nullptr);
  preview.is_installed = installation.files_to_write().empty();
  if (old && cluster && !preview.is_installed) {
    preview.diff = diff_policies(*old, *policy, cluster->facts, now);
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
  if (fails_tests && !arguments.has("--force")) {
    return "nothing was installed: the tests do not pass. Mend the policy or the tests, or add --force";
  }
  return "";
}

Json preview_json(const Preview& preview, Json result) {
  result["hash"] = preview.hash ? Json(*preview.hash) : Json();
  result["diagnostics"] = diagnostics_json(preview.diagnostics);
  result["differences"] = preview.diff ? Json(preview.diff->differences.size()) : Json();
  if (preview.is_installed) {
    result["differences"] = 0;
  }
  const auto& tests = preview.tests;
  result["tests"] = tests ? Json{{"valid", tests->ran}, {"passed", tests->passed}, {"failed", tests->failed}} : Json();
  return result;
}

Exit run_apply(const Arguments& arguments) {
  const Source draft = read_draft(*arguments.get("POLICY"), arguments);
  const auto live = cluster_if_it_answers();
  Installation installation(policy_path(arguments), draft.text, files_of(draft));
  const Preview preview = preview_of(draft, arguments, live, installation);

  const bool is_dry_run = arguments.has("--dry-run");
  const std::string objection = objection_to(preview, installation, arguments);
  const Names files = objection.empty() ? installation.files_to_write() : Names();
  Confirmation confirmation{objection.empty() ? Exit::yes : Exit::no, objection};
  if (objection.empty()) {
    confirmation = is_dry_run ? Confirmation{.doubt = "this is a dry run"} : installation.install(live);
  }

  if (arguments.json()) {
    print_json(preview_json(preview, {{"changed", !files.empty()},
                                      {"installed", is_dry_run ? Names() : files},
                                      {"confirmed", confirmation.doubt.empty()},
                                      {"reason", confirmation.doubt}}));
  } else {
    const std::string_view loaded = confirmation.doubt.empty() ? " The controller has loaded it." : "";
    if (files.empty() && objection.empty()) {
      fmt::print("{} is unchanged.{}\n", printable(policy_path(arguments).string()), loaded);
    } else if (!files.empty()) {
      fmt::print("{} {}.{}\n", is_dry_run ? "Would install" : "Installed", printable(join(files, ", ")), loaded);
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
                          kBaseOption,
                          kClusterOption,
                          {"--dry-run", "", "Do every check, and install nothing"},
                          {"--strict", "", "Refuse for a warning that `accept_warnings` lacks"},
                          {"--force", "",
                           "Overwrite tables edited in place, let tests and plain jobs fail, and shorten the log"}},
                         run_apply});

}  // namespace
}  // namespace tollgate::cli
