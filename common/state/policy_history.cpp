#include "state/policy_history.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/file.h"
#include "core/text.h"

namespace tollgate {

Result<std::vector<PastPolicy>> list_history(const StateFolder& folder) {
  std::vector<PastPolicy> history;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder.history(), error), end; file != end; file.increment(error)) {
    Names parts = split(file->path().stem().string(), '-');
    parts.resize(3);
    const auto number = parse_integer(parts[0]);
    const auto second = parse_integer(parts[1]);
    if (number && second && file->path().extension() == ".policy") {
      history.push_back({*number, instant_of(*second), parts[2], file->path()});
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return Error{fmt::format("cannot read {}: {}", printable(folder.history().string()), error.message())};
  }
  std::ranges::sort(history, std::greater(), &PastPolicy::number);
  return history;
}

Result<> record_in_history(const StateFolder& folder, const PolicyFiles& files, Instant at) {
  const auto history = list_history(folder);
  if (!history) {
    return history.error();
  }
  const std::string hash = files.hash();
  if (!history->empty() && history->front().hash == hash) {
    return {};
  }
  ::mkdir(folder.history().c_str(), 0700);
  const std::string name = fmt::format("{}-{}-{}.policy", history->empty() ? 1 : history->front().number + 1,
                                       at.time_since_epoch().count(), hash);
  Result<> written = replace_file(folder.history() / name, pack_policy_files(files), std::filesystem::perms{0600});
  if (written) {
    for (std::size_t index = kPoliciesKept - 1; index < history->size(); ++index) {
      ::unlink((*history)[index].path.c_str());
    }
  }
  return written;
}

}  // namespace tollgate
