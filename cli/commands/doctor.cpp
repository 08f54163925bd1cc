#include <fmt/format.h>

#include <algorithm>

#include "cli/doctor/faults.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

Names ignored_faults(const Arguments& arguments) {
  const Names known(kFaultIds.begin(), kFaultIds.end());
  const Names ignored = split(join(arguments.all("--ignore"), ","), ',');
  for (const std::string& id : ignored) {
    if (!contains(known, id)) {
      throw Failure(fmt::format("--ignore: there is no fault `{}`; {}", printable(id), suggest(id, known)));
    }
  }
  return ignored;
}

Exit run_doctor(const Arguments& arguments) {
  const Names ignored = ignored_faults(arguments);
  DoctorReport report = diagnose(policy_path(arguments), watched_ledger(arguments));
  std::erase_if(report.faults, [&](const Fault& fault) { return contains(ignored, fault.id); });

  if (arguments.json()) {
    Json findings = Json::array();
    for (const Fault& fault : report.faults) {
      findings.push_back({{"id", fault.id}, {"problem", fault.problem}, {"action", fault.action}, {"fix", fault.fix}});
    }
    print_json({{"healthy", findings.empty()}, {"findings", findings}, {"notes", report.notes}});
  } else {
    for (const Fault& fault : report.faults) {
      fmt::print("[{}] {}\n  {}:\n    {}\n\n", fault.id, printable(fault.problem), printable(fault.action),
                 printable(fault.fix));
    }
    fmt::print("{} found.\n", report.faults.empty() ? "No fault" : counted(report.faults.size(), "fault"));
    for (const std::string& note : report.notes) {
      print_note(printable(note));
    }
  }
  return report.faults.empty() ? Exit::yes : Exit::no;
}

const Registered kDoctor(
    {"doctor",
     "Find faults in the set-up, each with the line that fixes it",
     {kPolicyOption, kWatchedLedgerOption, {"--ignore", "ID", "A kind of fault to leave out", false, true}},
     run_doctor});

}  // namespace
}  // namespace tollgate::cli
