#include "acct/journal/run_splitter.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "core/file.h"
#include "model/run.h"

namespace tollgate::acct {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kResizesHeader = "tollgate resizes 1\n";
/// Jobs whose end we never hear of are forgotten after this long.
constexpr std::chrono::days kResizeKeptFor{400};

/// Since the job's start. A job that ends while suspended has its end at the suspension.
std::chrono::seconds run_time_of(const JobEnd& job_end, Instant end) {
  if (job_end.suspend_changed < job_end.line.run.start) {
    return end - job_end.line.run.start;
  }
  return job_end.run_before_suspension + (job_end.suspended ? 0s : std::max(end - job_end.suspend_changed, 0s));
}

void complete_allocation(JobEnd& job_end) {
  if (auto tres = parse_tres_counts(job_end.line.run.tres); tres && !tres->empty()) {
    complete_tres(*tres, job_end.mebibytes, job_end.gpus);
    job_end.line.run.tres = format_tres_counts(*tres);
  }
}

}  // namespace

void RunSplitter::load() {
  const auto text = read_file(file_);
  if (!text || !text->starts_with(kResizesHeader)) {
    return;
  }
  std::istringstream lines(text->substr(kResizesHeader.size()));
  for (std::uint32_t id = 0, start = 0, at = 0, run_time = 0; lines >> id >> start >> at >> run_time;) {
    const Resize saved{Instant(start * 1s), Instant(at * 1s), run_time * 1s};
    if (const auto [known, is_new] = resizes_.emplace(id, saved); known->second.at < saved.at) {
      known->second = saved;
    }
  }
}

void RunSplitter::save() const {
  std::string text(kResizesHeader);
  for (const auto& [id, resize] : resizes_) {
    text += fmt::format("{} {} {} {}\n", id, resize.job_start.time_since_epoch().count(),
                        resize.at.time_since_epoch().count(), resize.run_time.count());
  }
  // If this fails, so does the journal beside it, which says so.
  std::ignore = replace_file(file_, text, std::filesystem::perms{0600});
}

JournalLine RunSplitter::run_of(JobEnd job_end) {
  FinishedRun& run = job_end.line.run;
  run.state = final_state(run.state).value_or("CANCELLED");
  if (!run.started) {
    run.start = run.end;
    run.tres.clear();
    return std::move(job_end.line);
  }
  // The run keeps its start, by which sacct's record of it is known again.
  if (job_end.is_booting && job_end.used_when_lowered == 0s && job_end.resized < run.start) {
    run.started = false;
    run.end = std::max(run.end, run.start);
    run.tres.clear();
    return std::move(job_end.line);
  }
  complete_allocation(job_end);
  const Instant job_start = run.start;
  run.end = std::max(job_end.resizing ? job_end.resized : run.end, job_start);
  const std::chrono::seconds run_time = run_time_of(job_end, run.end);
  run.elapsed = run_time;

  // Slurm keeps the time of a resize through a requeue, so an older one is of an earlier run.
  if (job_end.resized >= job_start) {
    load();
    const auto earlier = resizes_.find(run.raw_id);
    const bool remembered = earlier != resizes_.end() && earlier->second.job_start == job_start;
    if (remembered && (job_end.resizing || earlier->second.at == job_end.resized)) {
      run.start = earlier->second.at;
      run.elapsed -= earlier->second.run_time;
    } else if (!job_end.resizing) {
      run.start = job_end.resized;
      run.elapsed -= job_end.suspend_changed < run.start ? run_time_of(job_end, run.start) : run.start - job_start;
    }
    std::erase_if(resizes_, [&](const auto& known) {
      return known.first == run.raw_id || run.end - known.second.at > kResizeKeptFor;
    });
    if (job_end.resizing) {
      resizes_[run.raw_id] = {job_start, run.end, run_time};
    }
    save();
  }
  run.end = std::max(run.end, run.start);
  run.elapsed = std::clamp(run.elapsed, 0s, run.end - run.start);
  if (run.start > job_start) {
    run.before_resize = std::max(run_time - run.elapsed, 0s);
  }
  run.forgiven = std::min(run.elapsed, forgiven_time({run.state, run_time, run.time_limit, job_end.over_time,
                                                      job_end.kill_wait, job_end.used_when_lowered}));
  return std::move(job_end.line);
}

}  // namespace tollgate::acct
