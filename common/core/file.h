#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tollgate {

/// The largest policy, table, cluster file or job script that is read.
inline constexpr std::size_t kMaxFileSize = std::size_t{4} << 20U;

/// "cannot ACTION PATH: cause", the cause taken from errno.
[[nodiscard]] Error file_error(std::string_view action, const std::filesystem::path& path);

/// False, with errno set, if not all was written.
[[nodiscard]] bool write_all(int descriptor, std::string_view content);

/// The file's bytes. A file over `max_size` is an error, found without reading the rest.
Result<std::string> read_file(const std::filesystem::path& path, std::size_t max_size = kMaxFileSize);

/// Writes a file beside `path`, syncs it and renames it into place, so readers see the old content or the new.
Result<> replace_file(const std::filesystem::path& path, std::string_view content, std::filesystem::perms permissions);

/// Makes a folder that all may enter, whatever the umask. False if it was there, or cannot be made.
bool make_public_folder(const std::filesystem::path& path);

}  // namespace tollgate
