#include "policy/lint/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <set>

#include "policy/billing/billing.h"
#include "policy/lint/misspelling.h"
#include "policy/lint/overlap.h"
#include "policy/rule_parts.h"

namespace tollgate {
namespace {

constexpr std::size_t kMostSearches = 500;
constexpr std::size_t kMostNamesListed = 10;

bool is_for(const Names& wanted, const std::string& name) { return wanted.empty() || contains(wanted, name); }

/// Real names often differ by a number alone, and GPU types by one letter.
bool is_near_any(const ClusterReference& reference, const Names& names) {
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char it) { return it >= '0' && it <= '9'; });
    return name;
  };
  const auto meant = reference.kind == NameKind::gpu_type ? std::nullopt : nearest(reference.name, names);
  return meant && letters(*meant) != letters(reference.name);
}

bool is_likely_misspelt(const ClusterReference& reference, const Names& names, const Policy& policy) {
  const auto is_in_policy = [&](const std::string& name) {
    return std::ranges::any_of(
        policy.references, [&](const ClusterReference& it) { return it.kind == reference.kind && it.name == name; });
  };
  // Both `a10` and `a100` exist, so a lost digit counts only where the policy never names the type that is there.
  return std::ranges::any_of(names, [&](const std::string& name) {
    return is_misspelling_of(reference.name, name) ||
           (reference.kind == NameKind::gpu_type && differs_by_extra_digit(reference.name, name) &&
            !is_in_policy(name));
  });
}

std::string hint_for(const ClusterReference& reference, Names names) {
  if (names.empty()) {
    return "it has none at all";
  }
  // MIG slices, such as `1g.10gb` and `2g.10gb`, are spelt alike and priced apart.
  if (reference.kind == NameKind::gpu_type && reference.name.find("g.") != std::string::npos) {
    names.resize(std::min(names.size(), kMostNamesListed));
    return fmt::format("it has `{}`", printable(join(names, "`, `")));
  }
  return suggest(reference.name, names);
}

/// Finds the lookups by one kind of name, such as the partition, in the expressions of one rule or price.
class TableCheck {
 public:
  using IsKey = std::function<bool(Slot)>;

  TableCheck(IsKey is_key, std::string subject, std::string_view outcome, Diagnostics& diagnostics)
      : is_key_(std::move(is_key)), subject_(std::move(subject)), outcome_(outcome), diagnostics_(&diagnostics) {}

  /// Whether it reads the key for more than a lookup, as a guard of one would.
  [[nodiscard]] bool tests_key(const std::optional<Expression>& expression) const {
    return expression && std::ranges::count_if(expression->variables(), is_key_, &VariableUse::slot) >
                             std::ranges::count_if(expression->lookups(), is_key_, &TableLookup::slot);
  }

  [[nodiscard]] bool looks_up(const Expression& expression) const {
    return std::ranges::any_of(expression.lookups(), is_key_, &TableLookup::slot);
  }

  void check(const std::optional<Expression>& expression, const Names& names) {
    if (!expression || tests_key(expression)) {
      return;
    }
    for (const TableLookup& lookup : expression->lookups()) {
      if (!is_key_(lookup.slot) || diagnostics_->size() >= kMaxDiagnostics) {
        continue;
      }
      Names missing;
      for (const std::string& name : names) {
        if (missing.size() < kMostNamesListed && !lookup.table.map().contains(name)) {
          missing.push_back(name);
        }
      }
      if (!missing.empty()) {
        diagnostics_->push_back(
            {expression->locate(lookup.stretch),
             fmt::format("this table has no entry for `{}`, so {}", join(missing, "`, `"), outcome_),
             "add it, or narrow the `match` to the table's keys", WarningId{WarningKind::missing_entry, subject_}});
      }
    }
  }

 private:
  IsKey is_key_;
  std::string subject_;
  std::string_view outcome_;
  Diagnostics* diagnostics_;
};

/// The expressions that look up a name of that kind, and may do so for any that the rule matches. Those of its
/// condition and its messages come first.
std::vector<const Expression*> lookups_in(const Rule& rule, NameKind kind, const TableCheck& tables) {
  const auto narrows = [&](const Condition& condition) {
    return tables.tests_key(condition.when) ||
           std::ranges::any_of(condition.matches, [&](const FieldMatch& it) { return it.field->name_kind() == kind; });
  };
  std::vector<RulePart> parts = rule_parts(rule);
  std::ranges::stable_partition(parts, [](const RulePart& part) { return part.field == nullptr; });
  std::vector<const Expression*> found;
  for (const RulePart& part : parts) {
    if (part.expression == nullptr || part.role == RulePart::Role::hint || !tables.looks_up(*part.expression)) {
      continue;
    }
    if (part.exemption == nullptr || (part.is_bound() && !narrows(part.exemption->condition))) {
      found.push_back(part.expression);
    }
  }
  return found;
}

void check_tables_of(const Rule& rule, NameKind kind, const Names& known, Diagnostics& diagnostics) {
  TableCheck tables([kind](Slot slot) { return variable_at(slot).field->name_kind() == kind; }, rule.id,
                    "the rule fails there", diagnostics);
  const std::vector<const Expression*> expressions = lookups_in(rule, kind, tables);
  if (expressions.empty()) {
    return;
  }
  const auto is_guard = [&](const Condition* it) { return tables.tests_key(it->when); };
  const auto may_take_some = [&](const Condition* it) { return is_guard(it) || !it->matches.empty(); };
  if (std::ranges::any_of(conditions_of(rule), is_guard) ||
      std::ranges::any_of(conditions_before(rule), may_take_some)) {
    return;
  }
  std::vector<FieldMatch> matches;
  for (const Condition* condition : conditions_of(rule)) {
    matches.insert(matches.end(), condition->matches.begin(), condition->matches.end());
  }
  Names names = known;
  for (const FieldMatch& match : matches) {
    if (match.field->name_kind() == kind) {
      std::set<std::string_view> matched;
      std::ranges::transform(match.values, std::inserter(matched, matched.end()), &Value::text);
      std::erase_if(names, [&](const std::string& name) { return !matched.contains(name); });
    } else if (kind != NameKind::partition) {
      return;  // a partition or a user may leave only some GPU types or accounts
    }
  }
  for (const Expression* expression : expressions) {
    tables.check(*expression, names);
  }
}

void check_tables_of(const Card& card, const std::string& cluster, Names left, Diagnostics& diagnostics) {
  TableCheck tables([](Slot slot) { return static_cast<BillingSlot>(slot) == BillingSlot::partition; }, "billing",
                    "runs there go unpriced", diagnostics);
  const auto partitions_for = [&](const RunCondition& condition, Names names) {
    std::erase_if(names, [&](const std::string& name) {
      return !is_for(condition.clusters, cluster) || !is_for(condition.partitions, name);
    });
    return tables.tests_key(condition.when) ? Names() : names;
  };
  for (const Factor& factor : card.factors) {
    tables.check(factor.times, partitions_for(factor.condition, left));
  }
  for (const Price& price : card.prices) {
    const Names priced = partitions_for(price.condition, left);
    tables.check(price.formula, priced);
    std::erase_if(
        left, [&](const std::string& name) { return !price.condition.partitions.empty() && contains(priced, name); });
  }
}

}  // namespace

std::string_view noun_of(NameKind kind) {
  static constexpr auto kNouns =
      std::to_array<std::string_view>({"partition", "GPU type", "QOS", "account", "user", "group", "reservation",
                                       "licence", "node", "feature", "cluster"});
  return kNouns.at(static_cast<std::size_t>(kind));
}

Diagnostics check_names(const Policy& policy, const std::string& cluster, const KnownNames& known, Severity severity) {
  std::set<std::pair<NameKind, std::string_view>> all;
  for (const auto& [kind, names] : known) {
    std::ranges::for_each(names, [&, of = kind](const std::string& name) { all.emplace(of, name); });
  }
  Diagnostics diagnostics;
  std::size_t searches = 0;
  for (const ClusterReference& it : policy.references) {
    if (!known.contains(it.kind) || all.contains({it.kind, it.name}) || diagnostics.size() >= kMaxDiagnostics ||
        (it.kind != NameKind::cluster && !is_for(it.clusters, to_lower(cluster)))) {
      continue;
    }
    using Use = ClusterReference::Use;
    const Names& names = known.at(it.kind);
    const bool is_written = it.use == Use::written || it.use == Use::table_value;
    const bool may_be_spare = policy.is_included(it.span) || it.use == Use::table_key || it.kind == NameKind::cluster;
    if (!may_be_spare || is_written || (++searches <= kMostSearches && is_near_any(it, names))) {
      const bool is_grave = severity == Severity::error && !may_be_spare && it.use != Use::table_value &&
                            is_likely_misspelt(it, names, policy);
      diagnostics.push_back({it.span,
                             it.kind == NameKind::cluster
                                 ? fmt::format("this cluster is not called `{}`", it.name)
                                 : fmt::format("the cluster has no {} `{}`", noun_of(it.kind), it.name),
                             hint_for(it, names), WarningId{WarningKind::unknown_name, it.name}, is_grave});
      if (policy.accepts(diagnostics.back())) {
        diagnostics.pop_back();
      }
    }
  }
  return diagnostics;
}

Diagnostics check_tables(const Policy& policy, const std::string& cluster, const KnownNames& known) {
  const std::string name = to_lower(cluster);
  Diagnostics diagnostics;
  for (const NameKind kind : {NameKind::partition, NameKind::gpu_type, NameKind::account, NameKind::qos}) {
    Names names = known.contains(kind) ? known.at(kind) : Names();
    std::erase(names, kind == NameKind::account ? "root" : "");
    for (const Rule& rule : policy.rules) {
      if (!names.empty() && !rule.accept_on_error && is_for(clusters_of(rule), name)) {
        check_tables_of(rule, kind, names, diagnostics);
      }
    }
    if (policy.billing && kind == NameKind::partition) {
      check_tables_of(policy.billing->cards.back(), name, names, diagnostics);
    }
  }
  return policy.without_accepted(std::move(diagnostics));
}

}  // namespace tollgate
