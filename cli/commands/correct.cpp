#include <fmt/format.h>

#include "acct/ledger/corrections.h"
#include "acct/report/entry_json.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/inputs.h"
#include "cli/support/selection.h"

// `refund`, `correct`, `move`, `credit` and `debit`.
namespace tollgate::cli {
namespace {

acct::Correction correction_argument(const Arguments& arguments, acct::Ledger& ledger, const TimeZone& zone) {
  acct::Selection runs = selection_argument(arguments, ledger, zone);
  if (runs.job.empty() && !runs.unpriced && !(runs.from && runs.to) && !arguments.has("--period") &&
      runs.states.empty()) {
    throw Failure("say which runs: --job, --period, --state, or --from and --to");
  }
  if (const auto start = arguments.get("--start")) {
    runs.dated_by = acct::DatedBy::start;
    runs.from = or_throw(parse_instant(*start, zone), "--start");
    runs.to = *runs.from + std::chrono::seconds(1);
  }
  return {std::move(runs), *arguments.get("--reason"), author_of_entry(), arguments.has("--dry-run")};
}

std::string describe_correction(const acct::Entry& entry, const TimeZone& zone) {
  const auto& [number, run, posting] = entry;
  const Fraction& amount = *posting.amount;
  if (entry.has_no_job()) {
    return fmt::format("{} of {} {} for account {}", amount < 0 ? "credit" : "debit",
                       (amount < 0 ? -amount : amount).decimal(), posting.unit, run.account);
  }
  return fmt::format("{} of {} {} for job {}, account {} ({}, from {})", posting.kind_word(), amount.decimal(),
                     posting.unit, run.job, run.account, run.state, format_instant(run.start, zone));
}

Exit print_corrections(const Arguments& arguments, const std::vector<acct::Entry>& added, const TimeZone& zone) {
  Json list = Json::array();
  for (const acct::Entry& entry : added) {
    if (arguments.json()) {
      list.push_back(acct::entry_json(entry, zone));
    } else {
      fmt::print("{}\n", printable(describe_correction(entry, zone)));
    }
  }
  if (arguments.json()) {
    print_json({{"entries", list}});
  }
  if (arguments.has("--dry-run")) {
    print_note("this is a dry run, so nothing was added");
  }
  return Exit::yes;
}

using Amend = std::vector<acct::Entry> (*)(const Arguments&, acct::Ledger&, const acct::Correction&);

template <Amend Change>
Exit run_amendment(const Arguments& arguments) {
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  const TimeZone zone = zone_argument(arguments, ledger.zone());
  return print_corrections(arguments, Change(arguments, ledger, correction_argument(arguments, ledger, zone)), zone);
}

std::vector<acct::Entry> refund_runs(const Arguments& arguments, acct::Ledger& ledger,
                                     const acct::Correction& correction) {
  return acct::refund(ledger, correction, amount_argument(arguments));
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

template <int Sign>
Exit run_without_job(const Arguments& arguments) {
  const Fraction amount = *amount_argument(arguments);
  if (amount <= 0) {
    throw bad_input("--amount is more than 0: `credit` lowers an account's bill, and `debit` raises it");
  }
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  const TimeZone zone = ledger.zone();
  EntryNames names(arguments, ledger);
  const Instant now = current_instant();
  const FinishedRun whose{.user = arguments.get("--user").value_or(""),
                          .account = names.account(*arguments.get("--account")),
                          .end = date_argument(arguments, "--at", zone).value_or(now)};
  if (whose.end > now || whose.end < Instant(std::chrono::sys_days(std::chrono::year(2000) / 1 / 1))) {
    throw bad_input("--at is in the future, or before the year 2000");
  }
  const acct::Correction correction{{}, *arguments.get("--reason"), author_of_entry(), arguments.has("--dry-run")};
  const std::string unit = names.unit(arguments.get("--unit").value_or(""));
  return print_corrections(arguments, acct::enter_without_job(ledger, correction, whose, amount * Sign, unit), zone);
}

constexpr Option kStartOption{"--start", "TIME", "Only the job's run that started then"};

std::vector<Option> options_without_job() {
  return {kLedgerOption,
          kPolicyOption,
          {"--account", "NAME", "Whose it is", true},
          {"--amount", "NUMBER", "How much", true},
          {"--unit", "NAME", "Its unit; by default the policy's"},
          {"--user", "NAME", "The member whom reports show it under"},
          {"--at", "TIME", "Its date; by default now"},
          kReasonOption,
          kDryRunOption};
}

const Registered kRefund({"refund", "Give a charge back, as a new entry",
                          with_selection_options({kReasonOption,
                                                  {"--amount", "NUMBER",
                                                   "How much of one run's charge; by default all of each run's"},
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

const Registered kCredit({"credit", "Lower an account's bill, with no job", options_without_job(),
                          run_without_job<-1>});
const Registered kDebit({"debit", "Charge an account, with no job", options_without_job(), run_without_job<1>});

}  // namespace
}  // namespace tollgate::cli
