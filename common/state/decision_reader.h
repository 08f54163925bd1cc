#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "core/result.h"
#include "state/decision_files.h"
#include "state/decision_filter.h"
#include "state/decision_record.h"

namespace tollgate {

struct DecisionQuery {
  std::optional<Instant> from = std::nullopt;
  /// Exclusive.
  std::optional<Instant> to = std::nullopt;
  /// If there are any, a line that holds none of them is not even parsed. See as_logged and has_needle.
  Names needles = {};
  /// The records may lack what BriefDecisions leaves out.
  bool is_brief = false;
};

/// Visits the decisions in the order that they were logged. `log` is StateFolder::decision_log(); its segments are
/// read too, and the uncompressed files that it was rotated to. Gives the number of lines that could not be parsed.
///
/// A real request is a record whose `hook` is "submit" and whose `command` is not empty; read_job_command takes that,
/// in a context with the record's `at`, `host` and `work_dir`.
Result<std::uint64_t> read_decisions(const std::filesystem::path& log, const DecisionQuery& query,
                                     const std::function<void(const DecisionRecord&)>& visit);

}  // namespace tollgate
