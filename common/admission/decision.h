#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/fraction.h"
#include "core/text.h"
#include "model/request.h"

namespace tollgate {

/// Something that a rule has to say about a job.
struct Finding {
  enum class Kind : std::uint8_t {
    refusal,
    /// A failed check that cost the job one partition of its list.
    dropped_partition,
    warning,
    /// A rewrite that the user is told of.
    notice,
    /// What a rule in audit mode would have done. Only logged.
    audit,
    /// A failed check that an operator's update passed. Only logged.
    waived,
    /// The rule could not be evaluated. Only logged; `on_error` decides whether a refusal comes with it.
    error,
    /// The job got something outside its forecast. Only logged.
    forecast_miss,
  };

  Kind kind;
  std::string rule;
  /// One line, in which the user's own text is already made printable.
  std::string message;
};

/// What became of one rule in one phase and partition.
struct TraceStep {
  enum class Phase : std::uint8_t { rewrite, check };
  enum class Outcome : std::uint8_t {
    /// Its condition is false, or `during` leaves it out.
    not_matched,
    exempt,
    /// It matched, and found nothing to change or to object to.
    passed,
    rewrote,
    warned,
    failed,
    error,
  };

  std::string rule;
  Phase phase;
  std::string partition;
  Outcome outcome;
  /// One printable line, such as "time is 8h, limit 24h"; may be empty.
  std::string detail;
};

struct RuleNote {
  std::string rule;
  std::string text;
};

struct Field;

/// One change that a rule made to a job. It is put into words only when it is shown.
struct JobChange {
  std::string rule;
  /// The field's new value, which may be the user's own text. Where there is no field, it says what was done.
  std::string text;
  const Field* field = nullptr;
  /// A measure's new value, in place of the text.
  std::optional<Fraction> amount = std::nullopt;

  /// Such as "8h".
  [[nodiscard]] std::string value() const;
  /// Such as "time=8h".
  [[nodiscard]] std::string in_words() const;
};

struct Decision {
  bool accepted = true;
  /// The job after all rewrites; for an update, the whole job as it will be.
  Request job;
  std::vector<Finding> findings;
  /// What to add to the command line, and to leave out of it, for a refused job to pass. Empty if no way is known.
  Names options_to_add;
  Names options_to_drop;
  /// Filled only if the submission asks for it.
  std::vector<TraceStep> trace;
  /// Every change to the job, in order.
  std::vector<JobChange> rewrites;
  /// The exceptions that applied, each with its reason.
  std::vector<RuleNote> exceptions;
  /// In a rehearsal, the rules whose condition held. Those that are for every job are left out.
  std::set<std::string> reached;

  /// The ids of the rules with findings of this kind, each once.
  [[nodiscard]] Names rules_with(Finding::Kind kind) const;
};

}  // namespace tollgate
