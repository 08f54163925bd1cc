#pragma once

#include <cstdint>
#include <vector>

#include "acct/ledger/ledger.h"
#include "cli/support/effects.h"

namespace tollgate::cli {

/// Prints entries that a command has made after the entry `last_entry`, and their effect. --json has `others` too.
Exit print_new_entries(const Arguments& arguments, acct::Ledger& ledger, const std::vector<acct::Entry>& added,
                       std::int64_t last_entry, const TimeZone& zone, Json others = Json::object());

}  // namespace tollgate::cli
