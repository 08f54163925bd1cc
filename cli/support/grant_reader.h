#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acct/table.h"
#include "cli/support/accounts.h"
#include "cli/support/grant_output.h"

namespace tollgate::cli {

/// Turns options and tables into grants and amendments, and checks their names. Throws bad_input.
class GrantReader {
 public:
  GrantReader(const Arguments& arguments, acct::Ledger& ledger);

  [[nodiscard]] const TimeZone& zone() const { return zone_; }
  [[nodiscard]] const Policy* policy() const { return names_.policy(); }

  [[nodiscard]] acct::GrantEntry new_grant(const acct::TableRow& row);
  /// Nothing if the row changes no term. Those that it has no column for stay.
  [[nodiscard]] std::optional<acct::GrantEntry> amendment(const acct::TableRow& row, const acct::GrantTerms& known);
  /// The entries that bring the ledger into line with the table.
  [[nodiscard]] std::vector<acct::GrantEntry> read_file(const std::string& text,
                                                        const std::vector<acct::GrantEntry>& so_far, OtherRows& others);

 private:
  [[nodiscard]] Grant terms_in(const acct::TableRow& row, const Grant* known);
  [[nodiscard]] std::string reason_for(const acct::TableRow& row) const;
  [[nodiscard]] std::optional<acct::GrantEntry> entry_for(const acct::TableRow& row, const acct::GrantTerms* known,
                                                          OtherRows& others);
  void check_place(const Grant& grant);

  const Arguments* arguments_;
  acct::Ledger* ledger_;
  EntryNames names_;
  TimeZone zone_;
  Instant now_ = current_instant();
  std::string author_;
  std::map<std::int64_t, Instant> ends_before_status_;
  /// This machine's cluster and its partitions, once they are needed.
  std::optional<std::pair<std::string, Names>> local_;
  std::optional<Names> clusters_;
};

}  // namespace tollgate::cli
