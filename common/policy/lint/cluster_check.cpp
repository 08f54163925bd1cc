#include "policy/lint/cluster_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "policy/billing/billing.h"
#include "policy/lint/names.h"

namespace tollgate {

Diagnostics check_against_cluster(const Policy& policy, const Cluster& cluster, Severity severity) {
  KnownNames known{{NameKind::partition, {}}, {NameKind::gpu_type, named_gpu_types(cluster.partitions)}};
  for (const Partition& partition : cluster.partitions) {
    known[NameKind::partition].push_back(partition.name);
  }
  Diagnostics diagnostics = check_names(policy, cluster.name, known, severity);
  std::ranges::copy(check_tables(policy, cluster.name, known), std::back_inserter(diagnostics));
  return diagnostics;
}

Diagnostics check_replacement(const Policy& old, const Policy& next, Severity of_deletion, Instant now) {
  Diagnostics diagnostics;
  const auto lost = [&](std::string_view what, std::string_view outcome) {
    diagnostics.push_back({{next.source, 0, 1},
                           fmt::format("the policy before this one had {}, and this has none, so {}", what, outcome),
                           "if that is not meant, copy it over",
                           WarningId{WarningKind::lost_billing}});
  };
  if (old.billing && !next.billing) {
    lost("`billing`", "runs go unpriced");
  } else if (old.billing && old.billing->card_at(now) != nullptr && next.billing->card_at(now) == nullptr) {
    lost("a card for today", "runs go unpriced");
  } else if (old.budgets() != nullptr && next.budgets() == nullptr) {
    lost("`budgets`", "no account is held to its grants");
  }
  const LogRetention& before = old.log_retention;
  const LogRetention& after = next.log_retention;
  if (after.days < before.days || after.mebibytes < before.mebibytes) {
    diagnostics.push_back(
        {{next.source, 0, 1},
         fmt::format("the decision log shrinks from {} days and {} MiB to {} days and {} MiB, and the rest is deleted",
                     before.days, before.mebibytes, after.days, after.mebibytes),
         of_deletion == Severity::error ? "keep the `decision_log` line, or add --force" : "",
         WarningId{WarningKind::smaller_log, fmt::format("{}d+{}MiB", after.days, after.mebibytes)},
         of_deletion == Severity::error});
  }
  return next.without_accepted(std::move(diagnostics));
}

Diagnostics check_gpu_shares(const Policy& policy, const Cluster& cluster) {
  if (!policy.billing) {
    return {};
  }
  const Card& card = policy.billing->cards.back();
  const auto has_rate = [&](std::string_view gres) {
    return std::ranges::any_of(card.prices, [&](const Price& price) {
      return std::ranges::any_of(price.rates, [&](const Rate& rate) { return rate.tres.starts_with(gres); });
    });
  };
  Names said;
  Diagnostics diagnostics;
  for (const Partition& partition : cluster.partitions) {
    for (const NodeGroup& group : partition.node_groups) {
      TresCounts held;
      Fraction gpus;
      for (const TresItem& item : group.shape.gres) {
        const std::string plain = "gres/" + item.name;
        const std::string typed = plain + ':' + item.type;
        gpus += item.is_gpu() ? item.count : 0;
        held[contains(cluster.tracked_tres, typed) ? to_lower(typed) : plain] += item.is_gpu() ? 0 : item.count;
      }
      const std::string_view gres = shared_gpu_tres_in(held);
      if (gres.empty() || gpus == 0 || has_rate(gres) || !(has_rate(kGpuTres) || reads_slot(card, BillingSlot::gpus))) {
        continue;
      }
      Fraction shares;
      Fraction priced_as;
      std::ranges::for_each(counts_by_type(held, gres), [&](const auto& kind) { shares += kind.second; });
      std::ranges::for_each(policy.billing->gpu_shares_in(held), [&](const auto& kind) { priced_as += kind.second; });
      const std::string message =
          fmt::format("a GPU of partition `{}` has {} of `{}`, and {}", partition.name, (shares / gpus).readable(),
                      gres, priced_as == 0 ? "a run with those goes unpriced" : "`shares_per_gpu` says otherwise");
      if (priced_as != gpus && !contains(said, message)) {
        said.push_back(message);
        diagnostics.push_back({card.span, message, "give that count under `billing.shares_per_gpu`",
                               WarningId{WarningKind::gpu_shares, partition.name}});
      }
    }
  }
  return policy.without_accepted(std::move(diagnostics));
}

Diagnostics check_budgets(const Policy& policy, const Cluster* cluster) {
  Diagnostics diagnostics;
  const BudgetTerms* terms = policy.budgets();
  if (terms != nullptr && cluster != nullptr && terms->when_short_on(cluster->has_gate) != terms->when_short) {
    diagnostics.push_back(
        {terms->span, "`when_short: wait` needs the gate; without it, a job that is short of funds is refused",
         "set BurstBufferType=burst_buffer/tollgate, or write `when_short: refuse`", WarningId{WarningKind::no_gate}});
  }
  const Slot budget = slot_of(plain_variable(*find_field(fact_fields(), "budget")));
  for (const Rule& rule : policy.rules) {
    if (terms == nullptr && std::ranges::count(rule.reads, budget) > 0) {
      diagnostics.push_back({rule.span, "this rule reads `budget`, which is never set", "add `budgets` to `billing`",
                             WarningId{WarningKind::no_budgets, rule.id}});
    }
  }
  return policy.without_accepted(std::move(diagnostics));
}

}  // namespace tollgate
