#pragma once

#include <cstdint>
#include <filesystem>

#include "acct/ledger/database.h"

namespace tollgate::acct {

inline constexpr int kLedgerVersion = 4;

enum class Access : std::uint8_t {
  /// An older ledger is read as it is.
  read,
  /// An older ledger is copied, and then migrated in one transaction.
  write,
  /// So is one that is absent made.
  create,
  /// An empty one that nothing keeps; the path is not used.
  scratch,
};

struct OpenedLedger {
  Database database;
  /// Where the ledger was copied before it was migrated just now; empty if it was not.
  std::filesystem::path copy = {};
};

/// `path` is a file, or the address of a server. A new file is for its owner's eyes only. Another program's database,
/// or a newer ledger, is left untouched.
[[nodiscard]] OpenedLedger open_ledger_database(const std::filesystem::path& path, Access access);

/// Whether a ledger has yet to be made there.
[[nodiscard]] bool is_ledger_absent(const std::filesystem::path& path);

/// Gives what root has just made to the owner of its folder, or the service could not use it.
void hand_to_folder_owner(int descriptor, const std::filesystem::path& path);

}  // namespace tollgate::acct
