#include <grp.h>
#include <pwd.h>

#include <algorithm>

#include "cli/live/live_cluster.h"
#include "cli/support/command.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

/// The rows of `sacctmgr show ...`, each with all of `columns`, empty ones too.
std::vector<Names> database_rows(Names query, const Names& columns) {
  query.insert(query.begin(), {"sacctmgr", "--noheader", "--parsable2", "show"});
  query.push_back("format=" + join(columns, ","));
  std::vector<Names> rows;
  for (const std::string& line : split(or_throw(output_of(query)), '\n')) {
    Names& row = rows.emplace_back(1);
    for (const char character : line) {
      if (character == '|') {
        row.emplace_back();
      } else {
        row.back() += character;
      }
    }
    row.resize(columns.size());
  }
  return rows;
}

bool has_database(const LiveCluster& live) {
  return live.config.text("AccountingStorageType") == "accounting_storage/slurmdbd";
}

/// The primary one first.
Names unix_groups_of(const std::string& user) {
  const passwd* entry = ::getpwnam(user.c_str());
  if (entry == nullptr) {
    return {};
  }
  const gid_t primary = entry->pw_gid;
  int count = 0;
  ::getgrouplist(user.c_str(), primary, nullptr, &count);
  std::vector<gid_t> ids(static_cast<std::size_t>(count));
  ::getgrouplist(user.c_str(), primary, ids.data(), &count);
  ids.resize(std::min(ids.size(), static_cast<std::size_t>(count)));
  ids.insert(ids.begin(), primary);
  Names names;
  for (const gid_t id : ids) {
    const group* found = ::getgrgid(id);
    add_once(names, found != nullptr ? found->gr_name : std::to_string(id));
  }
  return names;
}

std::optional<std::chrono::minutes> wall_in(const std::string& cell) {
  const auto wall = parse_duration(cell);
  return wall ? std::optional(std::chrono::ceil<std::chrono::minutes>(*wall)) : std::nullopt;
}

/// Each account's own GrpWall, or else that of the nearest above it. sacctmgr shows only MaxWall as inherited.
std::map<std::string, std::optional<std::chrono::minutes>> grp_walls_of_accounts(const Cluster& cluster) {
  std::map<std::string, Names> accounts;
  for (Names& row :
       database_rows({"associations", "cluster=" + cluster.name}, {"User", "Account", "ParentName", "GrpWall"})) {
    if (row[0].empty()) {
      accounts[row[1]] = row;
    }
  }
  std::map<std::string, std::optional<std::chrono::minutes>> walls;
  for (const auto& [name, row] : accounts) {
    auto above = accounts.find(name);
    for (std::size_t depth = 0; depth < accounts.size() && above != accounts.end() && !walls[name]; ++depth) {
      walls[name] = wall_in(above->second[3]);
      above = accounts.find(above->second[2]);
    }
  }
  return walls;
}

void read_database_users(ClusterFile& facts, const Names& wanted, std::map<std::string, User>& users) {
  const auto of_wanted = [&](Names query, const char* key) {
    if (!wanted.empty()) {
      query.push_back(key + join(wanted, ","));
    }
    return query;
  };
  auto grp_walls = grp_walls_of_accounts(facts.cluster);
  for (const Names& row : database_rows(of_wanted({"associations", "cluster=" + facts.cluster.name}, "users="),
                                        {"User", "Account", "Partition", "QOS", "DefaultQOS", "MaxWall", "GrpWall"})) {
    // An association outlives its partition.
    if (!row[0].empty() && (row[2].empty() || facts.cluster.find_partition(row[2]) != nullptr)) {
      const Names qos = split(row[3], ',');
      const WallLimits walls{wall_in(row[5]), row[6].empty() ? grp_walls[row[1]] : wall_in(row[6])};
      users[row[0]].associations.push_back({row[1], row[2], qos_by_default(row[4], qos), qos, walls});
    }
  }
  for (const Names& row : database_rows(of_wanted({"users"}, "names="), {"User", "DefaultAccount", "AdminLevel"})) {
    if (const auto user = users.find(row[0]); user != users.end()) {
      user->second.default_account = row[1];
      user->second.is_operator = row[2] == "Operator" || row[2] == "Administrator";
    }
  }
  for (const Names& row : database_rows({"qos"}, {"Name", "MaxWall", "GrpWall", "Flags"})) {
    add_once(facts.qos, row[0]);
    QosLimits limits{.walls = {wall_in(row[1]), wall_in(row[2])}};
    for (const std::string& flag : split(row[3], ',')) {
      apply_qos_flag(limits, flag);
    }
    if (limits != QosLimits()) {
      facts.cluster.qos_limits[row[0]] = limits;
    }
  }
  std::ranges::sort(facts.qos);
}

}  // namespace

std::vector<Membership> read_live_memberships(const LiveCluster& live) {
  std::vector<Membership> members;
  if (has_database(live)) {
    for (const Names& row :
         database_rows({"associations", "cluster=" + live.facts.cluster.name}, {"User", "Account"})) {
      members.push_back({row[0], row[1]});
    }
  }
  return members;
}

void read_live_users(LiveCluster& live, const Names& users) {
  std::map<std::string, User> found;
  for (const std::string& name : users) {
    found[name] = {};
  }
  if (has_database(live)) {
    read_database_users(live.facts, users, found);
  }
  for (auto& [name, user] : found) {
    user.name = name;
    user.groups = unix_groups_of(name);
    user.is_operator = user.is_operator || name == "root" || live.config.text("SlurmUser").starts_with(name + "(");
    live.facts.users.push_back(std::move(user));
  }
}

}  // namespace tollgate::cli
