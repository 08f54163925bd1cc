#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "acct/ledger/database.h"
#include "core/text.h"
#include "state/tree_history.h"

namespace tollgate::acct {

/// Each account's parent.
using Parents = std::map<std::string, std::string, std::less<>>;

/// Which account was below which, at any time. An account's first record also holds for the time before it.
class AccountTree {
 public:
  explicit AccountTree(Database& database, std::int64_t last_record = INT64_MAX);

  /// Whether every line ends in root. Only the tree of a month that an earlier release closed is not so.
  bool is_rooted = true;

  [[nodiscard]] bool empty() const { return history_.empty(); }
  /// Changes with every record.
  [[nodiscard]] std::int64_t last_record() const { return last_record_; }
  /// Parents too.
  [[nodiscard]] Names accounts() const;
  [[nodiscard]] Parents parents_at(Instant time) const;
  [[nodiscard]] bool has_record_by(std::string_view account, Instant time) const;
  [[nodiscard]] bool has_children(std::string_view account) const;
  /// How many records after an account's first hold by then. Times with the same count have the same tree.
  [[nodiscard]] std::size_t moves_by(Instant time) const;

  /// Empty for the top and for an unknown account.
  [[nodiscard]] std::string_view parent_at(std::string_view account, Instant time) const;
  /// The account, its parent, and so on up to root.
  [[nodiscard]] std::vector<std::string_view> line_at(std::string_view account, Instant time) const;
  /// An account is under itself.
  [[nodiscard]] bool is_under(std::string_view account, Instant time, std::string_view ancestor) const;

  struct Stay {
    std::string account;
    Instant from;
    Instant to;
  };
  /// When each account was under one of these, by its records.
  [[nodiscard]] std::vector<Stay> stays_under(const Names& ancestors) const;

 private:
  /// `stay` is of an account below `above`.
  void add_stays(const Stay& stay, std::string_view above, const std::set<std::string, std::less<>>& ancestors,
                 std::size_t depth, std::vector<Stay>& stays) const;

  std::map<std::string, std::map<Instant, std::string>, std::less<>> history_;
  /// In order.
  std::vector<Instant> moves_;
  std::int64_t last_record_ = 0;
};

/// Appends those of `parents` that are new or have moved, and gives them. Throws bad_input for a loop, or for a move
/// that would change a closed period.
Parents record_parents(Database& database, const Parents& parents, Instant since, bool dry_run = false);

/// Appends the changes that the controller has noted up to `now` and that the ledger has not yet taken, each as of its
/// own time.
void record_tree_history(Database& database, const std::string& cluster, const TreeHistory& history, Instant now);
/// The setting that says how far that has got.
[[nodiscard]] std::string tree_taken_setting(const Database& database, const std::string& cluster);

/// Appends what Slurm's database answered to a question that was put at `asked`. A record since then is newer, and
/// stands. So does any record where clusters share the ledger, since their trees may differ.
void record_answer_of_slurm(Database& database, Parents parents, Instant asked);

}  // namespace tollgate::acct
