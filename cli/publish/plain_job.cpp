#include "cli/publish/plain_job.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate::cli::publish {
namespace {

/// A job may need one for each of its time, memory, CPUs, nodes and GPUs.
constexpr int kMostFixes = 5;

/// The options that name an account and a QOS. The second is left out for the account's default.
using Identity = Names;

/// The user's, with the default ones first.
std::vector<Identity> identities_in(const Partition& partition, const Submitter& submitter) {
  const User& user = submitter.user();
  Names accounts{user.default_account};
  std::ranges::for_each(user.associations, [&](const Association& it) { add_once(accounts, it.account); });
  const KnownOwner owner(user);
  std::vector<Identity> identities;
  for (const std::string& account : submitter.account ? Names{*submitter.account} : accounts) {
    const std::string named = "--account=" + account;
    identities.push_back({named});
    if (submitter.qos) {
      identities.back().push_back("--qos=" + *submitter.qos);
      continue;
    }
    const auto association = owner.association(to_lower(account), partition.name);
    for (const std::string& qos : association ? association->qos : partition.allow_qos) {
      if (!association || qos != association->default_qos) {
        identities.push_back({named, "--qos=" + qos});
      }
    }
  }
  return identities;
}

std::optional<SlurmObstacle> bar_to(const Identity& identity, const Partition& partition, const Submitter& submitter) {
  const auto value_at = [&](std::size_t index) { return identity[index].substr(identity[index].find('=') + 1); };
  Request job;
  job.partition = partition.name;
  job.account = value_at(0);
  if (identity.size() > 1) {
    job.qos = value_at(1);
  }
  const auto obstacles = slurm_obstacles_in(partition, job, submitter.facts, KnownOwner(submitter.user()));
  const auto bar = std::ranges::find(obstacles, true, &SlurmObstacle::is_of_access);
  return bar != obstacles.end() ? std::optional(*bar) : std::nullopt;
}

/// Every choice among the options, the shortest first.
std::vector<Names> choices_among(const Names& options) {
  std::vector<Names> choices(1);
  for (const std::string& option : options) {
    for (std::size_t index = 0, count = choices.size(); index < count; ++index) {
      choices.push_back(with_options(choices[index], {option}));
    }
  }
  std::ranges::stable_sort(choices, {}, [](const Names& choice) { return choice.size(); });
  return choices;
}

/// The options that a site may insist on, with each account and QOS that Slurm lets into the partition.
std::vector<Names> additions_for(const Partition& partition, const Submitter& submitter) {
  Mebibytes most_memory = 1;
  for (const NodeGroup& group : partition.node_groups) {
    most_memory = std::max(most_memory, group.shape.memory - group.shape.mem_spec_limit);
  }
  const Names sizes{"--time=00:10:00", fmt::format("--nodes={}", std::max<std::int64_t>(partition.min_nodes, 1)),
                    "--mem=1G", "--mem=" + format_slurm_size(most_memory)};
  std::vector<Identity> identities = identities_in(partition, submitter);
  const Identity usual = identities.front();
  std::erase_if(identities, [&](const Identity& it) { return bar_to(it, partition, submitter).has_value(); });
  // The policy may give a job what lets it in.
  Names first = identities.empty() ? usual : identities.front();
  first.insert(first.begin(), sizes.front());
  first.insert(first.end(), sizes.begin() + 1, sizes.end());
  std::vector<Names> additions = choices_among(first);
  for (std::size_t index = 1; index < identities.size(); ++index) {
    for (const Names& choice : choices_among(sizes)) {
      additions.push_back(with_options(identities[index], choice));
    }
  }
  return additions;
}

bool names_gpus(const Names& command) {
  return std::ranges::any_of(
      command, [](const std::string& word) { return word.starts_with("--gres=gpu") || word.starts_with("--gpus"); });
}

/// The command as its refusal or Slurm's limits would have it, unless that makes it another kind of job.
std::optional<Names> as_suggested(const Names& command, const SimulationResult& result, const Partition& partition) {
  if (result.invalid) {
    return std::nullopt;
  }
  Names options = result.components.front().decision.options_to_add;
  for (const SlurmObstacle& obstacle : result.obstacles) {
    if (result.accepted() && obstacle.partition == partition.name && !obstacle.fix.empty()) {
      options = {obstacle.fix};
    }
  }
  Names fixed = with_options(command, options);
  const bool is_new = !std::ranges::is_permutation(fixed, command);
  return is_new && names_gpus(fixed) == names_gpus(command) ? std::optional(std::move(fixed)) : std::nullopt;
}

std::optional<PlainJob> try_job(const Policy& policy, const Submitter& submitter, const Partition& partition,
                                Names command) {
  for (int fixes = 0; fixes <= kMostFixes; ++fixes) {
    const SimulationResult result = submitter.submit(policy, command);
    if (runs_in(result, partition)) {
      return PlainJob{.command = std::move(command), .job = result.components.front().decision.job};
    }
    auto fixed = as_suggested(command, result, partition);
    if (!fixed) {
      break;
    }
    command = std::move(*fixed);
  }
  return std::nullopt;
}

}  // namespace

std::optional<SlurmObstacle> bar_to_all_jobs(const Partition& partition, const Submitter& submitter) {
  const std::vector<Identity> identities = identities_in(partition, submitter);
  const auto is_barred = [&](const Identity& it) { return bar_to(it, partition, submitter).has_value(); };
  return std::ranges::all_of(identities, is_barred) ? bar_to(identities.front(), partition, submitter) : std::nullopt;
}

std::optional<PlainJob> find_plain_job(const Policy& policy, const Submitter& submitter, const Partition& partition,
                                       const Names& options) {
  if (closure_of(partition, submitter.facts, KnownOwner(submitter.user()))) {
    return std::nullopt;
  }
  const std::vector<Names> additions = additions_for(partition, submitter);
  for (const char* program : {"sbatch", "salloc"}) {
    const Names bare = submitter.as_typed(with_options({program}, options));
    for (const Names& addition : additions) {
      auto plain = try_job(policy, submitter, partition, with_options(bare, addition));
      if (!plain) {
        continue;
      }
      for (const std::string& word : plain->command) {
        if (!contains(bare, word)) {
          plain->required.push_back(option_name(word));
        }
      }
      return plain;
    }
  }
  return std::nullopt;
}

}  // namespace tollgate::cli::publish
