#pragma once

#include <functional>

#include "acct/copy/copy.h"

// The parts of copy.cpp. The caller has a transaction open on each ledger.
namespace tollgate::acct {

/// Appends the source's entries that `prepare` lets pass, as it leaves them. Throws Failure if they read back
/// otherwise.
void copy_entries(Ledger& source, Ledger& target, bool dry_run, const std::function<bool(Entry&)>& prepare,
                  Copied& copied);

/// Adds to a ledger that has entries of its own.
void merge_ledger(Ledger& source, Ledger& target, const CopyOptions& options, Copied& copied);

}  // namespace tollgate::acct
