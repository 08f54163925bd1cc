#include "cli/support/grant_output.h"

#include <fmt/format.h>

#include "acct/budget/events.h"
#include "cli/support/accounting.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

std::string describe_grant(const acct::GrantEntry& entry) {
  const Grant& grant = entry.grant;
  const Json json = acct::grant_json(entry);
  const auto when = [&](Instant instant) {
    return cctz::format(cctz::convert(instant, grant.zone) == cctz::civil_day(cctz::convert(instant, grant.zone))
                            ? "%Y-%m-%d"
                            : "%Y-%m-%d %H:%M:%S",
                        instant, grant.zone);
  };
  return fmt::format(
      "{} {}: {}{} {}{} for {}{}, from {}{}{}{}{}{}", json.at("entry").get<std::string>(), grant.number,
      grant.kind == Grant::Kind::undo ? fmt::format("of grant {}, ", grant.refers) : "",
      grant.amount.decimal() + (grant.is_percentage ? "% of the funds in" : ""), grant.unit,
      grant.months == 0 ? "" : " a " + json.at("every").get<std::string>(),
      grant.user.empty() ? "" : grant.user + " in ", grant.account, when(grant.from),
      grant.to == Instant::max() ? "" : " until " + when(grant.to),
      grant.partition.empty() ? "" : ", only in " + grant.partition,
      grant.overdraft == 0 ? "" : ", overdraft " + grant.overdraft.decimal(),
      grant.carry_over == Fraction(0) ? "" : ", carry-over " + (grant.carry_over ? grant.carry_over->decimal() : "all"),
      grant.rank == 0 ? "" : fmt::format(", rank {}", grant.rank));
}

}  // namespace

Exit print_grants(const Arguments& arguments, const std::vector<acct::GrantEntry>& entries, std::int64_t known) {
  Json list = Json::array();
  for (const acct::GrantEntry& entry : entries) {
    if (arguments.json()) {
      list.push_back(acct::grant_json(entry));
    } else {
      fmt::print("{}\n", printable(describe_grant(entry) + (arguments.has("--list") ? " (" + entry.reason + ")" : "")));
    }
  }
  if (arguments.json()) {
    print_json({{"added", arguments.has("--list") ? 0 : entries.size()}, {"known", known}, {"grants", list}});
  } else if (arguments.has("--file")) {
    fmt::print("{} added, {} already in the ledger\n", counted(entries.size(), "grant"), known);
  }
  const auto collector = read_collect_status(ledger_path(arguments));
  if (arguments.has("--dry-run")) {
    print_note("this is a dry run, so nothing was added");
  } else if (!arguments.has("--list") && local_journal() && (!collector || collector->is_stale(current_instant()))) {
    print_note("the controller learns of this once `tollgate collect` runs");
  }
  return Exit::yes;
}

}  // namespace tollgate::cli
