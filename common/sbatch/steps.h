#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sbatch/command_line.h"
#include "sbatch/options.h"
#include "sbatch/values.h"

// The steps by which a client turns options into a request. Each throws bad_input.
namespace tollgate::client {

/// What the options of one component say, before anything is derived from them.
struct ParsedOptions {
  /// Whatever the client passes on as it is.
  Request request;
  std::optional<NodeCount> nodes;
  /// The hosts of --nodelist or --nodefile, in order and with repeats.
  Names hosts;
  /// -B was given.
  bool extra_node_info = false;
};

/// The options of the #SBATCH lines, for each heterogeneous component. Refuses a script that sbatch would.
[[nodiscard]] std::vector<GivenOptions> read_directives(std::string_view script, const Client& client, Names& notes);

/// Reads each value, and refuses options that exclude each other.
[[nodiscard]] ParsedOptions parse_options(const GivenOptions& options, const Client& client,
                                          const CommandContext& context);

/// Derives the counts of nodes, tasks and CPUs from each other.
[[nodiscard]] Request derive_counts(ParsedOptions parsed, const Client& client, Names& notes);

/// Checks that the counts of generic resources agree with each other and the rest, and fills in what they imply.
void reconcile_gres(Request& request, const Cluster& cluster);

}  // namespace tollgate::client
