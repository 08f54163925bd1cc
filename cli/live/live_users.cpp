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

/// The rows of a query by column: `columns`, and those of the limits that such a holder can have.
std::vector<SlurmRecord> records_with_limits(const Names& query, Names columns, LimitKind::Of holder,
                                             const Cluster& cluster) {
  columns.insert(columns.end(), {"MaxWall", "GrpWall"});
  for (const LimitKind& kind : kLimitKinds) {
    if (kind.is_for(holder) && cluster.release >= kind.since) {
      columns.emplace_back(kind.name);
    }
  }
  std::vector<SlurmRecord> records;
  for (const Names& row : database_rows(query, columns)) {
    SlurmRecord& record = records.emplace_back();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (!row[index].empty()) {
        record.values.emplace(columns[index], row[index]);
      }
    }
  }
  return records;
}

/// Keeps the lower of two limits on the same thing.
void add_limit(LimitTable& limits, const LimitKind& kind, const SlurmRecord& record) {
  for (const auto& [tres, amount] : or_throw(parse_limit(kind, record.text(kind.name)), "sacctmgr")) {
    Fraction& held = limits[kind.key].try_emplace(tres, amount).first->second;
    held = std::min(held, amount);
  }
}

LimitTable limits_in(const SlurmRecord& record) {
  LimitTable limits;
  for (const LimitKind& kind : kLimitKinds) {
    add_limit(limits, kind, record);
  }
  return limits;
}

using AccountRecords = std::map<std::string, const SlurmRecord*>;

/// sacctmgr shows the Max limits that an association inherits, but not the Grp limits above it.
Association add_association(ClusterFile& facts, const SlurmRecord& record, const AccountRecords& accounts) {
  const Names qos = split(record.text("QOS"), ',');
  Association association{record.text("Account"),
                          record.text("Partition"),
                          qos_by_default(record.text("DefaultQOS"), qos),
                          qos,
                          {wall_in(record.text("MaxWall")), wall_in(record.text("GrpWall"))}};
  AssociationRestrictions restrictions{limits_in(record)};
  auto above = accounts.find(association.account);
  for (std::size_t depth = 0; depth < accounts.size() && above != accounts.end(); ++depth) {
    const auto& [name, account] = *above;
    if (name != association.account && name != kRootAccount) {
      restrictions.parents.push_back(name);
    }
    if (const auto wall = wall_in(account->text("GrpWall"))) {
      association.walls.grp_wall = std::min(association.walls.grp_wall.value_or(*wall), *wall);
    }
    for (const LimitKind& kind : kLimitKinds) {
      if (kind.is_of_group()) {
        add_limit(restrictions.limits, kind, *account);
      }
    }
    above = accounts.find(account->text("ParentName"));
  }
  facts.restrictions.associations[{record.text("User"), association.account, association.partition}] =
      std::move(restrictions);
  return association;
}

void read_associations(ClusterFile& facts, const Names& wanted, std::map<std::string, User>& users) {
  const std::vector<SlurmRecord> records = records_with_limits(
      {"associations", "cluster=" + facts.cluster.name},
      {"User", "Account", "Partition", "ParentName", "QOS", "DefaultQOS"}, LimitKind::Of::association, facts.cluster);
  AccountRecords accounts;
  for (const SlurmRecord& record : records) {
    if (record.text("User").empty()) {
      accounts[record.text("Account")] = &record;
    }
  }
  if (const auto root = accounts.find(std::string(kRootAccount)); root != accounts.end()) {
    facts.root_account = add_association(facts, *root->second, accounts);
  }
  for (const SlurmRecord& record : records) {
    const std::string user = record.text("User");
    const std::string partition = record.text("Partition");
    // An association outlives its partition.
    if (!user.empty() && (wanted.empty() || contains(wanted, user)) &&
        (partition.empty() || facts.cluster.find_partition(partition) != nullptr)) {
      users[user].associations.push_back(add_association(facts, record, accounts));
    }
  }
}

void read_qos(ClusterFile& facts) {
  for (const SlurmRecord& record : records_with_limits({"qos"}, {"Name", "Flags", "LimitFactor", "UsageFactor"},
                                                       LimitKind::Of::qos, facts.cluster)) {
    const std::string name = record.text("Name");
    add_once(facts.qos, name);
    if (const WallLimits walls{wall_in(record.text("MaxWall")), wall_in(record.text("GrpWall"))};
        walls != WallLimits()) {
      facts.cluster.qos_limits[name].walls = walls;
    }
    QosRestrictions& restrictions = facts.restrictions.qos[name] = {limits_in(record)};
    if (const auto factor = parse_fraction(record.text("LimitFactor"))) {
      restrictions.limit_factor = *factor;
    }
    if (const auto factor = parse_fraction(record.text("UsageFactor"))) {
      restrictions.usage_factor = *factor;
    }
    for (const std::string& flag : split(record.text("Flags"), ',')) {
      facts.add_qos_flag(name, flag);
    }
  }
  std::ranges::sort(facts.qos);
}

void read_database_users(ClusterFile& facts, const Names& wanted, std::map<std::string, User>& users) {
  read_associations(facts, wanted, users);
  const Names query = wanted.empty() ? Names{"users"} : Names{"users", "names=" + join(wanted, ",")};
  for (const Names& row : database_rows(query, {"User", "DefaultAccount", "AdminLevel"})) {
    if (const auto user = users.find(row[0]); user != users.end()) {
      user->second.default_account = row[1];
      user->second.is_operator = row[2] == "Operator" || row[2] == "Administrator";
    }
  }
  read_qos(facts);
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
