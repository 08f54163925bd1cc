#include "spank/worker.h"

#include <algorithm>
#include <iterator>

#include "policy/billing/billing.h"
#include "pricing/receipt.h"
#include "spank/worker/ended_job.h"
#include "spank/worker/gate_rates.h"
#include "spank/worker/node_policy.h"
#include "spank/worker/running_job.h"

namespace tollgate::spank {
namespace {

std::string pack_rates(const std::vector<RunRate>& rates) {
  Names lines;
  std::ranges::transform(rates, std::back_inserter(lines), format_run_rate);
  return join(lines, "\n");
}

/// None for a packed policy.
std::vector<RunRate> unpack_rates(const std::string& packed) {
  std::vector<RunRate> rates;
  if (!packed.starts_with('{')) {
    return rates;
  }
  for (const std::string& line : split(packed, '\n')) {
    rates.push_back(parse_run_rate(line).value());
  }
  return rates;
}

Names survey_step(const Host& host, const Names& arguments) {
  const auto job = read_job_on_node(host);
  if (!job) {
    return Names(kJobVariables.size() + 1);
  }
  const auto job_id = host.step().job_id;
  const bool is_batch = host.step().is_batch;
  const std::vector<RunRate> rates = rates_from_gate(host, job_id);
  RunRate rate;
  std::string packed;
  if (!rates.empty()) {
    rate = *std::ranges::find(rates, job_id, &RunRate::job_id);
    // Only the policy knows minimums, rounding and what depends on the job's end.
    const bool needs_policy = is_batch && rate.receipts && !std::ranges::all_of(rates, &RunRate::is_whole_price);
    const auto loaded = needs_policy ? load_node_policy(host, arguments) : Error{};
    const auto is_from_copy = [&](const RunRate& it) { return it.policy == loaded->hash; };
    packed = loaded && std::ranges::all_of(rates, is_from_copy) ? loaded->packed : pack_rates(rates);
  } else {
    const auto loaded = load_node_policy(host, arguments);
    log_once(host, job->spool_folder, loaded ? "" : loaded.error().text());
    if (!loaded) {
      return Names(kJobVariables.size() + 1);
    }
    rate = rate_of(*loaded->policy, job->run);
    packed = loaded->packed;
  }
  Names answer;
  auto variables = job_variables(rate, job->gpu_types_here);
  for (const char* name : kJobVariables) {
    answer.push_back(variables[name]);
  }
  answer.push_back(is_batch && rate.receipts ? format_tres_counts(job->run.tres) + "\n" + packed : "");
  return answer;
}

std::string receipt_text(const Host& host, const std::string& survey, std::time_t script_began, int wait_status) {
  const std::size_t line_end = survey.find('\n');
  const TresCounts held = *parse_tres_counts(survey.substr(0, line_end));
  const std::string packed_prices = survey.substr(line_end + 1);
  const std::vector<RunRate> rates = unpack_rates(packed_prices);
  const auto policy = rates.empty() ? unpack_node_policy(packed_prices) : std::shared_ptr<const Policy>();
  auto receipt = policy ? describe_ended_job(host, policy->get(), rates, held, instant_of(script_began), wait_status)
                        : policy.error();
  if (!receipt) {
    throw std::runtime_error(receipt.error().text());
  }
  // With the gate, survey_step has kept the node's copy only if it is the controller's policy.
  if (receipt->doubt.empty() && rates.empty() && rates_from_gate(host, host.step().job_id).empty()) {
    receipt->doubt = "the prices are from this node's copy of the policy";
  }
  return rates.empty() ? write_receipt(**policy, *receipt) : write_receipt(rates, *receipt);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Worker tollgate_worker{
    .version = {TG_BOUNDARY_VERSION, TOLLGATE_VERSION}, .survey_step = survey_step, .write_receipt = receipt_text};

}  // namespace tollgate::spank
