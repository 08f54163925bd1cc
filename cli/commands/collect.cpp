#include <fmt/format.h>

#include "acct/budget/grants.h"
#include "acct/collect/collector.h"
#include "acct/collect/delivery.h"
#include "acct/collect/ledger_guard.h"
#include "cli/live/live_cluster.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/inputs.h"

namespace tollgate::cli {
namespace {

std::vector<acct::Receiver> receivers_argument(const Arguments& arguments) {
  const auto beside_conf = [] { return find_slurm_conf().value_or("/etc/slurm/slurm.conf").parent_path(); };
  const auto named = arguments.get("--receivers");
  const std::filesystem::path path = named ? std::filesystem::path(*named) : beside_conf() / kReceiversFileName;
  if (std::error_code absent; !named && !std::filesystem::exists(path, absent)) {
    return {};
  }
  Diagnostics diagnostics;
  auto receivers = acct::load_receivers(read_source(path), diagnostics);
  print_diagnostics(diagnostics);
  if (has_errors(diagnostics)) {
    throw bad_input("");
  }
  for (acct::Receiver& receiver : receivers) {
    receiver.find_coordinators = coordinators_in_slurm;
  }
  return receivers;
}

Exit print_set_aside(const Arguments& arguments) {
  acct::Ledger ledger =
      ledger_to_write(arguments, arguments.has("--resend") ? acct::Access::write : acct::Access::read);
  const std::vector<Names> lines = acct::list_set_aside(ledger);
  const bool resend = arguments.has("--resend");
  if (resend) {
    acct::resend_set_aside(ledger);
  }
  if (arguments.json()) {
    Json list = Json::array();
    for (const Names& line : lines) {
      list.push_back({{"receiver", line[0]}, {"id", line[1]}, {"cause", line[2]}});
    }
    print_json({{"set_aside", list}});
  } else {
    print_table(lines, "");
    fmt::print("{} {}\n", lines.size(), resend ? "put back in line" : "set aside");
  }
  return Exit::yes;
}

Exit start_anew(const Arguments& arguments) {
  const auto installation = local_installation();
  if (!installation) {
    throw Failure("this machine has no slurm.conf, and so no balances to replace; run this on the controller");
  }
  const std::filesystem::path path = ledger_path(arguments);
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::create);
  const acct::LedgerGuard guard(installation->state, path);
  if (const auto identity = guard.identity(installation->cluster)) {
    acct::join_ledger(ledger.database(), *identity, true);
  }
  guard.adopt(ledger);
  guard.report(std::nullopt);
  const std::int64_t grants = acct::last_grant_number(ledger);
  if (arguments.json()) {
    print_json({{"ledger", path.string()}, {"grants", grants}, {"entries", ledger.last_number()}});
  } else {
    fmt::print("The collector will publish the balances of {}, which has {}.\n", printable(path.string()),
               counted(grants, "grant"));
  }
  return Exit::yes;
}

Exit run_collect(const Arguments& arguments) {
  if (arguments.has("--start-anew")) {
    return start_anew(arguments);
  }
  if (arguments.has("--set-aside") || arguments.has("--resend")) {
    return print_set_aside(arguments);
  }
  acct::CollectOptions options{.ledger = ledger_path(arguments),
                               .policy = policy_path(arguments),
                               .installation = local_installation(),
                               .receivers = receivers_argument(arguments),
                               .read_parents = [] { return parents_in_slurm().value_or(acct::Parents()); },
                               .once = arguments.has("--once")};
  options.journal =
      arguments.has("--journal") ? std::optional<std::filesystem::path>(arguments.get("--journal")) : local_journal();
  if (!options.journal && options.receivers.empty()) {
    throw Failure(
        "there is no journal and no receiver; set JobCompType=jobcomp/tollgate in slurm.conf, or give --journal");
  }
  const auto [added, status] = acct::collect(options);
  if (arguments.json()) {
    Json json = Json::parse(collect_status_to_json(status));
    json["added"] = added;
    print_json(json);
  } else {
    fmt::print("{} added\n", counted(added, "run"));
    for (const ReceiverStatus& receiver : status.receivers) {
      fmt::print("{}: {} to deliver, {} set aside\n", receiver.name, receiver.backlog, receiver.set_aside);
    }
  }
  if (!options.once) {
    return Exit::yes;
  }
  if (!status.problems.empty()) {
    return Exit::could_not_run;
  }
  return std::ranges::count(status.receivers, 0, &ReceiverStatus::backlog) == std::ssize(status.receivers) ? Exit::yes
                                                                                                           : Exit::no;
}

const Registered kCollect({"collect",
                           "Price the controller's journal into the ledger, and deliver its entries",
                           {kPolicyOption,
                            kLedgerOption,
                            {"--journal", "DIR", "The journal; by default the one that slurm.conf names"},
                            {"--receivers", "FILE",
                             "Where entries go; by default tollgate-receivers.yaml beside slurm.conf"},
                            {"--once", "", "Do what there is to do, and exit"},
                            {"--set-aside", "", "Only list the entries that receivers kept rejecting"},
                            {"--resend", "", "Only put those entries back in line"},
                            {"--start-anew", "",
                             "Only accept a new or older ledger, whose balances then replace the last ones, and take "
                             "over this cluster's name in it"}},
                           run_collect});

}  // namespace
}  // namespace tollgate::cli
