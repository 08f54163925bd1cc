#include <fmt/format.h>

#include <functional>
#include <set>
#include <sstream>

#include "acct/progress.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/inputs.h"
#include "cli/support/selection.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

/// No users' text, which sacct does not escape.
constexpr const char* kReconcileFormat =
    "--format=JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,Submit,Start,End,ElapsedRaw,TimelimitRaw,"
    "AllocTRES,NodeList,Reservation";
/// Also how much one call of sacct is asked for, which spares slurmdbd and our memory.
constexpr std::chrono::days kReconcileSpan{7};

std::string ask_sacct(Instant from, Instant to, const Names& clusters, const char* which) {
  const auto utc = [](Instant instant) { return cctz::format("%Y-%m-%dT%H:%M:%S", instant, TimeZone()); };
  Names words{"/usr/bin/env", "TZ=UTC",      "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", "sacct", "--allusers", which,
              "--duplicates", "--parsable2", "--noconvert",          kReconcileFormat};
  words.insert(words.end(), {"--starttime=" + utc(from), "--endtime=" + utc(to)});
  // With fed_display, sacct would list the whole federation's jobs.
  words.push_back(clusters.empty() ? "--local" : "--clusters=" + join(clusters, ","));
  return or_throw(output_of(words, std::chrono::hours(1)));
}

/// Only a requeued run's batch step says how it had ended, so those rows are replaced by the same with their steps.
std::string with_steps_of_requeued(std::string allocations, const std::function<std::string()>& ask_for_requeued) {
  if (allocations.find("|REQUEUED|") == std::string::npos) {
    return allocations;
  }
  std::string text = ask_for_requeued();
  const Names with_steps = split(text, '\n');
  const std::set<std::string> listed(with_steps.begin(), with_steps.end());
  for (const std::string& line : split(allocations, '\n')) {
    text += listed.contains(line) ? "" : line + '\n';
  }
  return text;
}

Exit run_reconcile(const Arguments& arguments) {
  PriceBook prices = price_book_argument(arguments);
  const TimeZone zone = prices.newest().policy->zone;
  const acct::Selection period = span_argument(arguments, zone);
  const Instant to = period.to.value_or(current_instant() + std::chrono::seconds(1));

  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::create);
  const bool dry_run = arguments.has("--dry-run");
  if (!dry_run) {
    record_slurms_tree(ledger);
  }
  acct::IntakeSummary summary;
  acct::SkippedRows skipped;
  const acct::StopSettings stop_settings = local_stop_settings();
  Instant from = period.from.value_or(to - kReconcileSpan);
  if (!period.from && !period.to) {  // so a timer that was off for weeks loses no run
    for (const std::string& cluster : period.clusters.empty() ? Names{stop_settings.cluster} : period.clusters) {
      from = std::min(from, ledger.last_live_end(cluster).value_or(from));
    }
  }
  for (Instant begin = from; begin < to; begin += kReconcileSpan) {
    const Instant end = std::min(begin + kReconcileSpan, to);
    acct::Progress progress(fmt::format("asking sacct, from {}", format_instant(begin, zone)), (to - from).count());
    progress.show((begin - from).count(), summary.added + summary.known);
    std::istringstream rows(with_steps_of_requeued(ask_sacct(begin, end, period.clusters, "--allocations"), [&] {
      return ask_sacct(begin, end, period.clusters, "--state=REQUEUED");
    }));
    // A run is listed in every span that it overlaps, and counted in the last.
    const acct::ImportOptions options{
        .ended_before = end < to ? std::optional(end) : std::nullopt, .is_live = true, .stop_settings = stop_settings};
    acct::Intake intake(ledger, prices, "reconcile", std::move(summary));
    acct::import_sacct(rows, "sacct's output", 0, options, intake, skipped);
    dry_run ? intake.rehearse() : intake.commit();
    summary = intake.summary();
  }
  print_intake(arguments, summary, skipped);
  return Exit::yes;
}

const Registered kReconcile(
    {"reconcile",
     "Ask sacct for the runs of a period, and add those that the ledger lacks",
     {kPolicyOption,
      kLedgerOption,
      {"--from", "TIME", "The period's start; by default 7 days before its end, or the last run if that is older"},
      {"--to", "TIME", "The period's end; by default now"},
      {"--cluster-name", "NAMES", "The clusters to ask about; by default this one", false, true},
      kNoRecordOption,
      kDryRunOption},
     run_reconcile});

}  // namespace
}  // namespace tollgate::cli
