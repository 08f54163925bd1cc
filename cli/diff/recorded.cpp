#include "cli/diff/recorded.h"

#include <fmt/format.h>

#include <tuple>

#include "cli/support/command.h"
#include "cli/support/output.h"
#include "state/decision_reader.h"

namespace tollgate::cli {

std::vector<RecordedRequest> read_recorded_requests(const std::filesystem::path& log, Instant since) {
  std::map<std::tuple<std::string, Names, std::string, std::string>, std::size_t> counts;
  std::size_t unusable = 0;
  const std::uint64_t damaged = or_throw(read_decisions(log, {.from = since}, [&](const DecisionRecord& record) {
    if (record.hook != "submit") {
      return;
    }
    if (record.command.empty() || !contains({"sbatch", "srun", "salloc"}, record.command.front())) {
      ++unusable;
      return;
    }
    const std::string user = record.user.empty() ? std::to_string(record.uid) : record.user;
    ++counts[{user, record.command, record.host, record.work_dir}];
  }));
  if (unusable + damaged > 0) {
    print_note(fmt::format("left out {} of the log, damaged or with no command", counted(unusable + damaged, "line")));
  }
  if (counts.empty()) {
    print_note("the log has no submission to try since then");
  }
  std::vector<RecordedRequest> requests;
  for (const auto& [request, count] : counts) {
    const auto& [user, command, host, work_dir] = request;
    requests.push_back({user, command, host, work_dir, count});
  }
  return requests;
}

}  // namespace tollgate::cli
