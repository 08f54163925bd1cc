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

}  // namespace

SimulationResult Submitter::submit(const Policy& policy, const Names& command) const {
  return simulate(policy, facts,
                  {.command = command, .user = user().name, .at = at, .work_dir = work_dir, .trace = false});
}

User ordinary_user(const Cluster& cluster) {
  const std::string name = "ordinary-user";
  Names accounts{name};
  for (const Partition& partition : cluster.partitions) {
    if (!partition.allow_accounts.empty()) {
      add_once(accounts, to_lower(partition.allow_accounts.front()));
    }
  }
  User user{.name = name, .groups = {name}, .default_account = name};
  for (const std::string& account : accounts) {
    user.associations.push_back({.account = account, .default_qos = "normal", .qos = {"normal"}});
  }
  return user;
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
