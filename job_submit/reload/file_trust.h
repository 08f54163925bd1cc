#pragma once

#include <filesystem>
#include <optional>

#include "core/result.h"

namespace tollgate {

/// An error unless `path` is a regular file that only root and this process's user can change or replace.
Result<> check_trusted(const std::filesystem::path& path);

}  // namespace tollgate
