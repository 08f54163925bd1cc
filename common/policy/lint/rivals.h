#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/rule.h"

namespace tollgate {

/// The number that an expression always gives; null if there is none.
[[nodiscard]] const Fraction* fixed_number(const Expression& expression);
[[nodiscard]] const Fraction* fixed_number(const std::optional<Expression>& expression);

/// Finds the rules that a rule may contradict or hide, so that a review need not try every pair. It borrows the rules,
/// which are all of one vector.
class Rivals {
 public:
  explicit Rivals(const std::vector<const Rule*>& rules);

  /// In the policy's order: the rule itself, the enforced rules whose bounds its numbers break, the later rules that
  /// set another value, and the later ones whose default it forestalls. There may be more, since conditions are
  /// compared only in part.
  [[nodiscard]] std::set<const Rule*> of(const Rule& rule) const;

 private:
  /// A part of a condition. If `covers(wide, narrow)` holds, one of `keys_as_wide(wide)` is among
  /// `keys_as_narrow(narrow)`.
  struct Key {
    /// The text of `when`; empty for none.
    std::string_view when = {};
    /// A field that is matched, and one of its values. No value stands for an empty list.
    std::string_view field = {};
    std::optional<std::string> value = {};

    auto operator<=>(const Key&) const = default;
  };

  /// Rules that follow each other in setting one value.
  struct Setters {
    const Value* value;
    std::vector<const Rule*> rules = {};
  };

  /// What the rules under one key do to one field. Its vectors are in the policy's order.
  struct Actions {
    std::multimap<Fraction, const Rule*> minima;
    std::multimap<Fraction, const Rule*> maxima;
    std::vector<Setters> setters;
    /// These alone are kept under their keys as the narrow rule.
    std::vector<const Rule*> fillers;
  };

  [[nodiscard]] std::vector<Key> keys_as_wide(const Condition& condition) const;
  [[nodiscard]] static std::vector<Key> keys_as_narrow(const Condition& condition);
  [[nodiscard]] const Actions& actions_on(const Field& field, const Key& key) const;
  void add_as_wide(const Rule& rule, const Key& key);
  void find_wider(const Rule& rule, const Key& key, std::set<const Rule*>& found) const;
  void find_narrower(const Rule& rule, const Key& key, std::set<const Rule*>& found) const;

  /// How many rules match each value of each field.
  std::map<Key, std::size_t> uses_;
  std::map<std::pair<std::string_view, Key>, Actions> actions_;
  Actions no_actions_;
};

}  // namespace tollgate
