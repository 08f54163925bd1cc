#include "state/status.h"

#include <fmt/format.h>

#include <algorithm>

#include "acct/collect/ledger_guard.h"
#include "cli/doctor/faults.h"
#include "cli/live/state_room.h"
#include "cli/support/inputs.h"
#include "cli/support/output.h"
#include "core/file.h"
#include "core/units.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

std::string time_since(Instant then, Instant now) {
  return then < now ? format_duration(now - then) + " ago" : "just now";
}

/// {"accept": 3, "refuse": 1} as "3 accept, 1 refuse".
std::string listed_counts(const StatusCounters::Table::mapped_type& counts) {
  Names items;
  for (const auto& [name, count] : counts) {
    items.push_back(fmt::format("{} {}", count, name));
  }
  return join(items, ", ");
}

struct StatusPage {
  std::vector<Names> rows;
  bool healthy = true;

  void add(const std::string& label, const std::string& text) { rows.push_back({label, text}); }
  void add_problem(const std::string& text) {
    add("PROBLEM", text);
    healthy = false;
  }
};

void describe_controller(const Status& status, const StateRoom& room, Instant now, StatusPage& page) {
  page.add("controller", fmt::format("tollgate {} in Slurm {} on {}, started {}", status.plugin_version,
                                     status.slurm_version, status.host, time_since(status.started, now)));
  if (status.is_stale(now)) {
    page.add_problem(fmt::format("the plugin last wrote {}: {}", time_since(status.heartbeat, now),
                                 room.is_full ? "the state folder is full, so this page may be out of date"
                                              : "slurmctld is down or no longer loads it"));
  }
  if (const auto& loaded = status.loaded) {
    page.add("policy",
             fmt::format("{} ({}), loaded {}{}", status.policy_path, loaded->hash, time_since(loaded->at, now),
                         loaded->from_saved_copy ? " from the last good copy" : ""));
    if (!loaded->warnings.empty()) {
      page.add("warning", printable(split(loaded->warnings, '\n').front()) + " (slurmctld's log has all)");
    }
  } else {
    page.add_problem("there is no policy, so every job is refused");
  }
  if (const auto& failure = status.last_failure; failure && failure->current) {
    const Names lines = split(failure->diagnostics, '\n');
    page.add_problem(fmt::format("the policy file does not load: {}", lines.empty() ? "" : lines.front()));
  }
  if (status.waiting_for_funds > 0) {
    page.add("waiting", counted(status.waiting_for_funds, "job") + " for funds");
  }
  for (const std::string& problem : status.problems) {
    page.add_problem(problem);
  }
}

void describe_counters(const StatusCounters& counters, StatusPage& page) {
  for (const auto& [hook, counts] : counters.decisions) {
    page.add(hook, listed_counts(counts));
  }
  for (const auto& [rule, counts] : counters.rules) {
    page.add(rule.empty() ? "no rule" : "[" + rule + "]", listed_counts(counts));
  }
  if (counters.mean_hook_microseconds) {
    page.add("hook time", fmt::format("{} µs on average", *counters.mean_hook_microseconds));
  }
  page.add("since start", fmt::format("{}, {}, {}", counted(counters.reload_failures, "failed reload"),
                                      counted(counters.weight_repairs, "weight repair"),
                                      counted(counters.dropped_log_lines, "dropped log line")));
}

void describe_collector(const CollectStatus& status, Instant now, StatusPage& page) {
  page.add("ledger", fmt::format("entries: {}, unpriced: {}, bytes of journal to collect: {}", status.entries,
                                 status.unpriced, status.journal_backlog_bytes));
  if (status.is_stale(now)) {
    page.add_problem("`tollgate collect` last wrote " + time_since(status.heartbeat, now));
  }
  for (const std::string& problem : status.problems) {
    page.add_problem(problem);
  }
  for (const std::string& cluster : status.silent_clusters) {
    page.add_problem(fmt::format("the cluster {} shares the funds and is silent; see `tollgate clusters`", cluster));
  }
  for (const ReceiverStatus& receiver : status.receivers) {
    page.add("receiver",
             fmt::format("{}: {} to deliver, {} set aside", receiver.name, receiver.backlog, receiver.set_aside));
    if (!receiver.error.empty()) {
      page.add_problem(fmt::format("{}: {}", receiver.name, receiver.error));
    }
  }
}

Exit run_status(const Arguments& arguments) {
  const SlurmConf conf = read_slurm_conf();
  const StateFolder folder(state_save_location(conf));
  const std::filesystem::path ledger = collector_stem(watched_ledger(arguments), folder);
  auto status = read_status(folder);
  const StateRoom room = read_state_room(conf);
  if (!status && room.is_full) {
    throw in_lines(Failure(status.error().text() + "\n" + join(room.problems, "\n")));
  }
  if (!status) {
    throw in_lines(Failure(status.error().text() +
                           "\nRun this on the controller; `tollgate doctor` there says why it has no status."));
  }
  if (arguments.has("--metrics")) {
    const std::string metrics = or_throw(read_file(folder.metrics()));
    const auto budgets = read_file(folder.budget_metrics(), 64 * kMaxFileSize);
    const auto collected = read_file(collect_metrics_path(ledger));
    print_document(arguments.json(), "metrics", metrics + (budgets ? *budgets : "") + (collected ? *collected : ""));
    return Exit::yes;
  }

  const Instant now = current_instant();
  const auto collector = read_collect_status(ledger);
  for (const std::string& problem : room.problems) {
    add_once(status->problems, problem);
  }
  StatusPage page;
  describe_controller(*status, room, now, page);
  if (status->counters) {
    describe_counters(*status->counters, page);
  }
  if (const auto fault = acct::read_ledger_fault(folder);
      fault && !(collector && contains(collector->problems, *fault))) {
    page.add_problem(*fault);
  }
  if (collector) {
    describe_collector(*collector, now, page);
  } else if (lists_tollgate(conf.text("JobCompType"))) {
    page.add_problem("`tollgate collect` has left no status: " + collector.error().text());
  }
  if (arguments.json()) {
    Json controller = Json::parse(status_to_json(*status));
    const Json counters = controller.value("counters", Json());
    controller.erase("counters");
    print_json({{"healthy", page.healthy},
                {"controller", controller},
                {"counters", counters},
                {"collector", collector ? Json::parse(collect_status_to_json(*collector)) : Json()}});
  } else {
    print_table(page.rows, "");
  }
  return page.healthy ? Exit::yes : Exit::no;
}

const Registered kStatus({"status",
                          "Show what the controller has loaded and decided, and how far the ledger is",
                          {kWatchedLedgerOption, {"--metrics", "", "Print all metrics in Prometheus's text format"}},
                          run_status});

}  // namespace
}  // namespace tollgate::cli
