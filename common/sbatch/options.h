#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/cluster.h"

namespace tollgate::client {

enum class ClientProgram : std::uint8_t { sbatch, srun, salloc };

/// One program of one release.
struct Client {
  ClientProgram program;
  SlurmRelease release;

  [[nodiscard]] bool since(int year, int month) const { return release >= SlurmRelease{year, month}; }
};

/// An option as given.
struct GivenOption {
  /// The long name in full, with no dashes.
  std::string_view name;
  /// Absent for a flag, and for an optional value that was left out.
  std::optional<std::string> value;
  /// The later components of a heterogeneous job keep it.
  bool inherited = false;
};

using GivenOptions = std::vector<GivenOption>;

/// Takes options off the front of `words` as getopt_long does: abbreviated, bundled, and up to the first word that is
/// none. Throws bad_input.
void scan_options(std::span<const std::string>& words, const Client& client, GivenOptions& options);

/// The last setting of that name, or null.
[[nodiscard]] const GivenOption* last_option(const GivenOptions& options, std::string_view name);

}  // namespace tollgate::client
