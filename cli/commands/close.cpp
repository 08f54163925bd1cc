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

/// A cluster's later runs of that month would fall into the next. One that was taken back is named, and not waited for.
void require_reports(acct::Ledger& ledger, cctz::civil_month month, bool is_forced) {
  const Instant ends = acct::month_start(month + 1, ledger.zone());
  const std::vector<acct::Period> closed = ledger.periods();
  const Instant closed_until = closed.empty() ? Instant() : closed.back().ends;
  if (!ledger.database().is_server() || ends > current_instant() || closed_until >= ends) {
    return;
  }
  for (const acct::ClusterRecord& cluster : acct::read_clusters(ledger.database())) {
    if (cluster.reported >= ends || (cluster.is_retired && cluster.reported < closed_until)) {
      continue;
    }
    const std::string fault = printable(
        fmt::format("the cluster {} has not reported past the end of {}", cluster.name, acct::month_name(month)));
    if (!is_forced && !cluster.is_retired) {
      throw bad_input(fault + "; start its collector, or give --force to leave its last runs to a later month");
    }
    print_note(fault);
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
