#include "cli/examine/examine.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <set>

#include "cli/support/command.h"
#include "cli/support/output.h"
#include "policy/lint/cluster_check.h"
#include "policy/lint/review.h"
#include "pricing/weights/weights.h"

namespace tollgate::cli {
namespace {

constexpr std::size_t kExampleUsers = 20;

void sort_names(KnownNames& known) {
  for (auto& [kind, names] : known) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    std::erase(names, "");
  }
}

}  // namespace

NamedCluster with_names(ClusterFile facts) {
  KnownNames known{{NameKind::qos, facts.qos}, {NameKind::reservation, {}}, {NameKind::license, {}}};
  std::ranges::transform(facts.cluster.reservations, std::back_inserter(known[NameKind::reservation]),
                         &Reservation::name);
  std::ranges::for_each(facts.licenses, [&](const auto& it) { known[NameKind::license].push_back(it.first); });
  for (const User& user : facts.users) {
    known[NameKind::user].insert(known[NameKind::user].end(), {user.name, "root"});
    std::ranges::copy(user.groups, std::back_inserter(known[NameKind::group]));
    std::ranges::transform(user.associations, std::back_inserter(known[NameKind::account]), &Association::account);
  }
  known[NameKind::cluster] = {to_lower(facts.cluster.name)};
  known[NameKind::feature] = {};
  for (const Partition& partition : facts.cluster.partitions) {
    for (const NodeGroup& group : partition.node_groups) {
      std::ranges::copy(group.names, std::back_inserter(known[NameKind::node]));
      std::ranges::copy(group.shape.features, std::back_inserter(known[NameKind::feature]));
    }
  }
  sort_names(known);
  if (std::ssize(known[NameKind::node]) < facts.cluster.node_count) {
    known.erase(NameKind::node);  // some are in no partition
  }
  return {std::move(facts), std::move(known)};
}

NamedCluster with_names(LiveCluster live, const Policy& policy) {
  std::vector<Membership> members;
  try {
    members = read_live_memberships(live);
    std::set<std::string> accounts;
    Names examples;
    for (const auto& [user, account] : members) {
      if (!user.empty() && user != "root" && examples.size() < kExampleUsers && accounts.insert(account).second) {
        add_once(examples, user);
      }
    }
    read_live_users(live, examples.empty() ? Names{"root"} : examples);
  } catch (const Failure& stop) {
    print_note(std::string("going on without the names in Slurm's database: ") + stop.what());
    members.clear();
  }
  NamedCluster cluster = with_names(std::move(live.facts));
  KnownNames& known = cluster.names;
  for (const auto& [user, account] : members) {
    known[NameKind::user].push_back(user);
    known[NameKind::account].push_back(account);
  }
  if (members.empty()) {
    known.erase(NameKind::qos);
    known.erase(NameKind::account);
  }
  std::set<std::pair<NameKind, std::string>> asked;
  for (const ClusterReference& it : policy.references) {
    if ((it.kind == NameKind::user || it.kind == NameKind::group) && asked.emplace(it.kind, it.name).second) {
      const bool exists =
          it.kind == NameKind::user ? ::getpwnam(it.name.c_str()) != nullptr : ::getgrnam(it.name.c_str()) != nullptr;
      known[it.kind].push_back(exists ? it.name : "");
    }
  }
  sort_names(known);
  return cluster;
}

void examine_policy(const Policy& policy, const NamedCluster* cluster, Severity severity, Instant now,
                    Diagnostics& diagnostics) {
  const auto add = [&](const Diagnostics& found) { diagnostics.insert(diagnostics.end(), found.begin(), found.end()); };
  const Cluster* facts = cluster != nullptr ? &cluster->facts.cluster : nullptr;
  if (facts != nullptr) {
    add(check_against_cluster(policy, *facts, severity));
    add(check_names(policy, facts->name, cluster->names, Severity::warning));
    add(check_tables(policy, facts->name, cluster->names));
    add(check_gpu_shares(policy, *facts));
  }
  add(check_budgets(policy, facts));
  add(review_policy(policy, facts, now));
  add(check_weights(policy, facts, now, severity));
}

}  // namespace tollgate::cli
