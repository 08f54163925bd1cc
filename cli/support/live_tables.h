#pragma once

#include <filesystem>
#include <memory>

#include "policy/policy.h"
#include "state/policy_files.h"

namespace tollgate::cli {

/// The policy with the live tables that lie beside `place`. A file that cannot be used gets a note, never a failure.
/// For the installed policy, the controller's last good table then stands in, if it may be read.
[[nodiscard]] std::shared_ptr<const Policy> with_live_tables(const std::shared_ptr<const Policy>& bare,
                                                             const ReadNamedFile& read_named_file,
                                                             const std::filesystem::path& place);

/// The same for a policy whose files all lie beside it.
[[nodiscard]] std::shared_ptr<const Policy> with_live_tables(const std::shared_ptr<const Policy>& bare);

}  // namespace tollgate::cli
