#pragma once

#include <vector>

#include "acct/table.h"
#include "budget/grant.h"

// A grant as it is typed, in options or in a row of a file.
namespace tollgate::acct {

/// With the separators that spreadsheets put in, where they have one reading. Throws bad_input.
[[nodiscard]] Fraction grant_amount(std::string text, std::string_view field);

/// Also as spreadsheets write one, or a month. Throws bad_input.
[[nodiscard]] Instant grant_date(std::string text, std::string_view field, const TimeZone& zone);

[[nodiscard]] const std::vector<TableColumn>& grant_columns();

/// Whether its `status` lets a row be granted. Throws bad_input for a word that is not known.
[[nodiscard]] bool is_awarded(const TableRow& row, const TimeZone& zone, Instant now);
/// Nothing then says which runs it paid for.
[[nodiscard]] bool is_over_without_start(const TableRow& row, const TimeZone& zone, Instant now);

/// The row with the grant's terms for the columns that it lacks.
[[nodiscard]] TableRow completed_by(TableRow row, const Grant& known);

/// All but its account and unit, which need the ledger and the policy. Only one that `amends` may end as it begins.
/// Throws bad_input, which names the field.
[[nodiscard]] Grant parse_grant(const TableRow& row, const TimeZone& zone, Instant now, bool amends = false);

/// For Grant::months; empty for 0.
[[nodiscard]] std::string_view period_word(std::int64_t months);

/// Whether they say the same. Their numbers may differ.
[[nodiscard]] bool is_same_grant(const Grant& one, const Grant& other);

}  // namespace tollgate::acct
