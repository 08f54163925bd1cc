#pragma once

#include <optional>
#include <set>
#include <string>

#include "acct/ledger/ledger.h"
#include "cli/support/command.h"
#include "policy/policy.h"

// The accounts, units and amounts that an admin types for the ledger.
namespace tollgate::cli {

inline constexpr std::string_view kNoTreeNote = "the ledger has no account tree; `tollgate accounts` records one";

/// The tree in Slurm's database. Nothing on a machine whose slurm.conf names none.
[[nodiscard]] std::optional<acct::Parents> parents_in_slurm();
/// Also those of the accounts above. Throws Failure.
[[nodiscard]] Names coordinators_in_slurm(const std::string& account);
/// Records that tree, or says why it could not.
void record_slurms_tree(acct::Ledger& ledger);

/// "the ledger knows no user `x`", with the likely spelling.
[[nodiscard]] std::string unknown_name(std::string_view what, const std::string& name, const Names& known);
/// Nothing if an entry, a grant or the tree has the account.
[[nodiscard]] std::optional<std::string> why_unknown_account(acct::Ledger& ledger, const std::string& name);

/// Checks what is typed for new entries against the ledger, Slurm's accounts and the policy. Throws bad_input.
class EntryNames {
 public:
  EntryNames(const Arguments& arguments, acct::Ledger& ledger);

  /// In lower case. Where there is no tree to say that it is wrong, an unknown one only gets a note.
  std::string account(const std::string& typed);
  /// By default the policy's.
  [[nodiscard]] std::string unit(const std::string& typed) const;
  /// That of --policy or of this machine, else the ledger's newest copy; null if there is none.
  [[nodiscard]] const Policy* policy() const { return policy_.get(); }

 private:
  acct::Ledger* ledger_;
  std::shared_ptr<const Policy> policy_;
  /// Slurm is asked once, and only if an account is not in the ledger's tree.
  bool may_ask_slurm_ = true;
  bool dry_run_;
  std::set<std::string> accounts_;
  bool has_tree_ = false;
  int notes_ = 0;
  /// Those of the entries, once they are needed.
  std::optional<std::set<std::string>> known_;
};

/// A number within the ledger's limits.
[[nodiscard]] std::optional<Fraction> amount_argument(const Arguments& arguments);

}  // namespace tollgate::cli
