#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "acct/ledger/clusters.h"
#include "budget/claims.h"

// The collector's part where clusters share funds. docs/architecture.md has the protocol.
namespace tollgate::acct {

/// How much a cluster needs more of a pot than it can get.
enum class Need : std::uint8_t { none, queued, urgent };

struct AllowanceRow {
  Fraction allowed;
  Fraction held;
  Need need = Need::none;

  bool operator==(const AllowanceRow&) const = default;
};

/// The ledger's allowances, of all clusters. After the first time only changes are read.
class AllowanceTable {
 public:
  using OfAccount = std::map<std::pair<Pot, std::string>, AllowanceRow>;

  /// Gives the accounts that have changed.
  std::set<std::string> update(Database& database);
  [[nodiscard]] const OfAccount& of(const std::string& account) { return rows_[account]; }
  /// Within a transaction, in which `update` has been called.
  void write(Database& database, const std::string& cluster, const std::map<Pot, AllowanceRow>& rows) const;

 private:
  std::map<std::string, OfAccount> rows_;
  std::int64_t last_change_ = 0;
};

using BookOf = std::function<const Book&(const std::string& account)>;
using ReadClusters = std::vector<ClusterRecord> (*)(Database&);

/// One cluster's allowances. The ledger never has less for it than its controller may be using.
class Escrow {
 public:
  explicit Escrow(std::string cluster, ReadClusters read_clusters = sharing_clusters)
      : cluster_(std::move(cluster)), read_clusters_(read_clusters) {}

  /// Takes one step with the controller's latest claims. `update_books` brings the books up to the ledger, and gives
  /// the accounts that have changed. Gives those, and the ones whose allowances have.
  std::set<std::string> step(Database& database, const std::optional<Claims>& claims, const BookOf& book_of,
                             const std::function<std::set<std::string>()>& update_books, Instant now);

  /// For the controller, with the books as they are after the step. The token is 0 if no funds are shared.
  [[nodiscard]] std::int64_t token() const { return token_; }
  [[nodiscard]] std::vector<Allowance> allowances_of(const std::string& account);

 private:
  void read(Database& database, const std::function<std::set<std::string>()>& update_books);
  void note_claims(const Claims& claims);
  [[nodiscard]] bool is_marked_as_sharing() const;

  std::string cluster_;
  ReadClusters read_clusters_;
  std::vector<ClusterRecord> clusters_;
  AllowanceTable table_;
  /// What the controller is told, which is never more than the ledger has.
  PotAmounts offers_;
  std::int64_t token_ = 0;
  /// It may have been marked in the ledger by an earlier collector.
  bool may_be_marked_ = true;
  Claims last_claims_;
  /// Accounts to look at again, and those that have changed in this step.
  std::set<std::string> unsettled_;
  std::set<std::string> changed_;
  std::set<std::string> known_;
};

}  // namespace tollgate::acct
