#include "cli/live/submitted_job.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "cli/questions/passed.h"
#include "cli/support/command.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

struct ListedRun {
  std::uint32_t own_id = 0;
  std::uint32_t whole_id = 0;
  /// Such as "_3", "_[4-9]" or "+1".
  std::string part;
  /// Slurm dates a requeued job's submission anew.
  bool was_requeued = false;
  SubmittedJob job;
};

/// The last column is a number, which only squeue's rows use: the count of restarts.
std::vector<ListedRun> runs_listed_by(Names command) {
  static const RE2 kRow(R"((?ms)^(\d+)\|(\d+)([^|]*)\|(\d+)\|(\d+)\|([^|]*)\|([^|]*)\|(.*?)\|(\d+)\|$)", RE2::Latin1);
  command.insert(command.begin(), {"env", "SLURM_TIME_FORMAT=%s"});
  const auto output = output_of(command);
  std::vector<ListedRun> runs;
  const std::string text = output ? *output : "";
  re2::StringPiece rest(text);
  ListedRun run;
  std::int64_t submitted = 0;
  std::int64_t last = 0;
  // A job's name may hold a newline.
  while (RE2::FindAndConsume(&rest, kRow, &run.own_id, &run.whole_id, &run.part, &run.job.uid, &submitted,
                             &run.job.partition, &run.job.account, &run.job.name, &last)) {
    run.job.at = instant_of(submitted);
    run.was_requeued = last > 0;
    runs.push_back(run);
  }
  // PrivateData hides no job from SlurmUser.
  if (const Asker* asker = limited_asker()) {
    std::erase_if(runs, [&](const ListedRun& it) { return !asker->sees_user(it.job.uid); });
  }
  return runs;
}

std::vector<ListedRun> runs_of_job(std::uint32_t id, const std::string& task = "") {
  const std::string jobs = fmt::format("--jobs={}{}", id, task);
  auto queued =
      runs_listed_by({"squeue", "--noheader", "--states=all", task.empty() ? "--all" : "--array", jobs,
                      "--Format=JobID:|,JobArrayID:|,UserID:|,SubmitTime:|,Partition:|,Account:|,Name:|,RestartCnt:|"});
  // Only the database has a job's earlier runs.
  if (!queued.empty() && std::ranges::none_of(queued, &ListedRun::was_requeued)) {
    return queued;
  }
  auto runs = runs_listed_by({"sacct", "--noheader", "--parsable", "--allocations", "--duplicates", "--allusers", jobs,
                              "--format=JobIDRaw,JobID,UID,Submit,Partition,Account,JobName,JobIDRaw"});
  std::ranges::stable_sort(runs, {}, [](const ListedRun& run) { return run.job.at; });
  // An earlier job may have had the same id.
  const SubmittedJob latest = !queued.empty() ? queued.front().job : runs.empty() ? SubmittedJob() : runs.back().job;
  std::erase_if(runs, [&](const ListedRun& run) { return run.job.uid != latest.uid; });
  return runs;
}

}  // namespace

JobQuestion question_about_job(const std::string& named) {
  JobQuestion question;
  std::string part;
  if (!RE2::FullMatch(named, R"((\d+)((?:[_+]\d+)?))", &question.job_id, &part) || question.job_id == 0) {
    throw Failure(fmt::format("`{}` is not a job id; write it like 1234, 1234_5 or 1234+1", printable(named)));
  }
  std::vector<ListedRun> runs = runs_of_job(question.job_id, part.starts_with('_') ? part : "");
  const auto meant = std::ranges::find_if(runs, [&](const ListedRun& run) {
    return part.empty() ? run.own_id == question.job_id && run.whole_id != run.own_id : run.part == part;
  });
  if (meant != runs.end()) {
    question.part_id = meant->own_id;
    if (std::exchange(question.job_id, meant->whole_id) != meant->whole_id) {
      runs = runs_of_job(question.job_id);
    }
  } else if (!runs.empty() && runs.front().part.starts_with('_') && part.starts_with('_')) {
    question.part_id = question.job_id;  // the task has no record of its own yet
  } else if (!part.empty() && !(runs.empty() ? runs_of_job(question.job_id) : runs).empty()) {
    throw bad_input(fmt::format("job {} has no part `{}`", question.job_id, part));
  }
  std::erase_if(runs, [](const ListedRun& run) { return run.part.starts_with('+') && run.part != "+0"; });
  if (!runs.empty()) {
    question.submitted = std::ranges::min(runs, {}, [](const ListedRun& run) { return run.job.at; }).job;
  }
  return question;
}

}  // namespace tollgate::cli
