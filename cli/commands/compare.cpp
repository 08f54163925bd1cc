#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/compare/output.h"
#include "cli/compare/traffic.h"
#include "cli/compare/trials.h"
#include "cli/live/live_cluster.h"
#include "cli/support/decisions.h"
#include "cli/support/inputs.h"
#include "cli/support/live_tables.h"
#include "core/file.h"
#include "policy/fields/fields.h"
#include "state/folder.h"
#include "state/status.h"

namespace tollgate::cli {
namespace {

constexpr std::int64_t kUsualRate = 100;
constexpr std::size_t kSendersByAccount = 6;
constexpr std::size_t kMostSenders = 20;

std::optional<std::int64_t> positive_argument(const Arguments& arguments, const char* option) {
  const auto text = arguments.get(option);
  const auto number = text ? parse_integer(*text) : std::nullopt;
  if (text && number.value_or(0) < 1) {
    throw Failure(fmt::format("{} takes a whole number above 0, not `{}`", option, *text));
  }
  return number;
}

void check_ignored_fields(const Arguments& arguments) {
  for (const std::string& name : arguments.all("--ignore")) {
    if (!name.starts_with("job_desc.") && find_field(job_fields(), name) == nullptr) {
      throw Failure(fmt::format(
          "--ignore: there is no field `{}`; give it once for each name that follows `rewritten:`", printable(name)));
    }
  }
}

void require_both_plugins(const LiveCluster& live) {
  const Names plugins = split(live.config.text("JobSubmitPlugins"), ',');
  if (plugins.size() < 2 || !plugins.front().ends_with("tollgate_before") || !plugins.back().ends_with("tollgate")) {
    throw Failure(
        "nothing is compared unless JobSubmitPlugins starts with tollgate_before and ends with tollgate, as "
        "in tollgate_before,lua,tollgate; then restart slurmctld");
  }
}

std::string hash_in_force(const LiveCluster& live) {
  const Status status = or_throw(read_status(StateFolder(live.config.text("StateSaveLocation"))));
  if (!status.loaded) {
    throw Failure("the controller has no policy; see `tollgate status`");
  }
  return status.loaded->hash;
}

/// By default it is the one beside slurm.conf, if job_submit/lua is in the chain.
std::optional<compare::ScriptText> script_argument(const Arguments& arguments, const std::optional<LiveCluster>& live) {
  if (const auto named = arguments.get("--script")) {
    return compare::read_script_text(or_throw(read_file(*named)));
  }
  const auto conf = find_slurm_conf();
  if (!live || !conf || live->config.text("JobSubmitPlugins").find("lua") == std::string::npos) {
    return std::nullopt;
  }
  const auto text = read_file(conf->parent_path() / "job_submit.lua");
  return text ? std::optional(compare::read_script_text(*text)) : std::nullopt;
}

/// Those whom the policy or the script names, or whose account they name, and a few from other accounts.
Names usual_senders(const LiveCluster& live, const Policy& policy, std::set<std::string> named) {
  for (const ClusterReference& reference : policy.references) {
    named.insert(reference.name);
  }
  const auto can_send = [](const std::string& user) {
    const passwd* entry = ::getpwnam(user.c_str());
    return entry != nullptr && entry->pw_uid != 0 && (::geteuid() == 0 || ::geteuid() == entry->pw_uid);
  };
  Names senders;
  std::set<std::string> accounts;
  for (const auto& [user, account] : read_live_memberships(live)) {
    const bool is_new_account = !accounts.contains(account);
    const bool is_wanted =
        named.contains(user) || (is_new_account && (named.contains(account) || accounts.size() < kSendersByAccount));
    if (is_wanted && senders.size() < kMostSenders && can_send(user)) {
      add_once(senders, user);
      accounts.insert(account);
    }
  }
  if (senders.empty()) {
    throw Failure("found no user to send requests as; name some with --user");
  }
  return senders;
}

/// Slurm accepts a job whose script fails, and says so only in its log.
class ScriptFailures {
 public:
  explicit ScriptFailures(const LiveCluster& live) : log_(live.config.text("SlurmctldLogFile")) {
    log_.seekg(0, std::ios::end);
  }

  void note_new() {
    std::size_t count = 0;
    std::string first;
    for (std::string line; std::getline(log_, line);) {
      const std::size_t mark = line.find("/lua: ");
      if (mark != std::string::npos && line.find("error: ") < mark && count++ == 0) {
        first = line.substr(mark + std::string_view("/lua: ").size());
      }
    }
    if (count > 0) {
      print_note(fmt::format("the script failed on {}, which Slurm then accepts as the script left them: {}",
                             counted(count, "request"), printable(first)));
    }
  }

 private:
  std::ifstream log_;
};

compare::Report generated_report(const Arguments& arguments, const Policy& policy) {
  std::optional<LiveCluster> live = read_live_cluster();
  require_both_plugins(*live);
  std::ignore = hash_in_force(*live);
  const compare::TrialTerms terms{.ignored_fields = arguments.all("--ignore"),
                                  .requests = positive_argument(arguments, "--requests"),
                                  .rate = positive_argument(arguments, "--rate").value_or(kUsualRate),
                                  .stops_at_first = arguments.has("--fail-fast")};
  const compare::ScriptText script = script_argument(arguments, live).value_or(compare::ScriptText());
  const Names senders =
      arguments.has("--user") ? distinct(arguments.all("--user")) : usual_senders(*live, policy, script.texts);
  read_live_users(*live, senders);
  std::vector<User> users;
  std::ranges::transform(senders, std::back_inserter(users),
                         [&](const auto& it) { return user_named(live->facts, it); });
  live->facts.users = std::move(users);
  print_note(
      fmt::format("the script runs for real on each request, with whatever else it does. No job is created. "
                  "The senders are {}",
                  printable(join(senders, ", "))));
  ScriptFailures failures(*live);
  compare::Report report = compare::run_trials(policy, live->facts, script, terms);
  failures.note_new();
  return report;
}

compare::Report traffic_report(const Arguments& arguments, const Policy& policy) {
  for (const char* option : {"--user", "--requests", "--rate", "--fail-fast"}) {
    if (arguments.has(option)) {
      throw Failure(fmt::format("{} goes with --generate", option));
    }
  }
  std::optional<LiveCluster> live = arguments.has("--log") ? std::nullopt : std::optional(read_live_cluster());
  const auto since = moment_argument(arguments, "--since", policy.zone, current_instant());
  compare::Traffic traffic({.log = log_argument(arguments),
                            .since = since,
                            .policy_hash = live && !since ? hash_in_force(*live) : "",
                            .ignored_fields = arguments.all("--ignore")});
  if (traffic.of_other_policies > 0) {
    print_note(fmt::format("left out {} under earlier policies; --since takes them in",
                           counted(traffic.of_other_policies, "request")));
  }
  if (live && traffic.report.compared == 0) {
    require_both_plugins(*live);
  }
  Names owners;
  for (const auto& [cause, difference] : traffic.report.differences) {
    add_once(owners, difference.example.user);
  }
  if (live && !owners.empty()) {
    read_live_users(*live, owners);
  }
  const auto script = script_argument(arguments, live);
  traffic.cut_down(policy, live ? &live->facts : nullptr, script ? &*script : nullptr);
  return std::move(traffic.report);
}

Exit run_compare(const Arguments& arguments) {
  if (arguments.has("--generate") && (arguments.has("--since") || arguments.has("--log"))) {
    throw Failure("--generate counts only its own requests, so it takes neither --since nor --log");
  }
  check_ignored_fields(arguments);
  const auto cases = arguments.get("--tests");
  if (cases) {
    compare::check_room_for_cases(*cases);
  }
  const auto policy = with_live_tables(policy_argument(arguments));
  const compare::Report report =
      arguments.has("--generate") ? generated_report(arguments, *policy) : traffic_report(arguments, *policy);
  if (arguments.json()) {
    print_json(compare::report_json(report, *policy));
  } else {
    compare::print_report(report, *policy);
  }
  if (cases && !report.differences.empty()) {
    compare::write_cases(report, *cases);
  }
  if (report.was_interrupted && report.differences.empty()) {
    throw Failure("interrupted before the search was done");
  }
  if (report.was_interrupted) {
    print_note("interrupted, so there may be more differences");
  }
  if (report.compared == 0) {
    throw Failure("no request has been compared yet, so nothing is known");
  }
  return report.differences.empty() ? Exit::yes : Exit::no;
}

const Registered kCompare(
    {"compare",
     "Find requests that the policy alone would treat otherwise than the job_submit script does",
     {{"--since", "TIME", "Count requests since then, or in the last 7d; by default those under the policy in force"},
      {"--generate", "", "Send made-up requests for a minute, and count only those"},
      {"--script", "FILE", "Whose numbers and names to try; by default job_submit.lua beside slurm.conf"},
      {"--user", "NAME", "With --generate, who sends them; by default a few from different accounts", false, true},
      {"--requests", "NUMBER", "With --generate, send so many, however long that takes"},
      {"--rate", "NUMBER", "With --generate, the most a second; by default 100"},
      {"--fail-fast", "", "With --generate, stop at the first difference"},
      {"--ignore", "FIELD", "A field that may differ", false, true},
      {"--tests", "FILE", "Write the differences there, as cases for tests.yaml"},
      kLogOption,
      kPolicyOption},
     run_compare});

}  // namespace
}  // namespace tollgate::cli
