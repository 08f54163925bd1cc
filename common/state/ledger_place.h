#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "core/result.h"
#include "state/folder.h"

// A ledger is named by the path of a file, or by the address of a PostgreSQL server.
namespace tollgate {

inline constexpr const char* kDefaultLedger = "/var/lib/tollgate/ledger.db";

[[nodiscard]] bool is_on_server(const std::filesystem::path& ledger);

/// Fails for a name that holds a password, and does not repeat it.
Result<> check_ledger_name(std::string_view ledger);

/// The collector's own files have this name with an ending: beside a file, or else in the state folder.
[[nodiscard]] std::filesystem::path collector_stem(const std::filesystem::path& ledger,
                                                   const std::optional<StateFolder>& state);

}  // namespace tollgate
