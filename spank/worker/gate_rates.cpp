#include "spank/worker/gate_rates.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/request.h"
#include "slurm/option_channel.h"

namespace tollgate::spank {

std::vector<RunRate> rates_from_gate(const Host& host, std::uint32_t job_id) {
  std::vector<RunRate> rates;
  for (int component = 0; component < kMaxComponents; ++component) {
    const std::string name = fmt::format("{}{}", slurm::kRateVariable, component);
    // srun and salloc add a suffix to what a heterogeneous job is given.
    const std::string suffixed = host.variable(name + "_HET_GROUP_0");
    auto rate = parse_run_rate(host.variable(name));
    if (const auto other = parse_run_rate(suffixed); other && (!rate || other->job_id == job_id)) {
      rate = other;
    }
    if (!rate) {
      break;
    }
    rates.push_back(std::move(*rate));
  }
  return std::ranges::count(rates, job_id, &RunRate::job_id) > 0 ? rates : std::vector<RunRate>();
}

}  // namespace tollgate::spank
