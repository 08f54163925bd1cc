#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/faults.h"
#include "policy/billing/billing.h"
#include "pricing/run_rate.h"
#include "pricing/weights/weight_table.h"

namespace tollgate::cli {
namespace {

constexpr const char* kGateLine = "BurstBufferType=burst_buffer/tollgate";

/// A configless node is sent no policy.
void check_nodes_get_prices(const DoctorInput& input, DoctorReport& report) {
  const bool is_configless =
      contains(split(to_lower(input.conf.text("SlurmctldParameters")), ','), "enable_configless");
  if (!is_configless || (!input.policy->billing && input.policy->gpu_types.empty())) {
    return;
  }
  for (const SpankEntry& entry : spank_plugins(input.conf)) {
    if (entry.file.ends_with("spank_tollgate.so") && entry.arguments.find("policy=/") == std::string::npos) {
      report.faults.push_back(
          {"node-policy",
           fmt::format(
               "configless nodes have neither the gate nor a `policy=` at {}, so jobs get no variables and no receipt",
               entry.place),
           slurm_conf_action(input.conf, "BurstBufferType"), kGateLine});
    }
  }
}

bool only_gate_can_bill(const Card& card) {
  return std::ranges::any_of(card.prices,
                             [](const Price& price) {
                               return is_known_at_start(price) &&
                                      (price.formula || !weights_can_follow(price.condition));
                             }) ||
         std::ranges::any_of(card.factors, [](const Factor& factor) {
           return is_known_at_start(factor) && !weights_can_follow(factor);
         });
}

}  // namespace

void find_gate_faults(const DoctorInput& input, DoctorReport& report) {
  const Cluster& cluster = input.live->facts.cluster;
  const Billing* billing = input.policy->billing.get();
  if (!cluster.not_modelled.empty()) {
    report.notes.push_back(fmt::format("the forecast does not model {}, so a job may get more than its quote",
                                       join(cluster.not_modelled, ", ")));
  }
  const BudgetTerms* budgets = input.policy->budgets();
  if (budgets != nullptr && !lists_tollgate(input.conf.text("JobCompType"))) {
    report.faults.push_back({"budget-plugins", "budgets learn of a run's end from the journal, and there is none",
                             slurm_conf_action(input.conf, "JobCompType"), "JobCompType=jobcomp/tollgate"});
  }
  if (budgets != nullptr && budgets->when_short_on(cluster.has_gate) != budgets->when_short) {
    report.faults.push_back({"budget-plugins",
                             "`when_short: wait` needs the gate, so a job that is short of funds is refused",
                             slurm_conf_action(input.conf, "BurstBufferType"), kGateLine});
  }
  if (budgets != nullptr && !cluster.has_database) {
    report.notes.emplace_back(
        "Slurm has no accounting database to say who is in an account, so anyone can spend any account's funds");
  }
  if (cluster.has_gate || lists_tollgate(input.conf.text("BurstBufferType"))) {
    return;
  }
  check_nodes_get_prices(input, report);
  if (const Rule* rule = input.policy->first_limit_on_allocation()) {
    report.notes.push_back(
        fmt::format("without {}, limits such as `{}` rest on the forecast alone", kGateLine, rule->id));
  }
  const Card* card = billing != nullptr && billing->keeps_weights ? billing->card_at(input.now) : nullptr;
  if (card != nullptr && only_gate_can_bill(*card)) {
    report.notes.push_back(fmt::format(
        "without {}, fair-share and Slurm's limits miss a price or factor that weights cannot follow", kGateLine));
  }
}

}  // namespace tollgate::cli
