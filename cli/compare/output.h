#pragma once

#include <filesystem>

#include "cli/compare/differences.h"
#include "cli/support/output.h"
#include "policy/policy.h"

namespace tollgate::cli::compare {

void print_report(const Report& report, const Policy& policy);
[[nodiscard]] Json report_json(const Report& report, const Policy& policy);

/// Throws Failure if the file is there and `write_cases` did not make it.
void check_room_for_cases(const std::filesystem::path& file);
/// Writes a test file with a case for each difference, which expects what happens now.
void write_cases(const Report& report, const std::filesystem::path& file);

}  // namespace tollgate::cli::compare
