#pragma once

#include <ctime>
#include <optional>
#include <string>

#include "core/text.h"
#include "spank/host.h"
#include "spank/job_output.h"

namespace tollgate::spank {

/// The plugin in slurmstepd, which serves one step. Whatever reads a file, the network or Slurm's memory runs in a
/// child process with a time limit.
class StepPlugin {
 public:
  /// `arguments` are those of the plugin's line in plugstack.conf.
  explicit StepPlugin(Names arguments) : arguments_(std::move(arguments)) {}

  /// Sets the job's variables.
  void start_step(const Host& host);
  /// The task's own process calls this.
  void start_task() const;
  void end_task(int wait_status) { wait_status_ = wait_status; }
  /// Writes the receipt.
  void end_step(const Host& host) const;

 private:
  Names arguments_;
  std::time_t began_ = std::time(nullptr);
  /// Absent unless the step is to get a receipt.
  std::optional<JobOutput> output_;
  /// The policy or the gate's rates, as they were when the job started, since a run pays by the card of that time.
  std::string survey_;
  int wait_status_ = 0;
};

}  // namespace tollgate::spank
