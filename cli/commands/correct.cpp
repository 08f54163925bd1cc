
#include "acct/ledger/corrections.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/entry_output.h"
#include "cli/support/inputs.h"
#include "cli/support/selection.h"

// `refund`, `correct` and `move`.
namespace tollgate::cli {
namespace {

acct::Correction correction_argument(const Arguments& arguments, acct::Ledger& ledger, const TimeZone& zone) {
  acct::Selection runs = selection_argument(arguments, ledger, zone);
  if (const Names times = arguments.all("--during"); !times.empty()) {
    runs.during = {or_throw(parse_instant(times.at(0), zone), "--during"),
                   or_throw(parse_instant(times.at(1), zone), "--during")};
    if (runs.during->second <= runs.during->first) {
      throw Failure("--during: the second time is not after the first");
    }
  }
  if (runs.job.empty() && !runs.unpriced && !runs.during && !(runs.from && runs.to) && !arguments.has("--period") &&
      runs.states.empty()) {
    throw Failure("say which runs: --job, --period, --state, or --from and --to; for a refund also --during");
  }
  if (const auto start = arguments.get("--start")) {
    runs.dated_by = acct::DatedBy::start;
    runs.from = or_throw(parse_instant(*start, zone), "--start");
    runs.to = *runs.from + std::chrono::seconds(1);
  }
  return {std::move(runs), *arguments.get("--reason"), author_of_entry(), arguments.has("--dry-run")};
}

using Amend = std::vector<acct::Entry> (*)(const Arguments&, acct::Ledger&, const acct::Correction&);

template <Amend Change>
Exit run_amendment(const Arguments& arguments) {
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  const TimeZone zone = zone_argument(arguments, ledger.zone());
  const std::int64_t last = ledger.last_number();
  return print_new_entries(arguments, ledger, Change(arguments, ledger, correction_argument(arguments, ledger, zone)),
                           last, zone);
}

std::vector<acct::Entry> refund_runs(const Arguments& arguments, acct::Ledger& ledger,
                                     const acct::Correction& correction) {
  const acct::Selection& runs = correction.runs;
  if (arguments.has("--whole") && !runs.during) {
    throw Failure("--whole goes with --during");
  }
  if (runs.during) {
    print_note("a run that is still going is entered once it ends; run this again then, which refunds no run twice");
  } else if (runs.from && runs.to && runs.job.empty()) {
    print_note("--from and --to pick runs by one of their times; --during also takes in those that had begun before");
  }
  if (!runs.during && !arguments.has("--percent")) {
    return acct::refund(ledger, correction, amount_argument(arguments));
  }
  if (arguments.has("--amount")) {
    throw Failure("--amount is for one run; with --during, give --percent");
  }
  std::string text = arguments.get("--percent").value_or("100");
  text.resize(text.size() - (text.ends_with('%') ? 1 : 0));
  const Fraction percent = or_throw(parse_fraction(text), "--percent");
  acct::require_sane_amount(percent, "--percent");
  if (percent <= 0 || percent > 100) {
    throw bad_input("--percent is more than 0 and at most 100");
  }
  return acct::refund_part(ledger, correction, {percent / 100, arguments.has("--whole")});
}

std::vector<acct::Entry> correct_runs(const Arguments& arguments, acct::Ledger& ledger,
                                      const acct::Correction& correction) {
  if (const auto amount = amount_argument(arguments)) {
    std::string unit = arguments.get("--unit").value_or("");
    if (!unit.empty()) {
      const EntryNames names(arguments, ledger);
      try {
        unit = names.unit(unit);
      } catch (const Failure& doubt) {
        print_note(printable(doubt.what()));  // it may be an earlier policy's
      }
    }
    return acct::correct_to(ledger, correction, *amount, unit);
  }
  const auto prices = policy_snapshot_argument(arguments);
  acct::Remarks left_alone;
  acct::Remarks caveats;
  try {
    auto added = acct::reprice(ledger, correction, *prices, arguments.has("--even-agreed"), left_alone, caveats);
    print_remarks(left_alone, "left alone");
    print_remarks(caveats, "charged with a warning");
    return added;
  } catch (const Failure& failure) {
    if (failure.is_bad_input) {
      print_remarks(left_alone, "left alone");
    }
    throw;
  }
}

std::vector<acct::Entry> move_runs(const Arguments& arguments, acct::Ledger& ledger,
                                   const acct::Correction& correction) {
  return acct::move_to(ledger, correction, EntryNames(arguments, ledger).account(*arguments.get("--to-account")));
}

constexpr Option kStartOption{"--start", "TIME", "Only the job's run that started then"};

const Registered kRefund(
    {"refund", "Give a charge back, as a new entry",
     with_selection_options({kReasonOption,
                             {"--amount", "NUMBER", "How much of one run's charge; by default all of each run's"},
                             {.name = "--during",
                              .value = "TIME",
                              .help = "An outage's start and end: give back the part of each run that lay in it",
                              .values = 2},
                             {"--whole", "", "With --during, all of each run that it touched"},
                             {"--percent", "NUMBER", "Only so much of it"},
                             kStartOption,
                             kDryRunOption}),
     run_amendment<refund_runs>});

const Registered kCorrect({"correct", "Price runs again by the policy, or set one's charge, as new entries",
                           with_selection_options({kReasonOption,
                                                   kPolicyOption,
                                                   {"--unpriced", "", "Only runs that have no price"},
                                                   {"--even-agreed", "",
                                                    "Also runs that were refunded or given an amount"},
                                                   {"--amount", "NUMBER", "What one run is to cost in all"},
                                                   {"--unit", "NAME", "The unit of --amount; by default the run's"},
                                                   kStartOption,
                                                   kDryRunOption}),
                           run_amendment<correct_runs>});

const Registered kMove({"move", "Have another account pay for runs, as new entries",
                        with_selection_options({{"--to-account", "NAME", "The account that is to pay", true},
                                                kReasonOption,
                                                kStartOption,
                                                kDryRunOption}),
                        run_amendment<move_runs>});

}  // namespace
}  // namespace tollgate::cli
