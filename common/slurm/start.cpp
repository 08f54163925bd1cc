#include "slurm/start.h"

#include <fmt/format.h>

#include "core/text.h"
#include "slurm/option_channel.h"
#include "slurm/queue.h"
#include "slurm/user_options.h"
#include "slurm/visit.h"

namespace tollgate::slurm {

std::optional<Allocation> read_allocation(const tg_record& job) {
  const tg_allocation picked = plugin.allocation_of(&job);
  if (picked.nodes == 0) {
    return std::nullopt;
  }
  const auto amount = [](const tg_amount& it) {
    return Allocation::Amount{static_cast<std::int64_t>(it.total), static_cast<std::int64_t>(it.on_node)};
  };
  return Allocation{.partition = text_of(picked.partition),
                    .qos = text_of(picked.qos),
                    .reservation = text_of(picked.reservation),
                    .nodes = picked.nodes,
                    .cpus = amount(picked.cpus),
                    .gpus = picked.gpus.known ? std::optional(amount(picked.gpus)) : std::nullopt,
                    .memory = picked.memory.known ? std::optional(amount(picked.memory)) : std::nullopt};
}

Run run_without_tres(const tg_run& facts) {
  return {.partition = text_of(facts.partition),
          .account = text_of(facts.account),
          .qos = text_of(facts.qos),
          .user = text_of(facts.user),
          .start = instant_of(std::max(facts.start, facts.resized)),
          .cluster = text_of(facts.cluster),
          .reservation = text_of(facts.reservation)};
}

Run read_starting_run(tg_record& job) {
  const tg_run facts = plugin.describe_run(&job);  // as the journal will have them
  Run run = run_without_tres(facts);
  run.start = instant_of(facts.start);
  visit(
      plugin.each_allocated_tres,
      [&](const tg_tres_count* held) {
        run.tres[to_lower(text_of(held->name))] = static_cast<std::int64_t>(held->count);
      },
      &job);
  HeldGpus{facts.gpus, facts.shards, facts.mps}.add_to(run.tres);
  return run;
}

std::string_view admitted_with(const tg_record& job) { return kept_with(job, kAdmittedVariable).value_or(""); }

void keep_admitted(tg_request& message, std::string_view admitted) {
  plugin.add_entry(&message.spank_env, fmt::format("{}={}", kAdmittedVariable, admitted).c_str());
}

void keep_admitted(tg_record& job, std::string_view admitted) {
  if (admitted != admitted_with(job)) {
    plugin.put_spank_env(&job, fmt::format("{}={}", kAdmittedVariable, admitted).c_str());
  }
}

void tell_rate(tg_record& job, std::string_view rate) {
  plugin.put_job_env(&job, fmt::format("{}{}={}", kRateVariable, plugin.component_number(&job), rate).c_str());
}

}  // namespace tollgate::slurm
