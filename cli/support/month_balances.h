#pragma once

#include "cli/support/command.h"

namespace tollgate::cli {

/// `balance --period`: a row for each statement of a closed month, with its figures.
Exit print_month_balances(const Arguments& arguments);

}  // namespace tollgate::cli
