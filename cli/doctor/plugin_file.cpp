#include "cli/doctor/plugin_file.h"

#include <fmt/format.h>
#include <link.h>

#include <cstring>
#include <optional>
#include <stdexcept>

#include "core/file.h"
#include "core/text.h"

namespace tollgate::cli {
namespace {

/// With debugging information.
constexpr std::size_t kMaxPluginSize = std::size_t{512} << 20U;

/// Item `index` of the array at `offset`. Throws std::out_of_range past the file's end.
template <typename T>
T item_in(std::string_view file, std::size_t offset, std::size_t index = 0) {
  const std::string_view bytes = file.substr(offset).substr(index * sizeof(T), sizeof(T));
  if (bytes.size() < sizeof(T)) {
    throw std::out_of_range("cut short");
  }
  T item;
  std::memcpy(&item, bytes.data(), sizeof(T));
  return item;
}

/// The file from where that symbol's value begins.
std::optional<std::string_view> exported(std::string_view file, std::string_view wanted) {
  const auto header = item_in<ElfW(Ehdr)>(file, 0);
  const auto section = [&](std::size_t index) { return item_in<ElfW(Shdr)>(file, header.e_shoff, index); };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto symbols = section(index);
    if (symbols.sh_type != SHT_DYNSYM) {
      continue;
    }
    for (std::size_t entry = 0; entry < symbols.sh_size / sizeof(ElfW(Sym)); ++entry) {
      const auto symbol = item_in<ElfW(Sym)>(file, symbols.sh_offset, entry);
      const std::string_view name = file.substr(section(symbols.sh_link).sh_offset + symbol.st_name);
      if (name.substr(0, name.find('\0')) == wanted) {
        const auto home = section(symbol.st_shndx);
        return file.substr(home.sh_offset + (symbol.st_value - home.sh_addr));
      }
    }
  }
  return std::nullopt;
}

/// `read` takes the bytes of a shared library, and gives nothing if that is not `kind`.
template <typename T, typename Read>
Result<T> read_library(const std::filesystem::path& path, std::string_view kind, Read read) {
  const auto file = read_file(path, kMaxPluginSize);
  if (!file) {
    return file.error();
  }
  try {
    if (std::optional<T> found = file->starts_with(ELFMAG) ? read(*file) : std::nullopt) {
      return *std::move(found);
    }
  } catch (const std::out_of_range&) {
    return Error{fmt::format("{} is damaged", path.string())};
  }
  return Error{fmt::format("{} is not {}", path.string(), kind)};
}

std::optional<std::uint32_t> exported_number(std::string_view file, std::string_view name) {
  const auto bytes = exported(file, name);
  return bytes ? std::optional(item_in<std::uint32_t>(*bytes, 0)) : std::nullopt;
}

std::optional<WantedEngine> wanted_engine(std::string_view file) {
  const auto boundary = exported_number(file, "tollgate_boundary");
  const auto folder = exported(file, "tollgate_engine_folder");
  if (!boundary || !folder) {
    return std::nullopt;
  }
  return WantedEngine{*boundary, folder->substr(0, folder->find('\0'))};
}

}  // namespace

Result<std::uint32_t> slurm_version_of_plugin(const std::filesystem::path& path) {
  return read_library<std::uint32_t>(path, "a Slurm plugin",
                                     [](std::string_view file) { return exported_number(file, "plugin_version"); });
}

Result<WantedEngine> engine_of_plugin(const std::filesystem::path& path) {
  return read_library<WantedEngine>(path, "of this release of tollgate", wanted_engine);
}

Result<std::uint32_t> boundary_of_engine(const std::filesystem::path& path, std::string_view table) {
  return read_library<std::uint32_t>(path, "tollgate's engine",
                                     [&](std::string_view file) { return exported_number(file, table); });
}

}  // namespace tollgate::cli
