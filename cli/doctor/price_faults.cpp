#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/faults.h"
#include "cli/live/billing_weights.h"
#include "policy/billing/billing.h"
#include "pricing/charge.h"
#include "pricing/hourly_rate.h"
#include "pricing/weights/weight_table.h"
#include "pricing/weights/weights.h"
#include "pricing/weights/weights_gap.h"

namespace tollgate::cli {
namespace {

bool formula_reads(const Price& price, BillingSlot slot) { return price.formula && reads_slot(*price.formula, slot); }

/// What Slurm must record of a run in the partition for the price to be charged.
Names tres_needed(const Price& price, const Partition& partition, const Cluster& cluster) {
  Names needed;
  for (const Rate& rate : price.rates) {
    if (rate.price != 0 && !is_gpu_tres(rate.tres)) {
      needed.push_back(rate.tres);
    }
  }
  for (const std::string& type : gpu_types_of(partition)) {
    const std::string typed = std::string(kTypedGpuTres) + type;
    const Rate* rate = find_gpu_rate(price.rates, to_lower(type));
    const bool by_type = (rate != nullptr && rate->tres != kGpuTres) || formula_reads(price, BillingSlot::gpu_type) ||
                         formula_reads(price, BillingSlot::gpu_types);
    if (by_type && !type.empty()) {
      needed.push_back(typed);
    } else if (((rate != nullptr && rate->price != 0) || formula_reads(price, BillingSlot::gpus)) &&
               tracked_name(cluster, to_lower(typed)) == nullptr) {
      needed.emplace_back(kGpuTres);
    }
  }
  return needed;
}

/// Of the card in force and those to come.
Names untracked_tres(const Billing& billing, const Cluster& cluster, Instant now) {
  Names missing;
  const Card* in_force = billing.card_at(now);
  for (const Card& card : billing.cards) {
    if (in_force != nullptr && &card < in_force) {
      continue;
    }
    for (const Price& price : card.prices) {
      for (const Partition& partition : cluster.partitions) {
        const Names& only = price.condition.partitions;
        if (!only.empty() && !contains(only, partition.name)) {
          continue;
        }
        for (const std::string& tres : tres_needed(price, partition, cluster)) {
          if (tracked_name(cluster, to_lower(tres)) == nullptr) {
            add_once(missing, tres);
          }
        }
      }
    }
  }
  return missing;
}

/// Whether a plain run in the partition would go unpriced because it holds a GPU of this type.
bool lacks_price(const DoctorInput& input, const Card& card, const Partition& partition, const std::string& type) {
  Run run{.partition = partition.name,
          .qos = "normal",
          .tres = {{"cpu", 1}, {"mem", 1024}, {"node", 1}},
          .start = input.now,
          .elapsed = std::chrono::hours(1),
          .cluster = input.live->facts.cluster.name};
  const auto is_priced = [&] { return static_cast<bool>(price_run(card, input.policy->zone, run, Working::omitted)); };
  const bool is_priced_without = is_priced();
  run.tres[std::string(kGpuTres)] = run.tres[std::string(kTypedGpuTres) + to_lower(type)] = 1;
  const auto goes_by_type = [&](const Price& price) {
    const Names& only = price.condition.partitions;
    return (only.empty() || contains(only, partition.name)) && formula_reads(price, BillingSlot::gpu_type);
  };
  return !is_priced() && (is_priced_without || std::ranges::any_of(card.prices, goes_by_type));
}

void check_gpu_prices(const DoctorInput& input, const Card& card, DoctorReport& report) {
  std::map<std::string, Names> partitions_by_type;
  for (const Partition& partition : input.live->facts.cluster.partitions) {
    for (const std::string& type : gpu_types_of(partition)) {
      if (!type.empty() && lacks_price(input, card, partition, type)) {
        partitions_by_type[type].push_back(partition.name);
      }
    }
  }
  for (const auto& [type, partitions] : partitions_by_type) {
    report.faults.push_back(
        {"unpriced-gpu",
         fmt::format(
             "the card has no price for the GPU type `{}` in {}, so its runs go unpriced and budgets refuse its jobs",
             printable(type), join(partitions, ", ")),
         fmt::format("add a price for `gpu:{}` to a copy of the policy, then run", printable(type)),
         "tollgate apply policy.yaml"});
  }
}

/// The partitions whose price is a table that Slurm, combining in the cluster's way, does not follow.
Names combined_wrongly(const DoctorInput& input, const Card& card, const Cluster& cluster) {
  Names partitions;
  const TimeZone& zone = input.policy->zone;
  for (const Partition& partition : cluster.partitions) {
    const auto basis = weight_basis(card, cluster.name, partition.name, input.now, zone);
    if (basis && !basis->price->formula && !basis->price->weights && rates_for_slurm(*basis->price) != nullptr &&
        widest_gap(*basis->price, weight_table(basis->price->rates, cluster, partition), cluster, partition, input.now,
                   zone)) {
      partitions.push_back(partition.name);
    }
  }
  return partitions;
}

void check_combining(const DoctorInput& input, const Card& card, Cluster cluster, DoctorReport& report) {
  const BillingMode present = cluster.billing_mode;
  const Names wrong = combined_wrongly(input, card, cluster);
  std::size_t fewest = wrong.size();
  std::optional<std::string> best_flag;
  for (const auto& [mode, flag] : {std::pair(BillingMode::sum, ""),
                                   {BillingMode::max_tres, "MAX_TRES"},
                                   {BillingMode::max_tres_gres, "MAX_TRES_GRES"}}) {
    cluster.billing_mode = mode;
    const bool exists = mode != BillingMode::max_tres_gres || cluster.release >= SlurmRelease{25, 5};
    if (const std::size_t count = combined_wrongly(input, card, cluster).size(); exists && count < fewest) {
      fewest = count;
      best_flag = flag;
    }
  }
  if (!best_flag) {
    return;
  }
  Names flags = split(input.conf.text("PriorityFlags"), ',');
  std::erase_if(flags, [](const std::string& flag) { return to_lower(flag).starts_with("max_tres"); });
  if (!best_flag->empty()) {
    flags.push_back(*best_flag);
  }
  report.faults.push_back(
      {"combine-mode",
       fmt::format("in {} the card's `combine` is not what Slurm does, which {}, so limits and fair-share differ from "
                   "the ledger",
                   join(wrong, ", "), present == BillingMode::sum ? "adds the weights up" : "takes the largest weight"),
       slurm_conf_action(input.conf, "PriorityFlags"),
       flags.empty() ? "#PriorityFlags=" : "PriorityFlags=" + join(flags, ",")});
}

/// Whether the card in force gives the partition these weights at some hour of the week, as slurm.conf has only one.
bool right_at_some_hour(const DoctorInput& input, const Partition& partition, const std::string& weights) {
  const Billing& billing = *input.policy->billing;
  Cluster alone = input.live->facts.cluster;
  alone.partitions = {partition};
  for (std::chrono::hours later{0}; later < std::chrono::days(7); ++later) {
    const Instant at = input.now + later;
    const auto wanted = slurm_weights(*input.policy, alone, at);
    if (billing.card_at(at) == billing.card_at(input.now) && !wanted.empty() &&
        bill_alike(weights, wanted.front().weights, partition, alone.billing_mode)) {
      return true;
    }
  }
  return false;
}

std::string shown_weights(const std::string& weights) {
  return weights.empty() ? "no weights, which bills the CPU count," : fmt::format("\"{}\",", weights);
}

void check_weights_kept(const DoctorInput& input, DoctorReport& report) {
  const Cluster& cluster = input.live->facts.cluster;
  for (const auto& [name, wanted] : slurm_weights(*input.policy, cluster, input.now)) {
    const Partition& partition = *cluster.find_partition(name);
    const std::string line = fmt::format(R"(PartitionName={} TRESBillingWeights="{}")", name, wanted);
    if (const std::string& live = input.live->weights.at(name);
        !bill_alike(live, wanted, partition, cluster.billing_mode)) {
      report.faults.push_back({"live-weights",
                               fmt::format("partition {} has {} and not the card's weights", name, shown_weights(live)),
                               "until the plugin has the policy and keeps them, run", "scontrol update " + line});
    }
    if (const auto written = input.conf.weights.find(name);
        !cluster.has_gate && written != input.conf.weights.end() &&
        !right_at_some_hour(input, partition, written->second.text)) {
      report.faults.push_back(
          {"conf-weights",
           fmt::format(
               "slurm.conf gives partition {} {} and a job that starts just after a reconfigure keeps that rate", name,
               shown_weights(written->second.text)),
           fmt::format("change its line at {} to have", written->second.place), line});
    }
  }
}

/// Under `weights: false` a difference may be meant, so it is no fault.
void note_weights_left_alone(const DoctorInput& input, DoctorReport& report) {
  Policy keeping = *input.policy;
  auto billing = std::make_shared<Billing>(*keeping.billing);
  billing->keeps_weights = true;
  keeping.billing = billing;
  const Cluster& cluster = input.live->facts.cluster;
  Names differing;
  for (const auto& [name, wanted] : slurm_weights(keeping, cluster, input.now)) {
    if (!bill_alike(input.live->weights.at(name), wanted, *cluster.find_partition(name), cluster.billing_mode)) {
      differing.push_back(name);
    }
  }
  if (!differing.empty()) {
    report.notes.push_back(fmt::format(
        "Slurm's weights differ from the card in {}, and `weights: false` leaves them so", join(differing, ", ")));
  }
}

}  // namespace

void find_price_faults(const DoctorInput& input, DoctorReport& report) {
  const Billing* billing = input.policy->billing.get();
  if (billing == nullptr) {
    return;
  }
  if (const Card* card = billing->card_at(input.now)) {
    check_gpu_prices(input, *card, report);
  }
  Cluster tracking_all = input.live->facts.cluster;
  if (const Names missing = untracked_tres(*billing, tracking_all, input.now); !missing.empty()) {
    Names listed = split(input.conf.text("AccountingStorageTRES"), ',');
    for (const std::string& tres : missing) {
      add_once(listed, tres);
      tracking_all.tracked_tres.push_back(tres);
    }
    report.faults.push_back(
        {"untracked-tres", fmt::format("Slurm does not track {}, so no run is charged that price", join(missing, ", ")),
         slurm_conf_action(input.conf, "AccountingStorageTRES"), "AccountingStorageTRES=" + join(listed, ",")});
  }
  if (!billing->keeps_weights) {
    note_weights_left_alone(input, report);
    return;
  }
  check_weights_kept(input, report);
  try {
    if (const Card* card = billing->card_at(input.now)) {
      check_combining(input, *card, std::move(tracking_all), report);
    }
  } catch (const std::runtime_error& error) {
    report.notes.push_back(fmt::format("`combine` was not checked, since a price has an error: {}", error.what()));
  }
}

}  // namespace tollgate::cli
