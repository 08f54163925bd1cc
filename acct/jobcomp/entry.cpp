// The table that jobcomp_tollgate.so looks up in the engine. No exception gets past its functions.

#include <fmt/format.h>

#include <atomic>

#include "acct/journal/journaller.h"
#include "core/text.h"
#include "core/thread.h"
#include "model/run.h"
#include "runs/segments.h"
#include "slurm/boundary/journal.h"
#include "slurm/plugin.h"
#include "slurm/run_time.h"
#include "state/collect_status.h"

namespace tollgate::acct {
namespace {

using slurm::text_of;

/// Null outside slurmctld. One that has a thread is never destroyed, since `exit` would do so under that thread.
std::atomic<Journaller*> running_journaller = nullptr;
bool has_thread = false;
std::atomic<tg_log_line*> slurm_log = nullptr;

void log_line(bool is_error, const std::string& line) { slurm_log.load()(is_error, ("tollgate: " + line).c_str()); }

template <typename Action>
void guarded(Action work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    slurm_log.load()(true, "tollgate: the accounting plugin has met an error; run `tollgate reconcile`:");
    slurm_log.load()(true, error.what());
  }
}

template <typename Action>
void with_journaller(Action work) noexcept {
  if (Journaller* journaller = running_journaller) {
    guarded([&] { work(*journaller); });
  }
}

Journaller::FindFolder folder_in(const tg_locations& locations) {
  return std::bind_front(journal_folder, text_of(locations.state_save_location), text_of(locations.job_comp_loc));
}

Journaller* start_journaller(bool with_thread) {
  auto journaller = std::make_unique<Journaller>(log_line);
  if (with_thread) {
    start_thread("tollgate-runs", [started = journaller.get()] {
      for (;;) {
        guarded([started] { started->write_next(); });
      }
    });
  }
  has_thread = with_thread;
  return journaller.release();
}

std::string label_of(const tg_run& job) {
  if (job.whole_id != 0) {
    return fmt::format("{}{}{}", job.whole_id, job.part_mark, job.part);
  }
  return job.many_tasks ? "" : std::to_string(job.id);
}

/// All that happens under Slurm's locks: a copy.
JobEnd copy_of(const tg_run& job) {
  JobEnd job_end{.line = {.run = {.cluster = to_lower(text_of(job.cluster)),
                                  .job = label_of(job),
                                  .raw_id = job.id,
                                  .name = text_of(job.name),
                                  .user = text_of(job.user),
                                  .account = text_of(job.account),
                                  .partition = text_of(job.partition),
                                  .qos = text_of(job.qos),
                                  .state = text_of(job.state),
                                  .tres = text_of(job.tres),
                                  .started = job.has_nodes && job.start != 0,
                                  .submit = instant_of(job.submit),
                                  .start = instant_of(job.start),
                                  .end = job.end != 0 ? instant_of(job.end) : current_instant(),
                                  .reservation = text_of(job.reservation)},
                          .uid = job.uid},
                 .mebibytes = static_cast<std::int64_t>(job.memory),
                 .gpus = {job.gpus, job.shards, job.mps},
                 .resizing = job.resizing,
                 .suspended = job.suspended,
                 .resized = instant_of(job.resized),
                 .suspend_changed = instant_of(job.suspend_changed),
                 .run_before_suspension = std::chrono::seconds(job.run_before_suspension),
                 .over_time = slurm::over_time_of(job.over_time),
                 .kill_wait = std::chrono::seconds(job.kill_wait),
                 .used_when_lowered = slurm::used_when_lowered(job),
                 .is_booting = job.is_booting};
  if (job.time_limit >= 0) {
    job_end.line.run.time_limit = std::chrono::minutes(job.time_limit);
  }
  return job_end;
}

using VisitCompleted = void(void*, const tg_completed*);

void visit_line(const JournalLine& line, VisitCompleted* visit, void* context) {
  const FinishedRun& run = line.run;
  const TresCounts tres = *parse_tres_counts(run.tres);
  const auto count = [&tres](const char* name) {
    return static_cast<std::uint32_t>(count_of(tres, name).to_integer());
  };
  const tg_completed job{static_cast<std::uint32_t>(run.raw_id),
                         line.uid,
                         count("node"),
                         count("cpu"),
                         run.submit.value_or(Instant()).time_since_epoch().count(),
                         run.started ? run.start.time_since_epoch().count() : 0,
                         run.end.time_since_epoch().count(),
                         run.elapsed.count(),
                         run.cluster.c_str(),
                         run.name.c_str(),
                         run.user.c_str(),
                         run.account.c_str(),
                         run.partition.c_str(),
                         run.qos.c_str(),
                         run.state.c_str()};
  visit(context, &job);
}

void list_journal(const tg_locations& locations, VisitCompleted* visit, void* context) {
  const auto segments = list_segments(folder_in(locations)());
  if (!segments) {
    log_line(true, segments.error().text() + "; it is for SlurmUser alone, so use sacct without -c");
    return;
  }
  for (const Segment& segment : *segments) {
    const auto text = read_segment(segment, 0, segment.size + 1);
    if (!text) {
      continue;
    }
    for (const std::string& written : split(*text, '\n')) {
      if (const auto line = parse_journal_line(written)) {
        visit_line(*line, visit, context);
      }
    }
  }
}

void open_journal(const tg_locations* locations, tg_log_line* log, bool with_thread) noexcept {
  slurm_log = log;
  guarded([&] {
    if (running_journaller == nullptr) {
      running_journaller = start_journaller(with_thread);
    }
    running_journaller.load()->set_folder(folder_in(*locations));
  });
}

void step_journal() noexcept {
  with_journaller([](Journaller& journaller) { journaller.write_waiting(); });
}

void add_run(const tg_run* run) noexcept {
  with_journaller([run](Journaller& journaller) { journaller.add(copy_of(*run)); });
}

void flush_journal() noexcept {
  with_journaller([](Journaller& journaller) { journaller.flush(std::chrono::seconds(2)); });
}

void forget_journal() noexcept {
  Journaller* journaller = running_journaller.exchange(nullptr);
  if (!has_thread) {
    delete journaller;
  }
}

void each_run(VisitCompleted* visit, void* context, const tg_locations* locations, tg_log_line* log) noexcept {
  slurm_log = log;
  guarded([&] { list_journal(*locations, visit, context); });
}

}  // namespace

extern "C"
    [[gnu::visibility("default")]] const tg_journal tollgate_journal{.version = {TG_BOUNDARY_VERSION, TOLLGATE_VERSION},
                                                                     .open = open_journal,
                                                                     .step = step_journal,
                                                                     .add = add_run,
                                                                     .flush = flush_journal,
                                                                     .forget = forget_journal,
                                                                     .each_run = each_run};

}  // namespace tollgate::acct
