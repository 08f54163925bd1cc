#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/units.h"
#include "policy/billing/billing.h"
#include "pricing/hourly_rate.h"
#include "pricing/run_rate.h"
#include "pricing/weights/weight_table.h"
#include "pricing/weights/weights.h"
#include "pricing/weights/weights_gap.h"

namespace tollgate {
namespace {

/// The least whole multiple of `scale` that makes `price` whole.
Fraction scale_covering(const Fraction& scale, const Fraction& price) {
  return scale * Fraction((scale * price).denominator(), 1);
}

bool may_meet(const Names& partitions, const Names& others) {
  return partitions.empty() || others.empty() || std::ranges::find_first_of(partitions, others) != partitions.end();
}

/// A price has no name, so its partitions stand for it.
WarningId id_for(WarningKind kind, const Price& price) { return {kind, join(price.condition.partitions, "+")}; }

bool names_absent_partition(const Card& card, const Cluster& cluster) {
  return std::ranges::any_of(card.prices, [&](const Price& price) {
    return may_meet(price.condition.clusters, {to_lower(cluster.name)}) &&
           std::ranges::any_of(price.condition.partitions,
                               [&](const std::string& name) { return cluster.find_partition(name) == nullptr; });
  });
}

bool names_absent_gpu(const Price& price, const Cluster& cluster) {
  return std::ranges::any_of(price.rates, [&](const Rate& rate) {
    return rate.tres.starts_with(kTypedGpuTres) && std::ranges::none_of(cluster.partitions, [&](const Partition& it) {
             return contains(gpu_types_in(it), rate.tres.substr(kTypedGpuTres.size()));
           });
  });
}

class WeightsCheck {
 public:
  WeightsCheck(const Policy& policy, const Card& card, Instant at, Severity severity, Diagnostics& warnings)
      : policy_(&policy), card_(&card), at_(at), severity_(severity), warnings_(&warnings) {}

  void run(const Cluster* cluster) {
    has_gate_ = cluster != nullptr && cluster->has_gate;
    if (cluster != nullptr) {
      for (const Partition& partition : cluster->partitions) {
        check_partition(*cluster, partition);
      }
    }
    if (!policy_->billing->keeps_weights) {
      return;
    }
    for (const Price& price : card_->prices) {
      check_price(price, cluster);
    }
    for (const Factor& factor : card_->factors) {
      if (!weights_can_follow(factor) && !leave_to_gate(factor)) {
        const Value* times = factor.times.as_constant();
        warn({WarningKind::weights_differ, factor.name}, factor.span,
             fmt::format(
                 "Slurm's weights leave this factor out: where it applies, the ledger charges {} what Slurm bills",
                 times == nullptr ? "a multiple of" : times->number().readable() + " times"),
             factor.condition.qos.empty() ? "weights can follow only the partition and the time"
                                          : "turn the gate on, or else give the QOS the same UsageFactor, to have "
                                            "limits and fair-share follow it");
      }
    }
    report_gaps();
    report_gate();
  }

 private:
  struct PriceGap {
    Gap gap;
    std::string partition;
    std::string hint;
  };

  void report(Diagnostic warning) {
    const bool repeated = std::ranges::any_of(*warnings_, [&](const Diagnostic& other) {
      return other.span.offset == warning.span.offset && other.message == warning.message;
    });
    if (!repeated && !policy_->accepts(warning) && warnings_->size() < kMaxDiagnostics) {
      warnings_->push_back(std::move(warning));
    }
  }

  void warn(WarningId id, const Span& span, std::string message, std::string hint, bool is_grave = false) {
    report({span, std::move(message), std::move(hint), std::move(id), is_grave && severity_ == Severity::error});
  }

  /// Notes it for the card's one warning of the gate. False where there is no gate, or it cannot bill this either.
  template <typename PriceOrFactor>
  bool leave_to_gate(const PriceOrFactor& it) {
    if (has_gate_ && is_known_at_start(it)) {
      gate_lines_.insert(it.span.line());
    }
    return has_gate_ && is_known_at_start(it);
  }

  void report_gaps() {
    for (const auto& [price, widest] : gaps_) {
      if (!leave_to_gate(*price)) {
        const Gap& gap = widest.gap;
        report(
            {price->span,
             fmt::format("in partition `{}` Slurm's weights differ from this price by up to {} {} an hour on one node: "
                         "{} costs {} and is billed {}",
                         widest.partition, gap.size().decimal(), price->terms.unit, format_tres_counts(gap.held),
                         gap.exact.decimal(), gap.billed.decimal()),
             widest.hint, id_for(WarningKind::weights_differ, *price)});
      }
    }
  }

  void report_gate() {
    if (gate_lines_.empty()) {
      return;
    }
    Names lines;
    std::ranges::transform(gate_lines_, std::back_inserter(lines), [](std::size_t it) { return std::to_string(it); });
    report({card_->span,
            fmt::format("the gate bills this card exactly, but Slurm's weights cannot follow line{} {}",
                        lines.size() == 1 ? "" : "s", join(lines, ", ")),
            "Slurm goes by the weights after a resize, and when it tests a waiting job against a limit; GrpTRESMins "
            "counts the rate times `slurm_scale` cut to a whole number",
            WarningId{WarningKind::weights_differ, "gate"}});
  }

  void check_price(const Price& price, const Cluster* cluster) {
    check_terms(price.terms);
    const Rates* rates = rates_for_slurm(price);
    if ((!weights_can_follow(price.condition) || rates == nullptr) && leave_to_gate(price)) {
      return;
    }
    if (!weights_can_follow(price.condition)) {
      warn(id_for(WarningKind::weights_differ, price), price.span,
           "Slurm's weights cannot follow this price, since more than the partition and the time decide it",
           "the ledger charges it exactly; Slurm bills these runs like the others in their partition");
    } else if (rates == nullptr) {
      warn(id_for(WarningKind::weights_differ, price), price.span,
           "this price cannot be written as weights, so those of its partitions are left alone",
           "the ledger charges it exactly; add a `weights` table for Slurm to bill by");
    } else {
      check_truncation(price, *rates);
      for (const Rate& rate : *rates) {
        if (cluster != nullptr && rate.price != 0 && !is_gpu_tres(rate.tres) && !tracked_name(*cluster, rate.tres)) {
          warn({WarningKind::untracked_tres, rate.tres}, rate.span,
               fmt::format("Slurm does not track `{}`, so nothing is charged for it", rate.tres),
               fmt::format("add {} to AccountingStorageTRES", rate.tres));
        }
      }
    }
  }

  void check_terms(const Terms& terms) {
    constexpr std::string_view kHint = "the ledger applies it; limits and fair-share do not";
    if (terms.minimum_time.count() > 0) {
      warn({WarningKind::weights_unrounded}, terms.minimum_span,
           fmt::format("Slurm's weights know no minimum: they bill a short run for up to {} less than the ledger",
                       format_duration(terms.minimum_time)),
           std::string(kHint));
    }
    if (terms.minimum_charge > 0) {
      warn({WarningKind::weights_unrounded}, terms.minimum_span,
           fmt::format("Slurm's weights know no minimum: they bill a small run up to {} {} less than the ledger",
                       terms.minimum_charge.readable(), terms.unit),
           std::string(kHint));
    }
    const auto check_rounding = [&](const std::optional<Rounding>& rounding, const auto& describe) {
      if (rounding) {
        const Fraction most = rounding->step / (rounding->direction == Rounding::Direction::nearest ? 2 : 1);
        warn({WarningKind::weights_unrounded}, rounding->span,
             "Slurm does not round like this, and may differ from the ledger by up to " + describe(most),
             std::string(kHint));
      }
    };
    if (!rounds_as_slurm_does(terms) && !has_gate_) {
      check_rounding(terms.round_per_hour,
                     [&](const Fraction& most) { return fmt::format("{} {} an hour", most.readable(), terms.unit); });
    }
    check_rounding(terms.round_time, [](const Fraction& most) {
      return format_duration(std::chrono::seconds(most.ceil().to_integer())) + " a run";
    });
    check_rounding(terms.round_charge,
                   [&](const Fraction& most) { return fmt::format("{} {} a run", most.readable(), terms.unit); });
  }

  [[nodiscard]] bool rounds_as_slurm_does(const Terms& terms) const {
    return terms.round_per_hour && terms.round_per_hour->direction == Rounding::Direction::down &&
           terms.round_per_hour->step * policy_->billing->slurm_scale == 1;
  }

  /// The least scale at which one of a resource always bills a whole number, whichever factors apply.
  [[nodiscard]] Fraction scale_for(const Price& price, const Fraction& unit_price, Fraction scale) const {
    std::vector<Fraction> products{unit_price};
    for (const Factor& factor : card_->factors) {
      const Value* times = factor.times.as_constant();
      if (times == nullptr || !weights_can_follow(factor) ||
          !may_meet(factor.condition.partitions, price.condition.partitions)) {
        continue;
      }
      // Factors of different partitions are taken never to meet; all others may.
      const std::size_t count = factor.condition.partitions.empty() ? products.size() : 1;
      for (std::size_t index = 0; index < count && products.size() < kMaxDiagnostics; ++index) {
        products.push_back(products[index] * times->number());
      }
    }
    for (const Fraction& product : products) {
      scale = scale_covering(scale, product);
    }
    return scale;
  }

  [[nodiscard]] Fraction smallest_scale(bool gpus_only) const {
    Fraction scale = 1;
    for (const Price& price : card_->prices) {
      const Rates* rates = weights_can_follow(price.condition) ? rates_for_slurm(price) : nullptr;
      if (rates == nullptr) {
        continue;
      }
      for (const Rate& rate : *rates) {
        if (gpus_only ? is_gpu_tres(rate.tres) : rate.tres != "mem") {
          scale = scale_for(price, rate.price, scale);
        }
      }
    }
    return scale;
  }

  void check_truncation(const Price& price, const Rates& rates) {
    const Fraction& scale = policy_->billing->slurm_scale;
    const Rate* cut = nullptr;
    const Rate* memory = nullptr;
    // Slurm's total is a multiple of 1/`finest` of the price's unit.
    Fraction finest = scale;
    for (const Rate& rate : rates) {
      const Fraction each = rate.tres == "mem" ? rate.price / kMebibytesInGibibyte : rate.price;
      finest = scale_for(price, each, finest);
      if (scale_for(price, each, scale) == scale) {
        continue;
      }
      if (rate.tres == "mem") {
        memory = &rate;
      } else if (cut == nullptr || (is_gpu_tres(rate.tres) && !is_gpu_tres(cut->tres))) {
        cut = &rate;
      }
    }
    if (finest == scale || rounds_as_slurm_does(price.terms)) {
      return;
    }
    // One scale mends the whole card, so with the gate it is advised once.
    if (has_gate_ && (cut == nullptr || std::exchange(has_advised_scale_, true)) && leave_to_gate(price)) {
      return;
    }
    const Fraction most = (1 / scale) - (1 / finest);
    const std::string loss =
        fmt::format("so a job is billed up to {} {} an hour less than the ledger charges",
                    most.denominator() > 100 ? (1 / scale).readable() : most.readable(), price.terms.unit);
    if (cut != nullptr) {
      const Fraction weight = cut->price * scale;
      const bool gpu = is_gpu_tres(cut->tres);
      std::string hint = fmt::format("the smallest scale that works is `slurm_scale: {}`", smallest_scale(gpu).exact());
      if (gpu && smallest_scale(true) != smallest_scale(false)) {
        hint += fmt::format(" for the GPUs, and {} for the other counts too", smallest_scale(false).exact());
      }
      warn(id_for(WarningKind::weights_truncated, price), cut->span,
           fmt::format("Slurm truncates billing to a whole number: with slurm_scale {}, one `{}` {}, {}",
                       scale.readable(), rate_key(cut->tres),
                       weight.is_whole()
                           ? "has a fractional weight once the factors are applied"
                           : fmt::format("weighs {} and bills {}", weight.readable(), weight.floor().exact()),
                       loss),
           hint);
    } else if (memory != nullptr) {
      warn(id_for(WarningKind::weights_truncated, price), memory->span,
           "Slurm truncates billing to a whole number and memory comes in any size, " + loss,
           "a larger `slurm_scale` narrows the gap");
    }
  }

  void check_partition(const Cluster& cluster, const Partition& partition) {
    const auto basis = weight_basis(*card_, cluster.name, partition.name, at_, policy_->zone);
    std::vector<const Price*> payable;
    for (const Price& price : card_->prices) {
      if (basis && basis->price == &price) {
        payable.push_back(&price);
        break;
      }
      if (may_meet(price.condition.partitions, {partition.name}) && !weights_can_follow(price.condition)) {
        payable.push_back(&price);
      }
    }
    if (!basis) {
      warn({WarningKind::unpriced_partition, partition.name}, card_->span,
           fmt::format(
               "no price is for every run in partition `{}`: the rest are unpriced, and its weights are left alone",
               partition.name),
           "end `prices` with one that has no condition; `per_hour: {}` is free",
           names_absent_partition(*card_, cluster));
      return;
    }
    check_gpu_prices(*basis->price, cluster, partition);
    if (const Rates* rates = rates_for_slurm(*basis->price); rates != nullptr && policy_->billing->keeps_weights) {
      const WeightTable weights = weight_table(*rates, cluster, partition);
      for (const Price* price : payable) {
        const auto gap = widest_gap(*price, weights, cluster, partition, at_, policy_->zone);
        if (gap && (!gaps_.contains(price) || gap->size() > gaps_.at(price).gap.size())) {
          gaps_.insert_or_assign(price, PriceGap{*gap, partition.name,
                                                 price == basis->price ? advice_for(*price, cluster)
                                                                       : "the ledger charges the exact price"});
        }
      }
    }
  }

  static std::string advice_for(const Price& price, const Cluster& cluster) {
    BillingMode wanted = BillingMode::sum;
    if (price.terms.combine == Combine::max) {
      const bool gres_added = std::ranges::any_of(
          price.rates, [](const Rate& rate) { return rate.added && rate.tres.starts_with("gres/"); });
      wanted = gres_added ? BillingMode::max_tres_gres : BillingMode::max_tres;
    }
    if (price.formula || price.weights || wanted == cluster.billing_mode) {
      return "the ledger charges the exact price";
    }
    if (wanted == BillingMode::sum) {
      return "this price is a sum, but PriorityFlags has Slurm take the largest term; write `combine: max` or drop the "
             "flag";
    }
    return fmt::format("`combine: max` needs PriorityFlags={} in slurm.conf",
                       wanted == BillingMode::max_tres ? "MAX_TRES" : "MAX_TRES_GRES (Slurm 25.05 or later)");
  }

  void check_gpu_prices(const Price& price, const Cluster& cluster, const Partition& partition) {
    if (price.formula || price.rates.empty()) {
      return;
    }
    for (const std::string& type : gpu_types_in(partition)) {
      const Rate* rate = find_gpu_rate(price.rates, type);
      const std::string tres = type.empty() ? std::string(kGpuTres) : std::string(kTypedGpuTres) + type;
      if (rate == nullptr) {
        const bool is_unpriced = prices_gpus(price.rates);
        warn({is_unpriced ? WarningKind::unpriced_gpu : WarningKind::free_gpu, type}, price.span,
             fmt::format("partition `{}` has `{}`, which this price does not cover: {}", partition.name, tres,
                         is_unpriced ? "runs that hold one are unpriced" : "it costs nothing"),
             fmt::format("add `{}` to the table, with 0 if it is free", rate_key(tres)),
             is_unpriced && names_absent_gpu(price, cluster));
      } else if (!tracked_name(cluster, rate->tres) && !tracked_name(cluster, tres)) {
        warn({WarningKind::untracked_tres, rate->tres}, rate->span,
             fmt::format("Slurm does not track `{}`, so the ledger cannot charge this price", rate->tres),
             fmt::format("add {} to AccountingStorageTRES", rate->tres));
      }
    }
  }

  const Policy* policy_;
  const Card* card_;
  Instant at_;
  Severity severity_;
  Diagnostics* warnings_;
  bool has_gate_ = false;
  bool has_advised_scale_ = false;
  /// Of each price, over all partitions.
  std::map<const Price*, PriceGap> gaps_;
  std::set<std::size_t> gate_lines_;
};

}  // namespace

Diagnostics check_weights(const Policy& policy, const Cluster* cluster, std::optional<Instant> now, Severity severity) {
  Diagnostics warnings;
  if (!policy.billing) {
    return warnings;
  }
  const Card* in_force = now ? policy.billing->card_at(*now) : nullptr;
  for (const Card& card : policy.billing->cards) {
    if (in_force != nullptr && &card < in_force) {
      continue;
    }
    try {
      // The cluster of today says nothing about a card that may be years old.
      const bool current = now || &card == &policy.billing->cards.back();
      WeightsCheck(policy, card, std::max(now.value_or(Instant()), card.from.value_or(Instant())),
                   &card == in_force ? severity : Severity::warning, warnings)
          .run(current ? cluster : nullptr);
    } catch (const std::runtime_error& error) {
      warnings.push_back({card.span, fmt::format("this card's weights cannot be worked out: {}", error.what()),
                          "partitions that meet this fault keep the weights they have",
                          WarningId{WarningKind::weights_fail}});
    }
  }
  return policy.without_accepted(std::move(warnings));
}

}  // namespace tollgate
