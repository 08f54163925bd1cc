#pragma once

#include <optional>

#include "cli/support/command.h"

namespace tollgate::cli {

/// Has the controller run a command whose policy, ledger or log this user cannot read here, and prints its output.
/// `words` follow the command's name. Nothing if the command is to run here.
[[nodiscard]] std::optional<Exit> run_on_controller(const Command& command, const Arguments& arguments, Names words);

}  // namespace tollgate::cli
