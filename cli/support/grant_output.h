#pragma once

#include <cstdint>
#include <vector>

#include "acct/budget/grants.h"
#include "cli/support/command.h"

// What `grant` and `transfer` share.
namespace tollgate::cli {

inline constexpr Option kGrantUnitOption{"--unit", "NAME", "By default the policy's"};

/// `known` counts the rows of a file that the ledger had already.
Exit print_grants(const Arguments& arguments, const std::vector<acct::GrantEntry>& entries, std::int64_t known = 0);

}  // namespace tollgate::cli
