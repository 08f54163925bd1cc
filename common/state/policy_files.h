#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/result.h"

namespace tollgate {

/// Reads a file that the policy names, given its name from the policy's folder.
using ReadNamedFile = std::function<Result<std::string>(const std::string& name)>;

/// All the bytes that a policy was made from.
struct PolicyFiles {
  std::string policy;
  /// By the name that the policy gives them.
  std::map<std::string, std::string> named;

  /// It borrows these files.
  [[nodiscard]] ReadNamedFile reader() const;
  /// Changes with any of the files.
  [[nodiscard]] std::string hash() const;
  bool operator==(const PolicyFiles&) const = default;
};

/// One file that holds them all, so that they are replaced together. Their text stays readable in it.
[[nodiscard]] std::string pack_policy_files(const PolicyFiles& files);
Result<PolicyFiles> unpack_policy_files(std::string_view packed);
Result<PolicyFiles> read_packed_policy(const std::filesystem::path& path);

/// The text of live tables' files, by the name that the policy gives each file.
using LiveTexts = std::map<std::string, std::string>;

[[nodiscard]] std::string pack_live_texts(const LiveTexts& texts);
/// None if there is no such file.
Result<LiveTexts> read_packed_live_texts(const std::filesystem::path& path);

}  // namespace tollgate
