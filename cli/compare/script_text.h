#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/diff/parts.h"

namespace tollgate::cli::compare {

/// What the text of a job_submit.lua suggests. It is read by its words and its indentation, and is never run, so all
/// of this is a guide to a search and no more.
struct ScriptText {
  /// One for each condition, with those around it: the fields that they read, and the constants beside each.
  std::vector<diff::Part> parts;
  /// Our names for all the fields of `job_desc` that it mentions.
  std::set<std::string> fields;
  std::set<std::string> texts;

  /// False only for an option that bears on none of `fields`.
  [[nodiscard]] bool may_read(const std::string& option) const;
};

[[nodiscard]] ScriptText read_script_text(std::string_view lua);

}  // namespace tollgate::cli::compare
