#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <optional>
#include <string>

#include "acct/ledger/intake.h"
#include "model/time_limit.h"

namespace tollgate::acct {

/// What a cluster's slurm.conf says of stopping jobs, which sacct does not.
struct StopSettings {
  std::string cluster;
  std::chrono::seconds kill_wait = kDefaultKillWait;
  /// As in Partition, by its name.
  std::map<std::string, std::chrono::minutes> over_time = {};
};

struct ImportOptions {
  /// Of times with no offset.
  TimeZone zone;
  bool zone_assumed = true;
  /// For rows that name none.
  std::string cluster;
  /// Runs that end from then on are passed over.
  std::optional<Instant> ended_before;
  /// We ran sacct ourselves, so there is nothing to advise on its options.
  bool is_live = false;
  /// No user has put a line break into a job's text, so columns of such text may be read.
  bool trusts_text = false;
  /// Of the cluster on this machine. Slurm's defaults hold for the others.
  StopSettings stop_settings = {};
};

struct SkippedRows {
  std::int64_t steps = 0;
  std::int64_t unfinished = 0;
};

/// Reads sacct's output into `intake`, in constant memory. `size` is 0 if it is not known. Throws bad_input, which
/// names the line.
void import_sacct(std::istream& input, const std::string& name, std::int64_t size, const ImportOptions& options,
                  Intake& intake, SkippedRows& skipped);

}  // namespace tollgate::acct
