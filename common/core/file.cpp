#include "core/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/descriptor.h"
#include "core/text.h"

namespace tollgate {

Error file_error(std::string_view action, const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return {fmt::format("cannot {} {}: {}", action, printable(path.string()), cause)};
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const auto written = ::write(descriptor, content.data(), content.size());
    if (written < 0) {
      return false;
    }
    content.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

Result<std::string> read_file(const std::filesystem::path& path, std::size_t max_size) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    return file_error("read", path);
  }
  constexpr std::size_t kChunk = std::size_t{64} << 10U;
  std::string content;
  while (content.size() <= max_size) {
    const std::size_t filled = content.size();
    content.resize(filled + kChunk);
    const auto count = ::read(file.get(), &content[filled], kChunk);
    if (count < 0) {
      return file_error("read", path);
    }
    content.resize(filled + static_cast<std::size_t>(count));
    if (count == 0) {
      return content;
    }
  }
  return Error{fmt::format("{} is larger than the limit of {} KiB", printable(path.string()), max_size >> 10U)};
}

Result<> replace_file(const std::filesystem::path& path, std::string_view content, std::filesystem::perms permissions) {
  std::string draft = (path.parent_path() / ("." + path.filename().string() + ".XXXXXX")).string();
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) {
    return file_error("write", path);
  }
  if (write_all(file.get(), content) && ::fchmod(file.get(), static_cast<mode_t>(permissions)) == 0 &&
      ::fsync(file.get()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = file_error("write", path);
  ::unlink(draft.c_str());
  return error;
}

bool make_public_folder(const std::filesystem::path& path) {
  return ::mkdir(path.c_str(), 0755) == 0 && ::chmod(path.c_str(), 0755) == 0;
}

}  // namespace tollgate
