#pragma once

#include <string>

// Tells a slip of the hand from the name of other hardware.
namespace tollgate {

/// True for `capela` and `capella`, or `H100` and `h100`. False for `gpu-b200` and `gpu-h100`, or `gpu` and `cpu`.
[[nodiscard]] bool is_misspelling_of(const std::string& written, const std::string& real);

/// As `h10` and `h100` do.
[[nodiscard]] bool differs_by_extra_digit(const std::string& written, const std::string& real);

}  // namespace tollgate
