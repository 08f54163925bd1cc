#include "cli/compare/rehearsal.h"

#include "admission/admit.h"
#include "cli/support/inputs.h"
#include "forecast/partition_access.h"
#include "sbatch/command_line.h"

namespace tollgate::cli::compare {
namespace {

void add_to_signature(const Decision& decision, std::set<std::string>& signature) {
  for (const std::string& rule : decision.reached) {
    signature.insert("reached " + rule);
  }
  for (const Finding& finding : decision.findings) {
    if (finding.kind == Finding::Kind::refusal || finding.kind == Finding::Kind::dropped_partition) {
      signature.insert("failed " + finding.rule);
    }
  }
  for (const JobChange& change : decision.rewrites) {
    // Which name a rule writes is a choice of its own, where an amount or a free text is only worked out.
    const bool is_name = change.field != nullptr && change.field->name_kind();
    signature.insert("rewrote " + change.rule + (is_name ? ' ' + change.text : ""));
  }
}

}  // namespace

std::optional<Rehearsed> rehearse(const Policy& policy, const ClusterFile& facts, const Compared& request) {
  if (!request.job.empty()) {
    return std::nullopt;
  }
  const Instant now = current_instant();
  const auto no_file = [](const std::string&) -> Result<std::string> { return std::string("#!/bin/sh\n"); };
  const auto command =
      read_job_command(request.command, facts.cluster, {now, policy.zone, request.work_dir, request.host, no_file});
  if (!command) {
    return std::nullopt;
  }
  const KnownOwner owner(user_named(facts, request.user));
  WholeJob whole{.is_rehearsal = true};
  Rehearsed rehearsed;
  for (std::size_t index = 0; index < command->components.size() && rehearsed.refusing_rules.empty(); ++index) {
    const Decision decision =
        admit(policy, facts.cluster, {command->components[index], owner, now}, command->user_options[index], whole)
            .decision;
    add_to_signature(decision, rehearsed.signature);
    rehearsed.refusing_rules = decision.rules_with(Finding::Kind::refusal);
    Forecaster forecaster(facts.cluster);
    rehearsed.has_obstacle = rehearsed.has_obstacle || why_slurm_would_not_run(decision.job, forecaster, owner);
  }
  return rehearsed;
}

}  // namespace tollgate::cli::compare
