// The policies that were in force, each in a file of the state folder: NUMBER-SECOND-HASH.policy, packed as the last
// good policy is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/instant.h"
#include "state/folder.h"
#include "state/policy_files.h"

namespace tollgate {

inline constexpr std::size_t kPoliciesKept = 1000;

struct PastPolicy {
  std::int64_t number;
  Instant from;
  std::string hash;
  std::filesystem::path path;
};

/// The newest first.
Result<std::vector<PastPolicy>> list_history(const StateFolder& folder);

/// Does nothing if the newest has the same files.
Result<> record_in_history(const StateFolder& folder, const PolicyFiles& files, Instant at);

}  // namespace tollgate
