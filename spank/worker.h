#pragma once

#include <chrono>
#include <ctime>
#include <string>

#include "core/text.h"
#include "spank/host.h"

namespace tollgate::spank {

inline constexpr std::chrono::seconds kPatienceWithController{5};

/// All on a node that reads a policy, as the table `tollgate_worker` of the engine's main file. Only slurmstepd's child
/// processes load that, so that sbatch and the daemons load none of its libraries. Both functions throw.
struct Worker {
  /// A job can outlast an upgrade. This file counts towards the boundary's version.
  tg_version version;
  /// Gives the value of each of kJobVariables, and then, for a receipt, what the job holds and its prices. Each may be
  /// empty. `arguments` are those of the plugin's line in plugstack.conf.
  Names (*survey_step)(const Host& host, const Names& arguments);
  /// For a batch script that has ended with `wait_status`.
  std::string (*write_receipt)(const Host& host, const std::string& survey, std::time_t script_began, int wait_status);
};

}  // namespace tollgate::spank
