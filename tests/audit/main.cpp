// The auditor for tests on real daemons. Standard input has a Site and then Snapshots, as lines of JSON with the
// members' names. It prints each breach, and exits with 1 if there is any.
#include <iostream>
#include <nlohmann/json.hpp>

#include "audit/auditor.h"

template <>
struct nlohmann::adl_serializer<std::optional<audit::Number>> {
  static void from_json(const json& given, std::optional<audit::Number>& number) {
    number = given.is_null() ? std::nullopt : std::optional(given.get<audit::Number>());
  }
  static void to_json(json& written, const std::optional<audit::Number>& number) {
    written = number ? json(*number) : json();
  }
};

namespace audit {

NLOHMANN_JSON_SERIALIZE_ENUM(WaitingJob::Held, {{WaitingJob::Held::by_nobody, "by_nobody"},
                                                {WaitingJob::Held::no, "no"},
                                                {WaitingJob::Held::by_person, "by_person"},
                                                {WaitingJob::Held::for_funds, "for_funds"},
                                                {WaitingJob::Held::by_gate, "by_gate"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, most_time, most_cpus, over_time, kill_wait, free_partition, parents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grant, account, amount, at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, job, account, partition, state, cpus, is_unpriced, is_reserved, start, end,
                                   time_limit, used_when_lowered, max_cost)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WaitingJob, job, account, held, most_cost, has_preempted, asked_time, time_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Charge, job, start, amount)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, now, grants, runs, waiting, is_settled, charges, held, requests, log_lines,
                                   state_bytes)

}  // namespace audit

int main() {
  std::string line;
  std::getline(std::cin, line);
  audit::Auditor auditor(nlohmann::json::parse(line).get<audit::Site>());
  int status = 0;
  while (std::getline(std::cin, line)) {
    for (const std::string& breach : auditor.audit(nlohmann::json::parse(line).get<audit::Snapshot>())) {
      std::cout << breach << '\n';
      status = 1;
    }
  }
  return status;
}
