#include "acct/journal/journaller.h"

#include <fmt/format.h>

#include <thread>

#include "runs/unwritten_runs.h"

namespace tollgate::acct {
namespace {

constexpr std::chrono::seconds kRetryWriteAfter{1};
/// Runs that end within this time share one write, and spare their hooks the cost of waking the thread.
constexpr std::chrono::milliseconds kGatherFor{20};

}  // namespace

Journaller::~Journaller() { UnwrittenRuns::of_this_process().clear(); }

void Journaller::set_folder(FindFolder find) {
  const std::lock_guard guard(mutex_);
  new_folder_ = std::move(find);
  added_.notify_one();
}

void Journaller::add(JobEnd job_end) {
  {
    const std::lock_guard guard(mutex_);
    if (waiting_ == kMaxWaiting) {
      ++dropped_;
      return;
    }
    queue_.push_back(std::move(job_end));
    ++waiting_;
  }
  added_.notify_one();
}

void Journaller::flush(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  written_.wait_for(lock, patience, [this] { return waiting_ == 0; });
  const std::size_t unwritten = waiting_ + dropped_;
  lock.unlock();
  report_lost(unwritten);
}

void Journaller::write_next() {
  std::unique_lock lock(mutex_);
  added_.wait(lock, [this] { return new_folder_ || (writer_ && waiting_ > 0); });
  lock.unlock();
  std::this_thread::sleep_for(write_waiting() ? kGatherFor : kRetryWriteAfter);
}

bool Journaller::write_waiting() {
  std::unique_lock lock(mutex_);
  const FindFolder find_folder = std::exchange(new_folder_, nullptr);
  std::vector<JobEnd> endings = std::exchange(queue_, {});
  lock.unlock();

  lines_count_ += endings.size();
  const auto folder = find_folder ? std::optional(find_folder()) : std::nullopt;
  if (folder && (!writer_ || writer_->folder() != *folder)) {
    writer_.emplace(*folder).make_folder();
    splitter_.emplace(*folder / "resizes");
  }
  for (JobEnd& job_end : endings) {
    JournalLine line = splitter_->run_of(std::move(job_end));
    lines_ += format_journal_line(line);
    UnwrittenRuns::of_this_process().add(std::move(line));
  }
  const Result<> written = lines_.empty() ? Result<>() : writer_->append(lines_);

  std::size_t dropped = 0;
  if (written) {
    lines_ = {};
    UnwrittenRuns::of_this_process().clear();
    lock.lock();
    waiting_ -= std::exchange(lines_count_, 0);
    dropped = std::exchange(dropped_, 0);
    lock.unlock();
    written_.notify_all();
  }
  report(written, dropped);
  return static_cast<bool>(written);
}

void Journaller::report_lost(std::size_t runs) {
  if (runs > 0) {
    log_(true, fmt::format("{} runs did not reach the journal; `tollgate reconcile` brings them in", runs));
  }
}

void Journaller::report(const Result<>& written, std::size_t dropped) {
  if (written && failing_) {
    log_(false, "the journal is being written again");
  } else if (!written && !failing_) {
    log_(true, written.error().text() +
                   "; finished runs wait in memory, so run `tollgate reconcile` if slurmctld is stopped or "
                   "reconfigured first");
  }
  failing_ = !written;
  report_lost(dropped);
  if (writer_->take_deleted_count() > 0) {
    log_(true,
         "the journal is at its size limit and has lost its oldest runs; start `tollgate collect`, and run "
         "`tollgate reconcile`");
  }
}

}  // namespace tollgate::acct
