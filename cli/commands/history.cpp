#include <fmt/format.h>

#include <algorithm>

#include "cli/install/installation.h"
#include "cli/live/slurm_conf.h"
#include "cli/support/decisions.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "policy/lint/cluster_check.h"
#include "state/policy_history.h"

// `history` and `rollback`.
namespace tollgate::cli {
namespace {

constexpr std::size_t kShortestHash = 6;

std::vector<PastPolicy> past_policies() {
  return or_throw(list_history(StateFolder(state_save_location(read_slurm_conf()))), "run this as root or SlurmUser");
}

/// `which` is how many changes ago, or the start of a hash.
std::size_t place_in_history(const std::vector<PastPolicy>& history, const std::string& which) {
  if (const auto steps = parse_integer(which);
      steps && which.size() < kShortestHash && *steps >= 0 && *steps < std::ssize(history)) {
    return static_cast<std::size_t>(*steps);
  }
  const auto found = std::ranges::find_if(
      history, [&](const PastPolicy& it) { return which.size() >= kShortestHash && it.hash.starts_with(which); });
  if (found == history.end()) {
    throw bad_input(
        fmt::format("the history has no policy `{}`; `tollgate history` lists those that it has", printable(which)));
  }
  return static_cast<std::size_t>(found - history.begin());
}

std::map<std::string, std::string> with_policy_file(PolicyFiles files) {
  files.named[kPolicyFileName] = std::move(files.policy);
  return std::move(files.named);
}

Exit show_past_policy(const PastPolicy& past, const Arguments& arguments) {
  const auto files = with_policy_file(or_throw(read_packed_policy(past.path)));
  if (const auto folder = arguments.get("--out")) {
    for (const auto& [name, content] : files) {
      const std::filesystem::path relative = std::filesystem::path(name).lexically_normal();
      if (lies_outside(name)) {
        print_note(printable(name) + " lies outside the policy's folder, and was not written");
        continue;
      }
      std::filesystem::create_directories((*folder / relative).parent_path());
      or_throw(replace_file(*folder / relative, content, std::filesystem::perms{0640}));
    }
  }
  if (arguments.json()) {
    print_json({{"hash", past.hash}, {"from", format_instant(past.from)}, {"files", files}});
  } else if (!arguments.has("--out")) {
    for (const auto& [name, content] : files) {
      fmt::print("{}{}{}", files.size() > 1 ? fmt::format("==> {} <==\n", printable(name)) : "", content,
                 content.ends_with('\n') ? "" : "\n");
    }
  }
  return Exit::yes;
}

Exit run_history(const Arguments& arguments) {
  const std::vector<PastPolicy> history = past_policies();
  if (const auto which = arguments.get("WHICH"); which || arguments.has("--out")) {
    return show_past_policy(history.at(place_in_history(history, which.value_or("0"))), arguments);
  }
  const TimeZone zone = zone_of_site();
  std::vector<Names> rows;
  Json list = Json::array();
  std::map<std::string, std::string> before;
  for (std::size_t place = history.size(); place-- > 0;) {
    const PastPolicy& past = history[place];
    const auto packed = read_packed_policy(past.path);
    auto files = packed ? with_policy_file(*packed) : before;
    Names changed;
    for (const auto& [name, content] : files) {
      if (!before.contains(name) || before.at(name) != content) {
        changed.push_back(name);
      }
    }
    before = std::move(files);
    rows.push_back({std::to_string(place), format_instant(past.from, zone), past.hash,
                    packed ? printable(join(changed, ", ")) : packed.error().text()});
    list.insert(list.begin(),
                Json{{"back", place}, {"from", format_instant(past.from)}, {"hash", past.hash}, {"changed", changed}});
  }
  rows.push_back({"back", "in force from", "hash", "changed"});
  std::ranges::reverse(rows);
  if (arguments.json()) {
    print_json({{"policies", list}});
  } else if (history.empty()) {
    fmt::print("The controller has recorded no policy yet.\n");
  } else {
    print_table(rows, "");
  }
  return Exit::yes;
}

bool file_holds(const std::filesystem::path& path, const std::string& content) {
  const auto present = read_file(path);
  return present && *present == content;
}

bool is_installed(const PastPolicy& past, const std::filesystem::path& installed) {
  const PolicyFiles files = or_throw(read_packed_policy(past.path));
  return file_holds(installed, files.policy) && std::ranges::all_of(files.named, [&](const auto& it) {
           return file_holds(installed.parent_path() / it.first, it.second);
         });
}

/// Those that `rollback` does not write, and that are not as they were.
Names changed_outside(const PolicyFiles& files, const std::filesystem::path& installed) {
  Names changed;
  for (const auto& [name, content] : files.named) {
    if (lies_outside(name) && !file_holds(installed.parent_path() / name, content)) {
      changed.push_back(name);
    }
  }
  return changed;
}

Exit run_rollback(const Arguments& arguments) {
  const std::vector<PastPolicy> history = past_policies();
  const std::filesystem::path installed = policy_path(arguments);
  const auto old = installed_policy(installed);
  const bool has_loaded = arguments.has("WHICH") || is_installed(history.at(place_in_history(history, "0")), installed);
  if (!has_loaded) {
    print_note("the controller has not loaded the installed files, so the step back is to the policy that is in force");
  }
  const PastPolicy& past =
      history.at(place_in_history(history, arguments.get("WHICH").value_or(has_loaded ? "1" : "0")));
  const PolicyFiles files = or_throw(read_packed_policy(past.path));
  Installation installation(installed, files.policy, [&](const std::string& name) { return files.reader()(name); });
  Diagnostics diagnostics;
  const auto policy = load_policy({installed.string(), files.policy}, installation.reader(), diagnostics);
  const auto live = cluster_if_it_answers();
  if (policy && live) {
    std::ranges::copy(check_against_cluster(*policy, live->facts.cluster, Severity::warning),
                      std::back_inserter(diagnostics));
  }
  if (policy && old) {
    const Severity severity = arguments.has("--force") ? Severity::warning : Severity::error;
    std::ranges::copy(check_replacement(*old, *policy, severity, current_instant()), std::back_inserter(diagnostics));
  }
  print_diagnostics(diagnostics);
  if (!policy || has_errors(diagnostics)) {
    throw bad_input("nothing was installed");
  }
  const Names written = installation.files_to_write();
  Confirmation confirmation = installation.install(live);
  if (const Names changed = changed_outside(files, installed); !changed.empty() && confirmation.status == Exit::yes) {
    confirmation = {Exit::no,
                    fmt::format("this is not the whole way back: {} has changed, and lies outside the policy's "
                                "folder. `tollgate history {}` prints it as it was",
                                printable(join(changed, " and ")), past.hash)};
  }
  if (arguments.json()) {
    print_json({{"hash", past.hash},
                {"changed", !written.empty()},
                {"installed", written},
                {"confirmed", confirmation.doubt.empty()},
                {"reason", confirmation.doubt}});
  } else {
    fmt::print("{} as of {}.{}\n",
               printable(written.empty() ? installed.string() + " is already" : "Installed " + join(written, ", ")),
               format_instant(past.from, policy->zone),
               confirmation.doubt.empty() ? " The controller has loaded it." : "");
  }
  report_doubt(confirmation);
  return Exit::yes;
}

const Registered kHistory({"history",
                           "List the policies that were in force, or print one with its files",
                           {{"WHICH", "", "How many changes back, or a hash"},
                            {"--out", "DIR", "Write its files into this folder"}},
                           run_history});

const Registered kRollback({"rollback",
                            "Put an earlier policy and its files back in force",
                            {{"WHICH", "", "How many changes back, by default 1; or a hash"},
                             kInstalledPolicyOption,
                             {"--force", "", "Let it shorten the decision log"}},
                            run_rollback});

}  // namespace
}  // namespace tollgate::cli
