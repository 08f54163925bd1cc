#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/instant.h"
#include "core/result.h"
#include "state/folder.h"
#include "state/policy_files.h"

// The record of which prices were in force when: a copy of the policy for each change to them, named by its second.
namespace tollgate {

/// Differs between two valid policies if a run's charge can: it covers `billing`, the zone, the GPU types and the
/// tables that prices name, but no rule, comment or layout.
[[nodiscard]] std::string price_fingerprint(const PolicyFiles& files);

struct RecordedCard {
  /// Runs that start from now on pay by it.
  Instant from;
  std::filesystem::path path;
};

/// Oldest first. Empty if there is no record.
Result<std::vector<RecordedCard>> list_recorded_cards(const StateFolder& folder);

/// A card whose second is this much later than now was recorded by a clock that was ahead.
inline constexpr std::chrono::seconds kClockTolerance{60};
/// Such a card gets this extension, and is no longer part of the record.
inline constexpr std::string_view kAheadExtension = ".ahead";

/// Does nothing if the record ends with the same prices. It never changes what the record says of an earlier second.
Result<> record_card(const StateFolder& folder, const PolicyFiles& files, Instant from, Instant now);

}  // namespace tollgate
