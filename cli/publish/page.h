#pragma once

#include <string>

#include "cli/publish/survey.h"
#include "cli/support/output.h"

namespace tollgate::cli::publish {

/// The whole page, in Markdown.
[[nodiscard]] std::string page(const Survey& found);

/// The page, and the figures behind it.
[[nodiscard]] Json page_json(const Survey& found);

/// A range for each field; null for a time with no limit.
[[nodiscard]] Json defaults_json(const JobKind& kind);

// Its sections, each with its heading. One with nothing to say is empty.
[[nodiscard]] std::string hardware_section(const Survey& found);
[[nodiscard]] std::string defaults_section(const Survey& found);
[[nodiscard]] std::string limits_section(const Survey& found);
[[nodiscard]] std::string prices_section(const Survey& found);

}  // namespace tollgate::cli::publish
