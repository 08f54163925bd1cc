#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "policy/rule.h"

namespace tollgate {

/// One thing that a rule says, in a form that is the same for every key. It borrows from the rule.
struct RulePart {
  enum class Role : std::uint8_t {
    /// `value` says how or when the rule acts.
    setting,
    /// `field` must have one of the list in `value`.
    match,
    /// `expression` must be true.
    test,
    /// `expression` is written to `field`.
    rewrite,
    /// `expression` is the least that `field` may be.
    minimum,
    maximum,
    /// The job is refused or warned with `expression`.
    message,
    /// `expression` follows the rule's other messages.
    hint,
    /// It has nothing of its own, and the parts of `exemption` follow it.
    exception,
    /// `exemption` ends at `value`.
    end,
  };

  Role role;
  /// The key of the policy file that it stands under.
  std::string_view key;
  const Field* field = nullptr;
  const Expression* expression = nullptr;
  Value value = {};
  /// The entry of `except` that it belongs to; null for the rule's own parts.
  const Exemption* exemption = nullptr;

  [[nodiscard]] bool is_bound() const { return role == Role::minimum || role == Role::maximum; }
};

/// All that bears on what the rule does: its settings, its groups' conditions, its own, its actions and then its
/// exceptions. Code that must see the whole of a rule uses this, and lists no members itself.
[[nodiscard]] std::vector<RulePart> rule_parts(const Rule& rule);

}  // namespace tollgate
