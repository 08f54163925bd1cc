#pragma once

#include <cstdint>
#include <memory>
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

/// An entry of `first`, as far as choosing among them needs it.
struct Branch {
  std::string id;
  Condition condition;
  bool on_submit = true;
  bool on_update = true;
  /// All its rules are in audit mode, so it keeps no later branch out.
  bool is_audited = false;
};

struct Group;

/// Where a rule or a group stands.
struct Place {
  /// Null at the top of the policy.
  std::shared_ptr<const Group> group;
  /// Its position among the group's entries.
  std::size_t entry = 0;

  /// It is an entry of `first`.
  [[nodiscard]] bool is_branch() const;
};

inline constexpr std::size_t kMaxGroupDepth = 8;

/// Rules under one condition. Its other keys are written into its rules when the policy loads.
struct Group {
  std::string id;
  /// For the users' page.
  std::string description;
  Condition condition;
  Place place;
  /// The entries of `first`; empty for `rules`.
  std::vector<Branch> branches = {};
  /// Its rules are those of the policy from `begin` up to `end`.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  /// The lists of a job that its condition or a branch's reads.
  Lists lists = {};
};

inline bool Place::is_branch() const { return group && !group->branches.empty(); }

/// rule_parts.h lists what it holds, for code that must miss nothing.
struct Rule {
  std::string id;
  Span span;
  /// For the users' page.
  std::string description;
  Place place;
  /// Its own; see `conditions_of` for its groups' too.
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

  /// Every variable that decides whether it applies, or that its actions read or write, messages apart.
  std::vector<Slot> slots;
  /// Every variable that it reads anywhere, as the loader met them: also in exceptions, messages and `let`.
  std::vector<Slot> reads;
  /// The lists of a job that it reads, anywhere.
  Lists lists;

  [[nodiscard]] bool is_for_every_job() const {
    return on_submit && !place.group && condition.matches.empty() && !condition.when;
  }
  [[nodiscard]] bool rewrites_job() const { return !rewrites.empty() || caps; }
  [[nodiscard]] bool can_refuse() const { return !limits.empty() || refuse; }
  [[nodiscard]] bool checks_job() const { return can_refuse() || warn; }
};

/// The groups around a rule, the outermost first.
[[nodiscard]] std::vector<const Group*> groups_of(const Rule& rule);

/// The conditions that must hold for a rule to apply: those of its groups, the outermost first, and then its own.
[[nodiscard]] std::vector<const Condition*> conditions_of(const Rule& rule);

/// The conditions that must not hold: those of the branches before it, and before each of its groups.
[[nodiscard]] std::vector<const Condition*> conditions_before(const Rule& rule);

}  // namespace tollgate
