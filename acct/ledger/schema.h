#pragma once

#include <cstdint>
#include <filesystem>

#include "acct/ledger/database.h"

namespace tollgate::acct {

inline constexpr int kLedgerVersion = 3;

enum class Access : std::uint8_t {
  /// An older ledger is read as it is.
  read,
  /// An older ledger is migrated, in one transaction.
  write,
  /// So is one that is absent made.
  create,
  /// An empty one that nothing keeps; the path is not used.
  scratch,
};

/// A new ledger is for its owner's eyes only. Another program's database, or a newer ledger, is left untouched.
[[nodiscard]] Database open_ledger_database(const std::filesystem::path& path, Access access);

/// Gives what root has just made to the owner of its folder, or the service could not use it.
void hand_to_folder_owner(int descriptor, const std::filesystem::path& path);

}  // namespace tollgate::acct
