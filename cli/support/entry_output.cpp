#include "cli/support/entry_output.h"

#include <fmt/format.h>

#include "acct/report/entry_json.h"

namespace tollgate::cli {
namespace {

std::string describe_correction(const acct::Entry& entry, const TimeZone& zone) {
  const auto& [number, run, posting] = entry;
  const Fraction& amount = *posting.amount;
  if (entry.has_no_job()) {
    return fmt::format("{} of {} {} for account {}{}", amount < 0 ? "credit" : "debit",
                       (amount < 0 ? -amount : amount).decimal(), posting.unit, run.account,
                       posting.category.empty() ? "" : " (" + posting.category + ")");
  }
  return fmt::format("{} of {} {} for job {}, account {} ({}, from {})", posting.kind_word(), amount.decimal(),
                     posting.unit, run.job, run.account, run.state, format_instant(run.start, zone));
}

}  // namespace

Exit print_new_entries(const Arguments& arguments, acct::Ledger& ledger, const std::vector<acct::Entry>& added,
                       std::int64_t last_entry, const TimeZone& zone, Json others) {
  const bool is_move = arguments.has("--to-account");
  std::map<std::string, Sum> totals;
  others["entries"] = Json::array();
  for (const acct::Entry& entry : added) {
    // A move counts once.
    totals[entry.posting.unit].add(is_move ? std::max<Fraction>(*entry.posting.amount, 0) : *entry.posting.amount);
    if (arguments.json()) {
      others["entries"].push_back(acct::entry_json(entry, zone));
    } else {
      fmt::print("{}\n", printable(describe_correction(entry, zone)));
    }
  }
  print_effects(arguments, totals, acct::effect_of_entries(ledger, added, last_entry), std::move(others));
  return Exit::yes;
}

}  // namespace tollgate::cli
