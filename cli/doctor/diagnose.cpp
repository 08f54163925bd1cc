#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "cli/doctor/faults.h"
#include "cli/examine/examine.h"
#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "core/process.h"
#include "policy/lint/cluster_check.h"

namespace tollgate::cli {
namespace {

/// The controller acts on a change within 2 s.
constexpr std::chrono::milliseconds kSettlingTime{2500};
constexpr std::chrono::seconds kPingLimit{15};

std::string located(const Diagnostic& diagnostic) {
  const Span& span = diagnostic.span;
  return span.source ? fmt::format("{}:{}: {}", span.source->name, span.line(), diagnostic.message)
                     : diagnostic.message;
}

std::shared_ptr<const Policy> examined_policy(const std::filesystem::path& path, DoctorReport& report) {
  const auto text = read_file(path);
  if (!text) {
    report.faults.push_back({"policy-invalid", text.error().text(), "install a policy; for a first one, run",
                             "tollgate init > policy.yaml && tollgate apply policy.yaml"});
    return nullptr;
  }
  Diagnostics diagnostics;
  auto policy = load_policy({path.string(), *text}, files_beside(path), diagnostics);
  if (!policy) {
    report.faults.push_back({"policy-invalid",
                             located(*std::ranges::find(diagnostics, Severity::error, &Diagnostic::severity)),
                             "mend the errors that this shows", "tollgate check " + path.string()});
  }
  return policy;
}

std::optional<LiveCluster> examined_cluster(const SlurmConf& conf, DoctorReport& report) {
  // The ping gives up on a stopped controller sooner than other requests do.
  const auto ping = output_of({"scontrol", "ping"}, kPingLimit);
  if (ping && ping->find(" is UP") != std::string::npos) {
    return read_live_cluster();
  }
  const std::string log = conf.text("SlurmctldLogFile");
  report.faults.push_back(
      {"controller-down",
       fmt::format("slurmctld does not answer; its own account is in {}", log.empty() ? "the system's log" : log),
       "mend any other fault listed here, then run", "systemctl restart slurmctld"});
  report.notes.emplace_back("the policy was not compared with the cluster, since slurmctld does not answer");
  return std::nullopt;
}

void find_policy_faults(const DoctorInput& input, DoctorReport& report) {
  const NamedCluster cluster = with_names(*input.live, *input.policy);
  const Cluster& facts = cluster.facts.cluster;
  Diagnostics names = check_against_cluster(*input.policy, facts, Severity::error);
  std::ranges::copy(check_names(*input.policy, facts.name, cluster.names, Severity::warning),
                    std::back_inserter(names));
  const auto add = [&](std::string_view id, const Diagnostic& found) {
    const std::string text = located(found) + "; " + found.hint;
    if (found.severity() == Severity::warning) {
      report.notes.push_back(text);
    } else {
      report.faults.push_back(
          {id, text, "correct or remove it in a copy of the policy, then run", "tollgate apply policy.yaml"});
    }
  };
  std::ranges::for_each(names, [&](const Diagnostic& it) { add("unknown-name", it); });
  if (has_errors(names)) {
    return;
  }
  for (const Diagnostic& it : try_plain_jobs(*input.policy, cluster, Severity::error, input.now)) {
    add("failing-jobs", it);
  }
}

DoctorReport diagnose_once(const std::filesystem::path& policy_path, const std::filesystem::path& ledger) {
  DoctorReport report;
  DoctorInput input{.conf = read_slurm_conf(), .policy_path = policy_path, .ledger = ledger};
  input.live = examined_cluster(input.conf, report);
  input.policy = examined_policy(policy_path, report);
  input.now = current_instant();

  find_plugin_faults(input, report);
  find_stranded_jobs(input, report);
  find_held_back_update(report);
  find_controller_faults(input, report);
  find_collector_faults(input, report);
  if (input.live && input.policy) {
    find_policy_faults(input, report);
    find_gate_faults(input, report);
    find_sharing_faults(input, report);
    find_price_faults(input, report);
    find_limit_faults(input, report);
  }
  std::ranges::stable_sort(report.faults, {},
                           [](const Fault& fault) { return std::ranges::find(kFaultIds, fault.id); });
  return report;
}

bool may_pass_by_itself(const Fault& fault) {
  return fault.id == "live-weights" || fault.id == "policy-refused" || fault.id == "controller-silent";
}

}  // namespace

std::filesystem::path watched_ledger(const Arguments& arguments) {
  try {
    return ledger_path(arguments);
  } catch (const Failure&) {
    if (arguments.has("--ledger")) {
      throw;
    }
    return kDefaultLedger;
  }
}

std::string slurm_conf_action(const SlurmConf& conf, std::string_view key) {
  return fmt::format("at {} write this, then restart slurmctld", conf.place(key));
}

DoctorReport diagnose(const std::filesystem::path& policy_path, const std::filesystem::path& ledger) {
  DoctorReport report = diagnose_once(policy_path, ledger);
  if (std::ranges::none_of(report.faults, may_pass_by_itself)) {
    return report;
  }
  std::this_thread::sleep_for(kSettlingTime);
  return diagnose_once(policy_path, ledger);
}

}  // namespace tollgate::cli
