#pragma once

#include <cstdint>
#include <string_view>

namespace tollgate::acct {

/// What was in doubt when a run was entered, where a later command has to know it.
enum class Doubt : std::uint8_t {
  none,
  /// Only an admin can give the run a price.
  gpus_hidden,
  /// See PriceBook::began_before_record.
  began_before_record,
};

/// The ledger stores a doubt as the note of the run's first entry. These two convert, as for any other stored value.
[[nodiscard]] std::string_view note_for(Doubt doubt);
[[nodiscard]] Doubt doubt_in(std::string_view note);

}  // namespace tollgate::acct
