#include <fmt/format.h>

#include "acct/ledger/closing.h"
#include "acct/ledger/clusters.h"
#include "acct/report/amounts.h"
#include "cli/support/accounting.h"

namespace tollgate::cli {
namespace {

Json closed_json(const std::vector<acct::ClosedPeriod>& closed) {
  Json periods = Json::array();
  for (const auto& [period, entries, unpriced, totals] : closed) {
    Json sums = Json::array();
    for (const auto& [unit, sum] : totals) {
      sums.push_back(sum_json(sum));
      sums.back()["unit"] = unit;
    }
    periods.push_back({{"period", period.name}, {"entries", entries}, {"unpriced", unpriced}, {"totals", sums}});
  }
  return periods;
}

void print_closed(const std::vector<acct::ClosedPeriod>& closed, bool dry_run) {
  for (const auto& [period, entries, unpriced, totals] : closed) {
    Names amounts;
    for (const auto& [unit, sum] : totals) {
      amounts.push_back(acct::format_amount(sum.value(), acct::decimals_for({sum.value()})) + ' ' + printable(unit));
    }
    fmt::print("{} {} with {} {}{}{}\n", period.name, dry_run ? "would be closed" : "is closed", entries,
               entries == 1 ? "entry" : "entries", amounts.empty() ? "" : ": ", join(amounts, ", "));
    if (unpriced > 0) {
      print_note(fmt::format("{} has {} entered as unpriced; a price given after its close falls into a later period",
                             period.name, counted(unpriced, "run")));
    }
  }
}

/// Its runs of that month would fall into a later one.
void require_reports(acct::Ledger& ledger, cctz::civil_month month, bool is_forced) {
  const TimeZone zone = ledger.zone();
  const Instant ends = acct::month_start(month + 1, zone);
  const std::vector<acct::Period> closed = ledger.periods();
  if (ends > current_instant() || (!closed.empty() && closed.back().ends >= ends)) {
    return;
  }
  for (const acct::ClusterRecord& cluster : acct::sharing_clusters(ledger.database())) {
    const std::string fault = printable(
        fmt::format("the cluster {} has not reported past the end of {}", cluster.name, acct::month_name(month)));
    if (cluster.reported < ends && !is_forced) {
      throw bad_input(fault + "; start its collector, or give --force to leave its last runs to a later month");
    }
    if (cluster.reported < ends) {
      print_note(fault);
    }
  }
}

Exit run_close(const Arguments& arguments) {
  const cctz::civil_month month = or_throw(acct::parse_month(*arguments.get("MONTH")));
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  const bool dry_run = arguments.has("--dry-run");
  require_reports(ledger, month, arguments.has("--force"));
  const auto closed = acct::close_month(ledger, month, current_instant(), author_of_entry(), dry_run);
  if (arguments.json()) {
    print_json({{"dry_run", dry_run}, {"periods", closed_json(closed)}});
  } else if (closed.empty()) {
    fmt::print("{} is closed already, and stays as it is\n", acct::month_name(month));
  } else {
    print_closed(closed, dry_run);
  }
  return Exit::yes;
}

const Registered kClose({"close",
                         "Close a month and those before it, so that their entries never change",
                         {{"MONTH", "", "Such as 2026-03", true},
                          kLedgerOption,
                          {"--force", "", "Also while a cluster has not reported past the month's end"},
                          {"--dry-run", "", "Say what would be closed, and close nothing"}},
                         run_close});

}  // namespace
}  // namespace tollgate::cli
