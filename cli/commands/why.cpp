#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "cli/live/submitted_job.h"
#include "cli/questions/passed.h"
#include "cli/support/decisions.h"
#include "cli/support/output.h"
#include "cli/support/refusals.h"

namespace tollgate::cli {
namespace {

JobHistory history_of_job(const Arguments& arguments, const JobQuestion& question) {
  const auto owner = limited_asker() != nullptr ? std::optional(limited_asker()->uid) : std::nullopt;
  return or_throw(find_job_history(log_argument(arguments), question, owner));
}

std::string how_sure(const JobHistory& history) {
  switch (history.match) {
    case JobHistory::Match::exact:
      return "The match is exact.";
    case JobHistory::Match::likely:
      return "The match is likely: one submission has this job's owner, time and name.";
    case JobHistory::Match::alike:
      return fmt::format("The job is one of {} submissions that were alike, and were judged alike.",
                         history.candidates);
    case JobHistory::Match::uncertain:
      return history.candidates == 1
                 ? "The match is uncertain: this submission has the job's owner and time, but differs from it."
                 : fmt::format("The match is uncertain: the job may be any of {} submissions.", history.candidates);
    case JobHistory::Match::none:
      break;
  }
  return "The job's submission is not in the log.";
}

void print_history(const JobHistory& history) {
  const TimeZone zone = zone_of_site();
  fmt::print("{}\n", how_sure(history));
  for (const DecisionRecord& record : history.decisions) {
    fmt::print("\n");
    print_decision(record, zone);
    if (record.hook == "submit" && !record.command.empty() && record.partition.empty()) {
      fmt::print("  Neither an option nor a rule named a partition, so Slurm chose it.\n");
    }
  }
  if (history.left_out > 0) {
    fmt::print("\n{} left out.\n", counted(history.left_out, "more decision"));
  }
}

std::uint32_t asking_uid() { return answering() != nullptr ? answering()->asker.uid : ::getuid(); }

/// An operator who names a user also sees audits and rules' errors.
Exit run_why_refused(const Arguments& arguments) {
  const auto user = arguments.get("--user");
  const auto uid = user ? uid_named(*user) : asking_uid();
  if (!uid) {
    throw Failure(fmt::format("there is no user `{}`", printable(*user)));
  }
  const bool for_operator = user && limited_asker() == nullptr;
  print_refusals(or_throw(find_refusals(log_argument(arguments), *uid, for_operator)), arguments.json());
  return Exit::yes;
}

Exit run_why(const Arguments& arguments) {
  if (arguments.has("JOBID") && arguments.has("--user")) {
    throw Failure("give only one of JOBID and --user");
  }
  if (!arguments.has("--log")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));  // for a decision of this moment to reach the log
  }
  if (!arguments.has("JOBID")) {
    return run_why_refused(arguments);
  }
  const std::string named = *arguments.get("JOBID");
  const JobHistory history = history_of_job(arguments, question_about_job(named));
  if (history.decisions.empty()) {
    throw bad_input(fmt::format("the decision log has nothing on job {} that you may see", printable(named)));
  }
  arguments.json() ? print_json(Json::parse(format_job_history(history))) : print_history(history);
  return Exit::yes;
}

const Registered kWhy({"why",
                       "Show your latest refusals, or what the rules made of one of your jobs",
                       {{"JOBID", "", "Such as 1234, 1234_5 or 1234+1"},
                        {"--user", "NAME", "This user's refusals; for operators"},
                        kLogOption},
                       run_why});

}  // namespace
}  // namespace tollgate::cli
