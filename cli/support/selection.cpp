#include "cli/support/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/questions/passed.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"

namespace tollgate::cli {
namespace {

Names listed_names(const Arguments& arguments, std::string_view option, bool in_lower_case = false) {
  const std::string list = join(arguments.all(option), ",");
  Names names = split(in_lower_case ? to_lower(list) : list, ',');
  // An empty value, as from an unset shell variable, must not come to mean "all".
  if (arguments.has(option) && names.empty()) {
    throw Failure(fmt::format("{} is empty", option));
  }
  return names;
}

Names states_argument(const Arguments& arguments) {
  Names states = listed_names(arguments, "--state");
  for (std::string& word : states) {
    const auto state = final_state(word);
    if (!state) {
      throw Failure(fmt::format("--state: no run ends as `{}`; {}", printable(word),
                                suggest(word, {kFinalStates.begin(), kFinalStates.end()})));
    }
    word = *state;
  }
  return states;
}

void warn_of_names(acct::Ledger& ledger, const acct::Selection& selection) {
  for (const auto& [column, names] :
       {std::pair("user", &selection.users), {"partition", &selection.partitions}, {"cluster", &selection.clusters}}) {
    for (const std::string& name : *names) {
      if (!ledger.has_name(column, name)) {
        print_note(unknown_name(column, name, ledger.names_in(column)));
      }
    }
  }
  const acct::AccountTree& tree = ledger.tree();
  for (const Names* names : {&selection.accounts, &selection.under}) {
    for (const std::string& name : *names) {
      if (const auto unknown = why_unknown_account(ledger, name)) {
        print_note(*unknown);
      } else if (names == &selection.accounts && tree.has_children(name)) {
        print_note(
            fmt::format("--account leaves out the accounts below `{0}`; --under {0} takes them in", printable(name)));
      }
    }
  }
  if (!selection.under.empty() && tree.empty()) {
    print_note(kNoTreeNote);
  }
}

}  // namespace

std::vector<Option> with_selection_options(std::vector<Option> others) {
  others.insert(others.begin(), kLedgerOption);
  others.insert(others.end(),
                {{"--from", "TIME", "Only from this date or time on"},
                 {"--to", "TIME", "Only before this date or time"},
                 {"--date", "WHICH", "What places an entry in time: start (the default), end or recorded"},
                 {"--timezone", "ZONE", "The zone of dates and months; by default the policy's"},
                 {"--period", "MONTH", "Only this closed month, such as 2026-03; or open, for the rest"},
                 {"--job", "ID", "Only this job, array or heterogeneous job"},
                 {"--account", "NAMES", "Only these accounts", false, true},
                 {"--under", "NAMES", "Only these accounts and all below them", false, true},
                 {"--state", "STATES", "Only runs that ended so, such as NODE_FAIL", false, true},
                 {"--user", "NAMES", "Only these users", false, true},
                 {"--partition", "NAMES", "Only these partitions", false, true},
                 {"--cluster-name", "NAMES", "Only these clusters", false, true}});
  return others;
}

std::optional<Instant> date_argument(const Arguments& arguments, std::string_view option, const TimeZone& zone) {
  const auto text = arguments.get(option);
  if (!text) {
    return std::nullopt;
  }
  const auto month = acct::parse_month(*text);
  return month ? acct::month_start(*month, zone) : or_throw(parse_instant(*text, zone), option);
}

acct::Selection span_argument(const Arguments& arguments, const TimeZone& zone) {
  acct::Selection selection{.from = date_argument(arguments, "--from", zone),
                            .to = date_argument(arguments, "--to", zone),
                            .clusters = listed_names(arguments, "--cluster-name", true)};
  if (selection.from && selection.to && *selection.to < *selection.from) {
    throw Failure("--to is before --from");
  }
  return selection;
}

void select_period(acct::Ledger& ledger, const std::string& name, acct::Selection& selection) {
  const std::vector<acct::Period> periods = ledger.periods();
  auto found = periods.end();
  selection.is_billed_here = true;
  if (name != acct::kOpenPeriod) {
    const cctz::civil_month month = or_throw(acct::parse_month(name), "--period");
    const std::string wanted = acct::month_name(month);
    found = std::ranges::lower_bound(periods, wanted, {}, &acct::Period::name);
    if (found == periods.end()) {
      throw bad_input(fmt::format("{} is not closed; {}`--period open` shows what is in no period yet", wanted,
                                  answering() != nullptr ? "" : "`tollgate close " + wanted + "` closes it, and "));
    }
    // A month before the first period had no entries when that was closed.
    selection.through =
        found->name == wanted ? *found : acct::Period{wanted, acct::month_start(month + 1, ledger.zone())};
  }
  if (found != periods.begin()) {
    selection.after = *std::prev(found);
  }
}

acct::Selection selection_argument(const Arguments& arguments, acct::Ledger& ledger, const TimeZone& zone) {
  const Names dates{"start", "end", "recorded"};
  const std::string date = arguments.get("--date").value_or("start");
  if (!contains(dates, date)) {
    throw Failure(fmt::format("--date: there is no `{}`; {}", printable(date), suggest(date, dates)));
  }
  acct::Selection selection = span_argument(arguments, zone);
  selection.dated_by = static_cast<acct::DatedBy>(std::ranges::find(dates, date) - dates.begin());
  selection.accounts = listed_names(arguments, "--account", true);
  selection.under = listed_names(arguments, "--under", true);
  selection.users = listed_names(arguments, "--user");
  selection.partitions = listed_names(arguments, "--partition");
  selection.states = states_argument(arguments);
  selection.job = listed_names(arguments, "--job").empty() ? "" : *arguments.get("--job");
  selection.unpriced = arguments.has("--unpriced");
  if (const auto period = arguments.get("--period")) {
    select_period(ledger, *period, selection);
  }
  if (const Asker* asker = limited_asker()) {
    selection.seen_by = {asker->name, asker->coordinated_accounts()};
    print_note(asker->standing() == Standing::user
                   ? "this covers only your own runs"
                   : "this covers only your own runs, and the accounts that you coordinate");
  } else {
    warn_of_names(ledger, selection);
  }
  return selection;
}

std::pair<acct::Selection, Names> statements_argument(const Arguments& arguments, acct::Ledger& ledger) {
  acct::Selection month;
  select_period(ledger, *arguments.get("--period"), month);
  if (!month.through) {
    throw bad_input("a statement is for a closed month");
  }
  Names accounts = listed_names(arguments, "--account", true);
  if (const Asker* asker = limited_asker()) {
    return {std::move(month), accounts.empty() ? asker->coordinated_accounts() : accounts};
  }
  for (const std::string& account : accounts) {
    if (const auto unknown = why_unknown_account(ledger, account)) {
      throw bad_input(*unknown);
    }
  }
  return {std::move(month), std::move(accounts)};
}

acct::GroupBy grouping_argument(const Arguments& arguments, acct::Ledger& ledger) {
  acct::GroupBy by;
  for (std::string& word : split(to_lower(join(arguments.all("--by"), ",")), ',')) {
    std::ranges::replace(word, '-', '_');
    if (!contains(acct::report_dimensions(), word)) {
      throw Failure(
          fmt::format("--by: there is no `{}`; {}", printable(word), suggest(word, acct::report_dimensions())));
    }
    add_once(by.dimensions, word);
  }
  if (const auto text = arguments.get("--level")) {
    const auto level = parse_integer(*text);
    if (!level || *level < 1 || !contains(by.dimensions, "parent")) {
      throw Failure("--level goes with --by parent, and is 1 for the accounts at the top, 2 for those below them");
    }
    by.level = static_cast<std::size_t>(*level);
  }
  if (contains(by.dimensions, "parent") && ledger.tree().empty()) {
    print_note(kNoTreeNote);
  }
  return by.dimensions.empty() ? acct::GroupBy{{"account"}} : by;
}

void require_one_form(const Arguments& arguments) {
  const bool is_csv = arguments.has("--csv") || arguments.has("--spreadsheet");
  if ((is_csv && arguments.json()) || (arguments.has("--html") && (is_csv || arguments.json()))) {
    throw Failure("give only one of --json, --csv and --html");
  }
}

}  // namespace tollgate::cli
