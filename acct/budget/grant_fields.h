#pragma once

#include <vector>

#include "acct/table.h"
#include "budget/grant.h"

// A grant as it is typed, in options or in a row of a file.
namespace tollgate::acct {

/// With the separators that spreadsheets put in, where they have one reading. Throws bad_input.
[[nodiscard]] Fraction grant_amount(std::string text, std::string_view field);

[[nodiscard]] const std::vector<TableColumn>& grant_columns();
/// The term that a file lacks and that an unknown column of it may hold.
[[nodiscard]] std::optional<std::string> column_meant_by(const std::string& name, const Names& present);

/// All but its account and unit, which need the ledger and the policy. Throws bad_input, which names the field.
[[nodiscard]] Grant parse_grant(const TableRow& row, const TimeZone& zone, Instant now);

/// Whether they say the same. Their numbers may differ.
[[nodiscard]] bool is_same_grant(const Grant& one, const Grant& other);

}  // namespace tollgate::acct
