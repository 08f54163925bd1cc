#include "policy/policy.h"

#include "policy/billing/billing.h"

namespace tollgate {

void keep_to_clusters(std::vector<ClusterReference>& references, std::size_t first, const Names& clusters) {
  for (ClusterReference& reference : std::span(references).subspan(first)) {
    if (reference.clusters.empty()) {
      reference.clusters = clusters;
    }
  }
}

Names clusters_of(const Condition& condition) {
  const auto match = std::ranges::find(condition.matches, Field::Origin::cluster,
                                       [](const FieldMatch& it) { return it.field->origin; });
  return match == condition.matches.end() ? Names() : Value(match->values).names();
}

Names clusters_of(const Rule& rule) {
  Names clusters;
  for (const Condition* condition : conditions_of(rule)) {
    if (Names named = clusters_of(*condition); !named.empty()) {
      clusters = std::move(named);
    }
  }
  return clusters;
}

const BudgetTerms* Policy::budgets() const { return billing && billing->budgets ? &*billing->budgets : nullptr; }

bool Policy::accepts(const Diagnostic& diagnostic) const {
  const auto& id = diagnostic.id;
  return id && (contains(accepted_warnings, id->text()) ||
                (!diagnostic.is_grave && contains(accepted_warnings, warning_name(id->kind))));
}

Diagnostics Policy::without_accepted(Diagnostics diagnostics) const {
  std::erase_if(diagnostics, [this](const Diagnostic& it) { return accepts(it); });
  return diagnostics;
}

}  // namespace tollgate
