// questions/ is the command's side of common/questions/. ask.h sends one, route.h says when a command is one, and
// passed.h is for the command that the controller then runs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/support/command.h"
#include "cli/support/output.h"
#include "core/result.h"

namespace tollgate::cli {

/// Why a question got no answer.
struct Unanswered : Failure {
  explicit Unanswered(const std::string& text, bool slurm_is_here) : Failure(text), has_slurm(slurm_is_here) {}
  bool has_slurm;
};

/// Sends trial submissions until the controller has answered. Slurm says who asks. Throws Unanswered if no tollgate
/// replies, and Failure for a refusal.
[[nodiscard]] Json ask_controller(std::string_view name, Json details, const std::string& enclosed = "");

}  // namespace tollgate::cli
