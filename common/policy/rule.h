#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.h"
#include "core/instant.h"
#include "expr/expression.h"
#include "policy/fields/fields.h"

namespace tollgate {

enum class Mode : std::uint8_t { enforce, warn, audit };

/// What to do when only some placements would break a limit.
enum class Unsure : std::uint8_t { refuse, warn, accept, fix };

/// One key of a `match`: the field is, or holds, one of the values.
struct FieldMatch {
  const Field* field;
  std::vector<Value> values;
  Span span;
};

struct Condition {
  std::vector<FieldMatch> matches;
  std::optional<Expression> when;
};

struct Limit {
  const Field* field;
  std::optional<Expression> min;
  std::optional<Expression> max;
};

/// An entry of `except`.
struct Exemption {
  Condition condition;
  /// The first instant at which it no longer holds.
  std::optional<Instant> until;
  std::string reason;
  Span span;
  /// An exception that has limits only widens the rule's. One with none lifts all of the rule's checks.
  std::vector<Limit> limits = {};
};

struct Rewrite {
  enum class Kind : std::uint8_t { fill, set, add };

  Kind kind;
  const Field* field;
  Expression value;
};

/// rule_parts.h lists what it holds, for code that must miss nothing.
struct Rule {
  std::string id;
  Span span;
  /// For the users' page.
  std::string description;
  Condition condition;
  std::vector<Rewrite> rewrites;
  std::vector<Limit> limits;
  std::optional<Expression> refuse;
  std::optional<Expression> warn;
  std::optional<Expression> hint;
  std::vector<Exemption> exemptions;

  Mode mode = Mode::enforce;
  Unsure unsure = Unsure::refuse;
  bool on_submit = true;
  bool on_update = true;
  /// `over: cap`.
  bool caps = false;
  /// `partition_lists: refuse`.
  bool refuses_whole_list = false;
  bool accept_on_error = false;

  /// Every variable that its condition and actions read or write, messages apart.
  std::vector<Slot> slots;
  /// Every variable that it reads anywhere, as the loader met them: also in exceptions, messages and `let`.
  std::vector<Slot> reads;
  /// The lists of a job that it reads, anywhere.
  Lists lists;

  [[nodiscard]] bool is_for_every_job() const { return on_submit && condition.matches.empty() && !condition.when; }
  [[nodiscard]] bool rewrites_job() const { return !rewrites.empty() || caps; }
  [[nodiscard]] bool can_refuse() const { return !limits.empty() || refuse; }
  [[nodiscard]] bool checks_job() const { return can_refuse() || warn; }
};

}  // namespace tollgate
