#pragma once

#include <filesystem>
#include <string>

#include "core/instant.h"
#include "core/result.h"

namespace tollgate {

/// An error unless `path` is a regular file that only root and this process's user can change or replace.
Result<> check_trusted(const std::filesystem::path& path);

struct LiveFile {
  std::string text;
  Instant written;
};

/// Reads a live table. Its writer need not be root, so the file and its folders may have any owner, but no other
/// writers. That owner cannot make this block, nor read through a link what is private to another.
Result<LiveFile> read_live_file(const std::filesystem::path& path);

}  // namespace tollgate
