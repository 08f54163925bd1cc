#pragma once

#include <cstdint>

#include "acct/ledger/ledger.h"

namespace tollgate::acct {

struct CopyOptions {
  bool dry_run = false;
  /// Grants with no common id are separate, however alike they are.
  bool keeps_both = false;
};

struct Copied {
  /// The target had nothing, and has the source's numbers and closed months.
  bool is_whole = false;
  std::int64_t entries = 0;
  std::int64_t grants = 0;
  /// Entries and grants that the target had already.
  std::int64_t known = 0;
  /// With any, nothing was copied.
  Names clashes = {};
};

/// In one transaction, in which the copy is read back and compared. Throws Failure.
[[nodiscard]] Copied copy_ledger(Ledger& source, Ledger& target, const CopyOptions& options);

}  // namespace tollgate::acct
