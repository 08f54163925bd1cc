#include "pricing/receipt.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/units.h"
#include "pricing/charge.h"
#include "pricing/quote/amounts.h"

namespace tollgate {

namespace {

/// `charges` has one for each run.
std::string format_receipt(const Receipt& receipt, const std::vector<Result<Charge>>& charges) {
  std::string text = fmt::format("\ntollgate receipt for job {}{}\n", receipt.job,
                                 receipt.doubt.empty() ? "" : fmt::format(" (an estimate: {})", receipt.doubt));
  Costs costs;
  std::string unpriced;
  for (std::size_t index = 0; index < receipt.runs.size(); ++index) {
    const Run& run = receipt.runs[index];
    const Result<Charge>& charge = charges[index];
    text += fmt::format(
        "  held: {} in {}\n  time: {}{}\n", describe_allocation(run.tres), printable(run.partition),
        format_duration(run.elapsed),
        charge ? fmt::format(" at {} {} an hour", charge->per_hour.readable(), printable(charge->unit)) : "");
    if (charge) {
      costs[charge->unit] += charge->amount;
    } else {
      unpriced = charge.error().message;
    }
  }
  return text +
         fmt::format("  cost: {}\n", unpriced.empty() ? describe_costs(costs, "and") : "not known, since " + unpriced);
}

}  // namespace

std::map<std::string, std::string> job_variables(const RunRate& rate, const Names& gpu_types) {
  const auto& [per_hour, unit, gpu_memory, gpu_share, is_estimate] = kJobVariables;
  std::map<std::string, std::string> variables;
  if (rate.per_hour) {
    variables = {{per_hour, rate.per_hour->exact()}, {unit, rate.unit}};
  }
  if (rate.per_hour && rate.policy.empty()) {
    variables[is_estimate] = "1";
  }
  std::optional<GpuType> smallest;
  for (const std::string& name : gpu_types) {
    const auto known = rate.gpu_types.find(name);
    const GpuType type = known != rate.gpu_types.end() ? known->second : GpuType();
    if (!smallest || type.memory < smallest->memory) {
      smallest = type;
    }
  }
  if (smallest) {
    variables[gpu_share] = smallest->share.exact();
  }
  if (smallest && smallest->memory) {
    variables[gpu_memory] = smallest->memory->floor().exact();
  }
  return variables;
}

bool price_depends_on_stop(const Policy& policy, Run run) {
  std::set<std::string> charges;
  for (const char* state : {"CANCELLED", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REQUEUED", "TIMEOUT"}) {
    run.state = state;
    const auto charge = price_run(policy, run, Working::omitted);
    charges.insert(charge ? fmt::format("{} {} {}", charge->amount.exact(), charge->per_hour.exact(), charge->unit)
                          : "");
  }
  return charges.size() > 1;
}

std::string write_receipt(const Policy& policy, const Receipt& receipt) {
  std::vector<Result<Charge>> charges;
  for (const Run& run : receipt.runs) {
    charges.push_back(price_run(policy, run, Working::omitted));
  }
  return format_receipt(receipt, charges);
}

std::string write_receipt(const std::vector<RunRate>& rates, const Receipt& receipt) {
  std::vector<Result<Charge>> charges(receipt.runs.size(), Error{"it had no price at its start"});
  for (std::size_t index = 0; index < std::min(charges.size(), rates.size()); ++index) {
    if (const auto& per_hour = rates[index].per_hour) {
      const Fraction hours(receipt.runs[index].elapsed.count(), 3600);
      charges[index] = Charge{.amount = *per_hour * hours, .per_hour = *per_hour, .unit = rates[index].unit};
    }
  }
  return format_receipt(receipt, charges);
}

}  // namespace tollgate
