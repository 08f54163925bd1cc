#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/result.h"

namespace tollgate::cli {

/// The plugin's `plugin_version`: the Slurm that it was built for, a byte each for major, minor and micro. It is read
/// from the file, since a plugin loads only into Slurm's own programs.
Result<std::uint32_t> slurm_version_of_plugin(const std::filesystem::path& path);

/// What is compiled into a plugin of the engine that it loads.
struct WantedEngine {
  std::uint32_t boundary;
  std::filesystem::path folder;
};

Result<WantedEngine> engine_of_plugin(const std::filesystem::path& path);

/// The version of the boundary, with which each table of an engine's file begins.
Result<std::uint32_t> boundary_of_engine(const std::filesystem::path& path, std::string_view table);

}  // namespace tollgate::cli
