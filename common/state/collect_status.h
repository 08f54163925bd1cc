#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/instant.h"
#include "core/result.h"
#include "core/text.h"
#include "state/ledger_place.h"

// Where accounting keeps its files, and what `tollgate collect` says of itself.
namespace tollgate {

/// Optional, and beside slurm.conf.
inline constexpr const char* kReceiversFileName = "tollgate-receivers.yaml";

/// JobCompLoc if that names a folder of the site's choosing, else StateSaveLocation/tollgate/journal. Another
/// plugin's log, script, address or database may be left there. It looks at the disk, so no lock of Slurm's may be
/// held.
[[nodiscard]] std::filesystem::path journal_folder(const std::filesystem::path& state_save_location,
                                                   std::string_view job_comp_loc);

/// `stem` is from collector_stem. Anyone may read them: they hold counts, and nothing of any job.
[[nodiscard]] std::filesystem::path collect_status_path(std::filesystem::path stem);
[[nodiscard]] std::filesystem::path collect_metrics_path(std::filesystem::path stem);

struct ReceiverStatus {
  std::string name;
  /// Entries that are still to be delivered.
  std::int64_t backlog = 0;
  /// Entries that the receiver kept rejecting. `tollgate collect --resend` tries them again.
  std::int64_t set_aside = 0;
  /// Why the last request failed; empty if it did not.
  std::string error;

  bool operator==(const ReceiverStatus&) const = default;
};

/// Rewritten at every change, and at least every 10 s.
struct CollectStatus {
  std::int64_t pid = 0;
  Instant heartbeat;
  std::string journal;
  /// What the controller has written and the ledger does not hold yet.
  std::int64_t journal_backlog_bytes = 0;
  std::int64_t entries = 0;
  std::int64_t unpriced = 0;
  /// Journal lines that could not be read. `tollgate reconcile` brings their runs in.
  std::int64_t damaged_lines = 0;
  std::vector<ReceiverStatus> receivers;
  /// What keeps runs from reaching the ledger just now, a line each.
  Names problems;
  /// Since when the ledger's server has been out of reach.
  std::optional<Instant> away_since = std::nullopt;
  /// The other clusters that keep funds from this one, and do not answer.
  Names silent_clusters = {};

  /// Whether `tollgate collect` has stopped or hangs.
  [[nodiscard]] bool is_stale(Instant now) const { return now - heartbeat > std::chrono::minutes(1); }
  bool operator==(const CollectStatus&) const = default;
};

[[nodiscard]] std::string collect_status_to_json(const CollectStatus& status);
/// In Prometheus's text format.
[[nodiscard]] std::string collect_metrics(const CollectStatus& status);

Result<CollectStatus> read_collect_status(const std::filesystem::path& stem);
/// Writes the status and the metrics.
Result<> write_collect_status(const std::filesystem::path& stem, const CollectStatus& status);

}  // namespace tollgate
