#include "state/tree_history.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/file.h"
#include "core/text.h"

namespace tollgate {
namespace {

constexpr int kTreeHistoryVersion = 1;

}  // namespace

Result<TreeHistory> read_tree_history(const std::filesystem::path& path) {
  TreeHistory history;
  if (std::error_code absent; !std::filesystem::exists(path, absent)) {
    return history;
  }
  const auto text = read_file(path, 16 * kMaxFileSize);
  if (!text) {
    return text.error();
  }
  try {
    const auto json = nlohmann::json::parse(*text);
    if (json.at("version") != kTreeHistoryVersion) {
      return Error{fmt::format("{} is not of version {}", printable(path.string()), kTreeHistoryVersion)};
    }
    for (const auto& change : json.at("changes")) {
      change.at("parents").get_to(history[instant_of(change.at("since").get<std::int64_t>())]);
    }
  } catch (const nlohmann::json::exception& error) {
    return Error{fmt::format("{} is damaged: {}", printable(path.string()), printable(error.what()))};
  }
  return history;
}

Result<> write_tree_history(const std::filesystem::path& path, const TreeHistory& history) {
  nlohmann::json json = {{"version", kTreeHistoryVersion}, {"changes", nlohmann::json::array()}};
  for (const auto& [since, parents] : history) {
    json["changes"].push_back({{"since", since.time_since_epoch().count()}, {"parents", parents}});
  }
  return replace_file(path, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n',
                      std::filesystem::perms{0600});
}

}  // namespace tollgate
