#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "acct/journal/run_splitter.h"
#include "acct/journal/writer.h"

namespace tollgate::acct {

/// Stands between Slurm's hook and the disk: the hook only queues, and one thread does all the waiting.
class Journaller {
 public:
  using LogLine = std::function<void(bool is_error, const std::string& line)>;
  using FindFolder = std::function<std::filesystem::path()>;

  /// While the disk fails or stalls, that many runs wait in memory. The rest are counted and left to `reconcile`.
  static constexpr std::size_t kMaxWaiting = 100'000;

  explicit Journaller(LogLine log) : log_(std::move(log)) {}
  ~Journaller();

  /// The thread calls `find`, which may wait for the disk.
  void set_folder(FindFolder find);
  /// Never waits for the disk.
  void add(JobEnd job_end);
  /// Waits, for no longer than `patience`, until all that was added is written, and logs how much is not.
  void flush(std::chrono::milliseconds patience);

  /// The thread's work, one round at a time: waits for something to write, and tries to.
  void write_next();
  /// The same with no wait, before or after. False if the disk has failed.
  bool write_waiting();

 private:
  void report_lost(std::size_t runs);
  void report(const Result<>& written, std::size_t dropped);

  LogLine log_;
  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable written_;
  FindFolder new_folder_;
  std::vector<JobEnd> queue_;
  /// Those in the queue and those in `lines_`.
  std::size_t waiting_ = 0;
  std::size_t dropped_ = 0;

  // The thread's own.
  std::optional<JournalWriter> writer_;
  std::optional<RunSplitter> splitter_;
  std::string lines_;
  std::size_t lines_count_ = 0;
  bool failing_ = false;
};

}  // namespace tollgate::acct
