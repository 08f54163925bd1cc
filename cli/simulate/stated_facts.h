#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"
#include "model/user.h"

namespace tollgate::cli {

/// What only the controller knows, such as `budget.balance`, stated for a simulation.
class StatedFacts {
 public:
  Result<> set(std::string_view name, std::string_view value);
  /// An amount of `budget` that is not stated follows from the others.
  [[nodiscard]] User added_to(User user) const;

 private:
  std::map<std::string, Fraction, std::less<>> values_;
};

}  // namespace tollgate::cli
