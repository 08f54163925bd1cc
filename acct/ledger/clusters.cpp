#include "acct/ledger/clusters.h"

#include <fmt/format.h>

#include <algorithm>

namespace tollgate::acct {

std::vector<ClusterRecord> read_clusters(Database& database) {
  std::vector<ClusterRecord> clusters;
  for (SqlStatement rows = database.prepare("SELECT * FROM clusters ORDER BY name"); rows.step();) {
    clusters.push_back({std::string(rows.text(0)), std::string(rows.text(1)), std::string(rows.text(2)),
                        rows.instant(3), rows.instant(4), rows.integer(5) != 0, rows.integer(6) != 0});
  }
  return clusters;
}

std::vector<ClusterRecord> sharing_clusters(Database& database) {
  std::vector<ClusterRecord> clusters = database.is_server() ? read_clusters(database) : std::vector<ClusterRecord>();
  std::erase_if(clusters, [](const ClusterRecord& it) { return it.is_retired; });
  return clusters.size() > 1 ? clusters : std::vector<ClusterRecord>();
}

void join_ledger(Database& database, const ClusterRecord& cluster, bool takes_over) {
  const auto is_in = [&] {
    const std::vector<ClusterRecord> all = read_clusters(database);
    const auto known = std::ranges::find(all, cluster.name, &ClusterRecord::name);
    if (known != all.end() && known->installation != cluster.installation && database.is_server() && !takes_over) {
      throw Failure(fmt::format(
          "the ledger has another cluster named {}, whose collector ran on {}. Give each its own ClusterName; if this "
          "is that one with a new state folder, run `tollgate collect --start-anew`",
          printable(cluster.name), printable(known->host)));
    }
    return known != all.end() && known->installation == cluster.installation && !known->is_retired;
  };
  if (is_in()) {
    return;
  }
  Transaction transaction(database);
  if (!is_in()) {
    database
        .prepare(
            "INSERT INTO clusters VALUES (?1, ?2, ?3, 0, 0, 0, 0) ON CONFLICT (name) DO UPDATE SET installation = ?2, "
            "host = ?3, retired = 0")
        .with(cluster.name, cluster.installation, cluster.host)
        .run();
  }
  transaction.commit();
}

void note_report(Database& database, const std::string& cluster, Instant reported, Instant answered) {
  database.prepare("UPDATE clusters SET reported = ?, answered = ? WHERE name = ?")
      .with(reported, answered, cluster)
      .run();
}

void set_shares(Database& database, const std::string& cluster, bool shares) {
  database.prepare("UPDATE clusters SET shares = ? WHERE name = ?").with(std::int64_t{shares ? 1 : 0}, cluster).run();
}

void clear_allowances(Database& database, const std::string& cluster) {
  const std::int64_t change = database.prepare("SELECT max(changed) FROM allowances").scalar() + 1;
  database.prepare("UPDATE allowances SET allowed = '0', held = '0', need = 0, changed = ? WHERE cluster = ?")
      .with(change, cluster)
      .run();
}

void take_back(Database& database, const std::string& cluster) {
  Transaction transaction(database);
  clear_allowances(database, cluster);
  database.prepare("UPDATE clusters SET retired = 1, shares = 1 WHERE name = ?").with(cluster).run();
  transaction.commit();
}

}  // namespace tollgate::acct
