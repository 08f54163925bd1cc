#pragma once

#include <optional>
#include <vector>

#include "acct/report/grouping.h"
#include "cli/support/command.h"

// The options that select and group the ledger's entries.
namespace tollgate::cli {

inline constexpr Option kByOption{"--by", "WHAT",
                                  "account (the default), parent, user, partition, gpu_type, day, month, period, qos, "
                                  "state, cluster, reservation or category; or several",
                                  false, true};
inline constexpr Option kLevelOption{"--level", "N", "With --by parent, the accounts N levels below the top"};

/// `others`, --ledger, and the options that select entries.
[[nodiscard]] std::vector<Option> with_selection_options(std::vector<Option> others);
/// Warns of names that the ledger does not know.
[[nodiscard]] acct::Selection selection_argument(const Arguments& arguments, acct::Ledger& ledger,
                                                 const TimeZone& zone);
/// Only --from, --to and --cluster-name.
[[nodiscard]] acct::Selection span_argument(const Arguments& arguments, const TimeZone& zone);

/// Also takes a month, such as 2027-03.
[[nodiscard]] std::optional<Instant> date_argument(const Arguments& arguments, std::string_view option,
                                                   const TimeZone& zone);

/// Narrows `selection` to a closed month, or to the open rest. Stops with 1 for a month that is not closed.
void select_period(acct::Ledger& ledger, const std::string& name, acct::Selection& selection);

/// The closed month of --period, and the accounts of --account, which must be known.
[[nodiscard]] std::pair<acct::Selection, Names> statements_argument(const Arguments& arguments, acct::Ledger& ledger);

[[nodiscard]] acct::GroupBy grouping_argument(const Arguments& arguments, acct::Ledger& ledger);

/// Stops if more than one of --json, --csv and their kin is given.
void require_one_form(const Arguments& arguments);

}  // namespace tollgate::cli
