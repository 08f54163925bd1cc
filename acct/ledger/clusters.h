#pragma once

#include <string>
#include <vector>

#include "acct/ledger/database.h"
#include "core/text.h"

// The clusters whose collectors write to a ledger.
namespace tollgate::acct {

struct ClusterRecord {
  std::string name;
  /// Random, and kept in its state folder.
  std::string installation;
  std::string host;
  /// The ledger has all of its runs that had ended by then.
  Instant reported = {};
  /// When its controller was last known to have its latest allowances.
  Instant answered = {};
  /// Its controller starts jobs only within those.
  bool shares = false;
  /// An admin has taken back what it had, and it has not come back.
  bool is_retired = false;

  [[nodiscard]] bool is_silent(Instant now) const {
    return now - std::min(reported, answered) > std::chrono::minutes(1);
  }
};

[[nodiscard]] std::vector<ClusterRecord> read_clusters(Database& database);
/// Those that are not retired, if there are several on a server; else none.
[[nodiscard]] std::vector<ClusterRecord> sharing_clusters(Database& database);

/// Enters the cluster, or brings it back. On a server it throws Failure if another has the name, unless it
/// `takes_over`.
void join_ledger(Database& database, const ClusterRecord& cluster, bool takes_over = false);
void note_report(Database& database, const std::string& cluster, Instant reported, Instant answered);
void set_shares(Database& database, const std::string& cluster, bool shares);

/// Within a transaction.
void clear_allowances(Database& database, const std::string& cluster);
/// Frees its allowances and what its jobs hold, whatever it may still be doing with them.
void take_back(Database& database, const std::string& cluster);

}  // namespace tollgate::acct
