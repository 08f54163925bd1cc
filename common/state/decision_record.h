#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/instant.h"
#include "core/text.h"

namespace tollgate {

/// A finding, a rewrite or an exception. Only a finding has a kind.
struct RecordedNote {
  std::string kind;
  std::string rule;
  std::string text;

  bool operator==(const RecordedNote&) const = default;
};

/// What the chain of plugins made of a request, or what the policy would alone.
struct RecordedOutcome {
  bool accepted = false;
  /// The rules that refused or rewrote the job. Another plugin's refusal has none.
  Names rules = {};
  /// The refusal, where it is known.
  std::string message = {};
  /// Each field that either outcome changes, with Slurm's defaults filled in; empty text for one that is not set.
  std::map<std::string, std::string> job = {};

  bool operator==(const RecordedOutcome&) const = default;
};

/// What tollgate_before adds to a decision.
struct RecordedComparison {
  RecordedOutcome now;
  RecordedOutcome alone;
  /// See Decision::reached.
  Names reached = {};

  bool operator==(const RecordedComparison&) const = default;
};

/// `compare --generate` runs the client under the name `tollgate-trial/KEY/PURPOSE/sbatch`, which its `submit_line`
/// then starts with. A trial is never logged. It is refused with this mark and a line of the log.
inline constexpr std::string_view kTrialMark = "tollgate-trial/";
/// Trials show what audited rules do, so an operator must first make their key good, which it then is for this long.
inline constexpr std::string_view kTrialToOpen = "open";
inline constexpr std::chrono::seconds kLifeOfTrialKey{30};
/// tollgate answers with both outcomes, unless another plugin refuses the request.
inline constexpr std::string_view kTrialOfChain = "chain";
/// tollgate_before answers, and no script runs.
inline constexpr std::string_view kTrialAlone = "alone";

/// One line of the decision log. What a line lacks is empty or 0.
struct DecisionRecord {
  Instant at;
  /// "submit", "update", "start", or "create" where the gate gives the submission of the same `id` its job.
  std::string hook;
  bool accepted = true;
  std::string user;
  std::uint32_t uid = 0;
  std::uint32_t caller_uid = 0;
  /// A submission has a job id only where there is a gate.
  std::uint32_t job_id = 0;
  /// These three are as the rules left them.
  std::string job_name;
  std::string partition;
  std::string account;
  /// LoadedPolicy::hash.
  std::string policy;
  std::vector<RecordedNote> findings;

  /// The submission's id. The components of a heterogeneous job share it.
  std::uint64_t id = 0;
  std::optional<std::uint32_t> component;
  /// The array or heterogeneous job that an updated or started job is part of.
  std::uint32_t whole_job_id = 0;
  /// The request as `explain` takes it, with no script. Empty for a start, and in the lines of release 0.1.0.
  Names command;
  /// For an update, the job before it, as `explain --job` takes it.
  Names job;
  std::string host;
  std::string work_dir;
  /// Some text was too long to be kept whole.
  bool shortened = false;
  std::vector<RecordedNote> rewrites;
  std::vector<RecordedNote> exceptions;
  /// An update of several records is one line, and these say which; see decision_job_ids.h. It is refused if any record
  /// was. Its job is the first that was refused, or else the first, and its notes are of them all.
  std::string accepted_job_ids;
  std::string refused_job_ids;
  /// With it, `command` is the request as it was typed.
  std::optional<RecordedComparison> comparison;

  bool operator==(const DecisionRecord&) const = default;
};

/// Takes out what is for admins alone: audits, rules' errors and tollgate_before's comparison.
void hide_from_owner(DecisionRecord& record);

/// JSON with no newline. It is ASCII, so that no control character reaches the terminal of whoever reads the log.
[[nodiscard]] std::string format_decision(const DecisionRecord& record);
[[nodiscard]] std::string format_outcome(const RecordedOutcome& outcome);
/// Nothing for a line that is damaged, or of a later version.
[[nodiscard]] std::optional<DecisionRecord> parse_decision(std::string_view line);

/// `"key":"text"`, as a line spells it.
[[nodiscard]] std::string as_logged(std::string_view key, const std::string& text);

[[nodiscard]] std::optional<Instant> parse_logged_time(const std::string& text);

}  // namespace tollgate
