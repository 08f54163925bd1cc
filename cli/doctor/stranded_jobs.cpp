#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/faults.h"
#include "core/process.h"
#include "state/parking_mark.h"

namespace tollgate::cli {

void find_stranded_jobs(const DoctorInput& input, DoctorReport& report) {
  const bool has_engine = std::ranges::count(report.faults, "plugin-engine", &Fault::id) == 0;
  if (!input.live || (has_engine && lists_tollgate(input.live->config.text("JobSubmitPlugins")))) {
    return;
  }
  const auto listed = output_of({"squeue", "--all", "--local", "--noheader", "--states=PENDING",
                                 "--Format=JobID:|,PriorityLong:|,system_comment:|,Reason:|"});
  if (!listed) {
    report.notes.push_back("the jobs that tollgate once held were not looked for: " + listed.error().text());
    return;
  }
  Names ids;
  for (const std::string& line : split(*listed, '\n')) {
    const Names fields = split(line, '|');
    const bool is_held = fields.size() > 2 && fields[1] == "0";
    if (is_held && (parse_parking_mark(fields[2]) || fields.back().starts_with(kParkedReasonOpening))) {
      ids.push_back(fields[0]);
    }
  }
  if (!ids.empty()) {
    report.faults.push_back({"stranded-jobs",
                             fmt::format("tollgate holds {} and no longer runs in slurmctld to release them",
                                         ids.size() == 1 ? "1 job" : fmt::format("{} jobs", ids.size())),
                             "turn it on again, or let them start unchecked with",
                             "scontrol release " + join(ids, ",")});
  }
}

}  // namespace tollgate::cli
