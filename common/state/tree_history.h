#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/instant.h"
#include "core/result.h"

// Slurm's database keeps no time for an account's move, so the controller watches its own copy and notes it.
namespace tollgate {

/// For each instant, the accounts that are new or have moved from then on, with their parents. The first has all.
using TreeHistory = std::map<Instant, std::map<std::string, std::string, std::less<>>>;

/// Empty if there is no such file.
Result<TreeHistory> read_tree_history(const std::filesystem::path& path);
Result<> write_tree_history(const std::filesystem::path& path, const TreeHistory& history);

}  // namespace tollgate
