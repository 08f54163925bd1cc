#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "core/diagnostic.h"
#include "core/fraction.h"
#include "core/instant.h"
#include "core/text.h"
#include "expr/value.h"

namespace tollgate::cli {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& json);

/// Prints a file's text as it is, or as JSON under the name of its `format`.
void print_document(bool as_json, const std::string& format, const std::string& text);

/// To standard error.
void print_diagnostics(const Diagnostics& diagnostics);
void print_note(std::string_view text);

/// Rows with their columns aligned, each row starting with `indent`.
void print_table(const std::vector<Names>& rows, std::string_view indent = "  ");

/// "12 requests of 2 users: bob 9, alice 3".
[[nodiscard]] std::string requests_by_user(const std::map<std::string, std::size_t>& counts);

/// "1 rule", "2 rules".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

/// Rounded to six decimals.
[[nodiscard]] Json number_json(const Fraction& number);
/// Sizes are in MiB; durations and times are text.
[[nodiscard]] Json value_json(const Value& value, const Type& type, const TimeZone& zone);
[[nodiscard]] Json diagnostics_json(const Diagnostics& diagnostics);

}  // namespace tollgate::cli
