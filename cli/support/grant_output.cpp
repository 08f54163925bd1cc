#include "cli/support/grant_output.h"

#include <fmt/format.h>

#include "acct/budget/events.h"
#include "acct/budget/grant_fields.h"
#include "cli/support/accounting.h"
#include "cli/support/effects.h"
#include "state/collect_status.h"

namespace tollgate::cli {
namespace {

std::string describe_terms(const Grant& grant) {
  const auto when = [&](Instant instant) {
    return cctz::format(cctz::convert(instant, grant.zone) == cctz::civil_day(cctz::convert(instant, grant.zone))
                            ? "%Y-%m-%d"
                            : "%Y-%m-%d %H:%M:%S",
                        instant, grant.zone);
  };
  return fmt::format(
      "{} {}{} for {}{}, from {}{}{}{}{}{}{}",
      grant.amount.decimal() + (grant.is_percentage ? "% of the funds in" : ""), grant.unit,
      grant.months == 0 ? "" : fmt::format(" a {}", acct::period_word(grant.months)),
      grant.user.empty() ? "" : grant.user + " in ", grant.account, when(grant.from),
      grant.to == Instant::max() ? "" : " until " + when(grant.to),
      grant.partitions.empty() ? "" : ", only in " + join(grant.partitions, ","),
      grant.cluster.empty() ? "" : ", only on " + grant.cluster,
      grant.overdraft == 0 ? "" : ", overdraft " + grant.overdraft.decimal(),
      grant.carry_over == Fraction(0) ? "" : ", carry-over " + (grant.carry_over ? grant.carry_over->decimal() : "all"),
      grant.rank == 0 ? "" : fmt::format(", rank {}", grant.rank));
}

bool changes_another(const Grant& entry) {
  return entry.kind == Grant::Kind::undo || entry.kind == Grant::Kind::amendment;
}

std::string describe_grant(const Grant& grant) {
  return fmt::format("{} {}: {}{}", acct::kGrantKinds.at(static_cast<std::size_t>(grant.kind)), grant.number,
                     changes_another(grant) ? fmt::format("of grant {}, ", grant.refers) : "", describe_terms(grant));
}

Json grants_json(const std::vector<acct::GrantEntry>& entries) {
  Json list = Json::array();
  std::ranges::transform(entries, std::back_inserter(list), acct::grant_json);
  return list;
}

/// A share adds no funds, and a transfer counts once.
void add_to_totals(const Grant& grant, int sign, std::map<std::string, Sum>& totals) {
  if (grant.user.empty() && grant.amount >= 0) {
    totals[grant.unit].add(grant.amount * sign);
  }
}

void note_other_rows(const OtherRows& others) {
  if (others.withheld > 0) {
    print_note(fmt::format("by its status, the file does not grant {}", counted(others.withheld, "row")));
  }
  if (!others.over.empty()) {
    print_note("these have ended and give no start, so they are left out: " + some_of(others.over));
  }
  if (!others.undone.empty()) {
    print_note("these were undone, and stay so while their terms are the same: " + some_of(others.undone));
  }
  if (!others.missing.empty()) {
    print_note("the file no longer has these, which are left alone: " + some_of(others.missing));
  }
}

}  // namespace

Exit list_grants(const Arguments& arguments, const std::vector<acct::GrantEntry>& entries) {
  if (arguments.json()) {
    print_json({{"added", 0}, {"known", 0}, {"grants", grants_json(entries)}});
    return Exit::yes;
  }
  for (const auto& [grant, key, reason, author, recorded] : entries) {
    fmt::print("{}\n", printable(fmt::format("{} ({}; by {} at {})", describe_grant(grant), reason, author,
                                             cctz::format("%Y-%m-%d %H:%M", recorded, grant.zone))));
  }
  return Exit::yes;
}

Exit print_new_grants(const Arguments& arguments, acct::Ledger& ledger, const std::vector<acct::GrantEntry>& added,
                      const OtherRows& others) {
  const auto earlier =
      acct::latest_terms(acct::read_grants(ledger, added.empty() ? 0 : added.front().grant.number - 1));
  std::map<std::string, Sum> totals;
  std::size_t amended = 0;
  bool has_brought = false;
  bool has_periods = false;
  std::string lines;
  for (const acct::GrantEntry& entry : added) {
    const Grant& grant = entry.grant;
    lines += printable(describe_grant(grant)) + '\n';
    const bool raises_ceiling = grant.kind == Grant::Kind::transfer && grant.refers == 0 && has_brought;
    has_brought = grant.kind == Grant::Kind::transfer && grant.refers == 0;
    if (!raises_ceiling) {
      add_to_totals(grant, grant.kind == Grant::Kind::undo ? -1 : 1, totals);
    }
    has_periods = has_periods || grant.months != 0;
    if (grant.kind == Grant::Kind::amendment) {
      const acct::GrantTerms& old = earlier.at(grant.refers);
      ++amended;
      lines += fmt::format("  it was {}\n", old.is_undone ? "undone" : printable(describe_terms(old.grant)));
      add_to_totals(old.grant, old.is_undone ? 0 : -1, totals);
    }
  }
  if (arguments.has("--file")) {
    lines += fmt::format("{} added, {} amended, {} already in the ledger\n", counted(added.size() - amended, "grant"),
                         amended, others.known);
  }
  fmt::print("{}", arguments.json() ? "" : lines);
  print_effects(arguments, totals, acct::effect_of_grants(ledger, added),
                {{"added", added.size() - amended},
                 {"amended", amended},
                 {"known", others.known},
                 {"withheld", others.withheld},
                 {"missing", others.missing},
                 {"grants", arguments.json() ? grants_json(added) : Json()}});
  note_other_rows(others);
  if (has_periods && amended > 0) {
    print_note("the total counts one period of a grant that has several, and an amendment changes them all");
  }
  const auto collector = read_collect_status(local_collector_stem(ledger_path(arguments)));
  if (!arguments.has("--dry-run") && local_journal() && (!collector || collector->is_stale(current_instant()))) {
    print_note("the controller learns of this once `tollgate collect` runs");
  }
  return Exit::yes;
}

}  // namespace tollgate::cli
