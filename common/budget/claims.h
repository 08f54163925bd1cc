#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "budget/book.h"

// What a controller tells its collector, where clusters share a ledger. docs/architecture.md has the protocol.
namespace tollgate {

using PotAmounts = std::map<Pot, Fraction>;

/// What a waiting job needs, all or nothing.
struct Want {
  /// It has had its nodes, and lacked only the allowance.
  bool is_urgent = false;
  PotAmounts amounts;

  bool operator==(const Want&) const = default;
};

struct Claims {
  /// That of the allowances which the controller keeps to. No job starts by earlier ones any more.
  std::int64_t token = 0;
  /// What its jobs hold, and the runs that its books lack.
  PotAmounts held;
  /// The urgent ones first.
  std::vector<Want> wants;

  bool operator==(const Claims&) const = default;
};

[[nodiscard]] std::string format_claims(const Claims& claims);
/// Throws std::exception.
[[nodiscard]] Claims parse_claims(std::string_view text);

}  // namespace tollgate
