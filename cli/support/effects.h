#pragma once

#include <map>
#include <string>
#include <vector>

#include "acct/budget/effects.h"
#include "cli/support/command.h"
#include "cli/support/output.h"

namespace tollgate::cli {

/// Ends the output of a command that moves money, with its totals by unit and the balances. Under --json, they are
/// added to `json`, which is printed.
void print_effects(const Arguments& arguments, const std::map<std::string, Sum>& totals,
                   const std::vector<acct::BalanceChange>& changes, Json json);

/// "a, b and 3 more".
[[nodiscard]] std::string some_of(Names names);

}  // namespace tollgate::cli
