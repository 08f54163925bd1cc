#pragma once

#include <memory>

#include "cli/support/command.h"
#include "questions/message.h"
#include "runs/price_book.h"

// For the command that the controller runs as SlurmUser, to answer another user.
namespace tollgate::cli {

struct Answering : PassedQuestion {
  Enclosures enclosures;
};

/// Reads the question from standard input, and gives the command's words. The process answers it from then on.
[[nodiscard]] Names begin_answering();
/// Null in any other process.
[[nodiscard]] const Answering* answering();
/// Who is being answered, unless that is an operator, who sees all.
[[nodiscard]] const Asker* limited_asker();

/// Stops unless the asker may give these options.
void admit_options(Arguments& arguments);

/// The one that the controller enforced when it was asked.
[[nodiscard]] const PolicySnapshot& policy_in_force();
/// Whether every user of this host may read all its files.
[[nodiscard]] bool is_policy_public();

}  // namespace tollgate::cli
