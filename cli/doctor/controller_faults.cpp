#include <fmt/format.h>
#include <re2/re2.h>

#include "cli/doctor/faults.h"
#include "cli/live/state_room.h"
#include "core/units.h"
#include "state/status.h"

namespace tollgate::cli {
namespace {

void check_policy_in_force(const DoctorInput& input, const Status& status, DoctorReport& report) {
  if (std::error_code absent; !std::filesystem::equivalent(status.policy_path, input.policy_path, absent)) {
    report.notes.push_back("the controller reads another policy, " + status.policy_path);
    return;
  }
  // A file that loads here can still be refused there: for who may write it, or because SlurmUser cannot read it.
  if (const auto& failure = status.last_failure; failure && failure->current) {
    const std::string cause = join(split(failure->diagnostics, '\n'), " ");
    std::string command;
    const bool names_command = RE2::PartialMatch(cause, "run `([^`]+)`", &command);
    report.faults.push_back(
        {"policy-refused",
         fmt::format("the controller {}: {}", status.loaded ? "keeps an older policy" : "refuses every job", cause),
         names_command ? "run" : "let SlurmUser read the policy and the files that it names",
         names_command ? command : "chmod a+r " + status.policy_path});
  }
}

}  // namespace

void find_controller_faults(const DoctorInput& input, DoctorReport& report) {
  if (!input.live || !lists_tollgate(input.live->config.text("JobSubmitPlugins"))) {
    return;
  }
  const std::filesystem::path location = state_save_location(input.conf);
  const StateFolder folder(location);
  if (!state_is_in_reach(input.conf)) {
    report.notes.push_back(
        fmt::format("the plugin's own status was not checked: {} is out of reach; run this as root on the controller",
                    location.string()));
    return;
  }
  const auto status = read_status(folder);
  const std::string inspect = fmt::format("df {0} && ls -ld {0} {1}", location.string(), folder.path().string());
  const StateRoom room = read_state_room(input.conf);
  for (const std::string& problem : room.problems) {
    report.faults.push_back(
        {"controller-problem", problem, "free some space; the plugin then goes on by itself", inspect});
  }
  const bool is_silent = !status || status->is_stale(input.now);
  if (is_silent && room.is_full) {
    return;
  }
  if (is_silent) {
    report.faults.push_back(
        {"controller-silent",
         status ? fmt::format("the plugin last wrote its status {} ago", format_duration(input.now - status->heartbeat))
                : status.error().text(),
         "see that SlurmUser can write to the state folder", inspect});
    return;
  }
  if (input.policy) {
    check_policy_in_force(input, *status, report);
  }
  for (const std::string& problem : status->problems) {
    if (contains(room.problems, problem)) {
      continue;
    }
    report.faults.push_back({"controller-problem", problem,
                             "mend that cause; the plugin tries again by itself, and this shows when it succeeds",
                             "tollgate status"});
  }
}

}  // namespace tollgate::cli
