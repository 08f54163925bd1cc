#pragma once

#include <cstdint>
#include <vector>

#include "acct/budget/grants.h"
#include "cli/support/command.h"

// What `grant` and `transfer` share.
namespace tollgate::cli {

inline constexpr Option kGrantUnitOption{"--unit", "NAME", "By default the policy's"};

/// What became of the rows of a file that gave no entry.
struct OtherRows {
  std::int64_t known = 0;
  /// Their status does not let them be granted.
  std::int64_t withheld = 0;
  /// The ids of rows that have ended and give no start, of grants that stay undone, and of those that the file lacks.
  Names over;
  Names undone;
  Names missing;
};

Exit list_grants(const Arguments& arguments, const std::vector<acct::GrantEntry>& entries);
Exit print_new_grants(const Arguments& arguments, acct::Ledger& ledger, const std::vector<acct::GrantEntry>& added,
                      const OtherRows& others = {});

}  // namespace tollgate::cli
