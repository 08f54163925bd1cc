#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"
#include "core/text.h"
#include "model/run.h"
#include "spank/host.h"

namespace tollgate::spank {

/// A job as one of its nodes sees it, without asking the controller.
struct JobOnNode {
  /// On several nodes, its memory is this node's, scaled up. Its start is now if the node is not told.
  Run run;
  Names gpu_types_here;
  bool knows_licenses = false;
  bool has_run_before = false;
  /// The slurmd's own; empty if it is not known.
  std::filesystem::path spool_folder;
};

/// It runs in a child of slurmstepd. After a point upgrade of Slurm the plugin cannot read that daemon's memory, and
/// the gate's rate stands in for it. With no gate the controller is asked, but not by each node of a wide step, which
/// gets nothing. Nobody is asked if what the job holds is `known` from the step's start.
[[nodiscard]] std::optional<JobOnNode> read_job_on_node(const Host& host, const TresCounts& known = {});

struct JobAtController {
  /// One for each component. The state of one that is still running is empty.
  std::vector<Run> runs;
  /// The place among them of the job that was asked for.
  std::size_t own = 0;
  /// Either of these makes `runs` something other than the run that is ending.
  bool is_requeued = false;
  bool is_resized = false;
};

/// Sends slurmctld one request and waits for it. Only for a process that is about to exit: it frees nothing.
Result<JobAtController> ask_controller(const Host& host, std::uint32_t job_id);

/// When the job's time was to be up, as of its start. Slurm says so from 23.02.
[[nodiscard]] std::optional<Instant> first_end_of(const Host& host);

}  // namespace tollgate::spank
