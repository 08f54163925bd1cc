#include "cli/publish/trial.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/defaults.h"
#include "policy/fields/job_view.h"

namespace tollgate::cli::publish {
namespace {

bool displaces(const std::string& option, const std::string& other) {
  static const std::vector<Names> kRivals{{"--mem", "--mem-per-cpu", "--mem-per-gpu"},
                                          {"--cpus-per-task", "--cpus-per-gpu"},
                                          {"--gres", "--gpus", "--gpus-per-node"}};
  return option == other || std::ranges::any_of(kRivals, [&](const Names& rivals) {
           return contains(rivals, option) && contains(rivals, other);
         });
}

/// The root account's, or else one with the QOS that all associations have.
Association ordinary_association(const ClusterFile& facts) {
  Association common = facts.root_account.value_or(Association{.qos = facts.qos});
  if (facts.root_account) {
    return common;
  }
  Names defaults;
  for (const User& user : facts.users) {
    for (const Association& association : user.associations) {
      std::erase_if(common.qos, [&](const std::string& qos) { return !contains(association.qos, qos); });
      add_once(defaults, association.default_qos);
    }
  }
  common.default_qos = qos_by_default(defaults.size() == 1 ? defaults.front() : "", common.qos);
  return common;
}

}  // namespace

Names Submitter::as_typed(Names command) const {
  if (account) {
    command = with_options(std::move(command), {"--account=" + *account});
  }
  return qos ? with_options(std::move(command), {"--qos=" + *qos}) : command;
}

SimulationResult Submitter::submit(const Policy& policy, const Names& command) const {
  return simulate(policy, facts,
                  {.command = as_typed(command),
                   .user = user().name,
                   .at = at,
                   .host = host,
                   .work_dir = work_dir,
                   .trace = false});
}

void keep_ordinary_user(ClusterFile& facts) {
  const std::string name = "ordinary-user";
  Names accounts{name};
  for (const Partition& partition : facts.cluster.partitions) {
    if (!partition.allow_accounts.empty()) {
      add_once(accounts, to_lower(partition.allow_accounts.front()));
    }
  }
  Association association = ordinary_association(facts);
  const AssociationRestrictions inherited = facts.restrictions.of_association({"", association.account, ""});
  User user{.name = name, .groups = {name}, .default_account = name};
  for (const std::string& account : accounts) {
    association.account = account;
    user.associations.push_back(association);
    facts.restrictions.associations[{name, account, ""}] = inherited;
  }
  facts.users = {user};
  facts.restrictions.grants_any_association = true;
}

std::string option_name(std::string_view option) { return std::string(option.substr(0, option.find('='))); }

Names with_options(Names command, const Names& options) {
  for (const std::string& option : options) {
    std::erase_if(command, [&](const std::string& word) { return displaces(option_name(option), option_name(word)); });
    command.push_back(option);
  }
  return command;
}

std::string one_gpu(const std::string& type) { return fmt::format("--gres=gpu:{}{}1", type, type.empty() ? "" : ":"); }

bool is_accepted_in(const SimulationResult& result, const Partition& partition) {
  return result.accepted() &&
         contains(effective_partitions(result.components.front().decision.job, *result.cluster), partition.name);
}

bool runs_in(const SimulationResult& result, const Partition& partition) {
  return is_accepted_in(result, partition) && !result.cannot_run &&
         std::ranges::count(result.obstacles, partition.name, &SlurmObstacle::partition) == 0;
}

std::int64_t amount_of(std::string_view field, const Request& job, const Partition& partition,
                       const Submitter& submitter) {
  return (range_of(field, job, partition, submitter).least / (field == "time" ? 60 : 1)).to_integer();
}

Range range_of(std::string_view field, const Request& job, const Partition& partition, const Submitter& submitter) {
  Memo memo(submitter.facts.cluster);
  const KnownOwner owner(submitter.user());
  const JobContext context(memo, owner, job, submitter.at);
  const JobView view(context, job, partition.name);
  const Field& found = *find_field(job_fields(), field);
  const Value least = found.value(view);
  return least.is_null() ? Range{} : Range{least.number(), found.most(view).number()};
}

}  // namespace tollgate::cli::publish
