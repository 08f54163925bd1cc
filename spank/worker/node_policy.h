#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "core/result.h"
#include "core/text.h"
#include "policy/policy.h"
#include "spank/host.h"

namespace tollgate::spank {

struct NodePolicy {
  std::shared_ptr<const Policy> policy;
  /// All the bytes that it was made from.
  std::string packed;
  /// As the controller would have it.
  std::string hash;
};

/// `arguments` are those of the plugin's line in plugstack.conf.
Result<NodePolicy> load_node_policy(const Host& host, const Names& arguments);
/// The same policy again, whatever has become of its files.
Result<std::shared_ptr<const Policy>> unpack_node_policy(std::string_view packed);

/// Logs a fault unless it is the one last logged, of which a file in `folder` keeps note. An empty one clears the note.
void log_once(const Host& host, const std::filesystem::path& folder, const std::string& fault);

}  // namespace tollgate::spank
