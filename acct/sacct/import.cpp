#include "acct/sacct/import.h"

#include <fmt/format.h>
#include <tuple>

#include "acct/progress.h"
#include "acct/sacct/reader.h"
#include "core/file.h"
#include "core/result.h"

namespace tollgate::acct {
namespace {

constexpr std::int64_t kLinesBetweenProgress = 4096;
/// Runs may be made up to try next year's prices or grants. A date that is read as seconds lies further off.
constexpr std::chrono::days kFarFuture{3 * 366};

constexpr auto kPricedColumns = std::to_array<std::pair<BillingSlot, SacctColumn>>({
    {BillingSlot::partition, SacctColumn::partition},
    {BillingSlot::account, SacctColumn::account},
    {BillingSlot::qos, SacctColumn::qos},
    {BillingSlot::user, SacctColumn::user},
    {BillingSlot::state, SacctColumn::state},
    {BillingSlot::reservation, SacctColumn::reservation},
});

/// Notices a file that was cut off inside its last AllocTRES, which would otherwise read as a smaller allocation.
class CutOffWatch {
 public:
  void see(const FinishedRun& run, const SacctHeader& header, bool has_line_end) {
    if (!run.started || header.position(SacctColumn::tres) != header.width() - 1) {
      return;
    }
    // sacct ends each with the count of nodes.
    const bool is_whole = run.tres.find("node=") != std::string::npos;
    if (!has_line_end && !is_whole && others_whole_.value_or(false)) {
      throw bad_input("the file seems to be cut off, inside AllocTRES; run sacct again");
    }
    others_whole_ = is_whole && others_whole_.value_or(true);
  }

 private:
  std::optional<bool> others_whole_;
};

/// Requeueing a job that has ended, as scrontab does after each run, overwrites its state and may move its end. Its
/// batch step keeps both. A step that outlasts the run was ended by the requeue, whatever its script then returned.
void end_as_batch_step_did(FinishedRun& run, const FinishedRun& step) {
  constexpr std::chrono::seconds kStepsLag{1};
  const bool ended_earlier = step.end + kStepsLag < run.end;
  if (step.job != run.label() || step.end < run.start || step.end > run.end ||
      (step.state == "CANCELLED" && !ended_earlier) || step.state.empty()) {
    return;
  }
  if (step.end < run.end) {
    run.elapsed = std::max(run.elapsed - (run.end - step.end), std::chrono::seconds(0));
    run.end = step.end;
  }
  run.state = step.state == "CANCELLED" && run.time_limit && run.elapsed >= *run.time_limit ? "TIMEOUT" : step.state;
}

/// Passes finished rows on to the ledger. A requeued one waits for its steps, which follow it.
class RowTaker {
 public:
  RowTaker(const ImportOptions& options, Intake& intake) : options_(&options), intake_(&intake) {}

  void take(SacctRow& row, const SacctHeader& header) {
    if (row.kind == SacctRow::Kind::step && requeued_) {
      has_steps_ = true;
      end_as_batch_step_did(*requeued_, row.run);
    }
    if (row.kind != SacctRow::Kind::finished) {
      return;
    }
    finish();
    FinishedRun& run = row.run;
    if (options_->ended_before && run.end >= *options_->ended_before) {
      return;
    }
    if (run.end > now_ + kFarFuture) {
      throw bad_input(
          fmt::format("the run ends at {}, which is years from now", format_instant(run.end, options_->zone)));
    }
    if (run.end > now_ + std::chrono::days(1)) {
      intake_->note("end in the future");
    }
    if (run.cluster.empty()) {
      run.cluster = options_->cluster;
    }
    limits_.zone_assumed = run.local_times && options_->zone_assumed;
    limits_.absent.clear();
    for (const auto& [slot, column] : kPricedColumns) {
      if (!header.has(column)) {
        limits_.absent.emplace_back(slot, column_name(column));
      }
    }
    if (limits_.zone_assumed) {
      note_zone(run.start);
    }
    if (row.has_gap && !options_->is_live) {
      intake_->note(
          "ran for less than the time from Start to End, as a suspended job does; to have that checked, add "
          "Suspended to sacct's --format");
    }
    if (run.state == "REQUEUED" && run.started) {
      std::ignore = run_to_price(run);  // so that a fault is named with its own line
      requeued_ = std::move(run);
    } else {
      pass_on(std::move(run));
    }
  }

  void finish() {
    if (requeued_ && !std::exchange(has_steps_, false) && !options_->is_live) {
      intake_->note(
          "were requeued, and sacct's End and State are wrong for one that had ended before; to have that "
          "checked, run sacct without --allocations");
    }
    if (auto run = std::exchange(requeued_, std::nullopt)) {
      pass_on(std::move(*run));
    }
  }

 private:
  void pass_on(FinishedRun run) {
    Ending ending{run.state, run.before_resize + run.elapsed, run.time_limit};
    if (const StopSettings& local = options_->stop_settings; run.cluster.empty() || run.cluster == local.cluster) {
      ending.kill_wait = local.kill_wait;
      if (const auto found = local.over_time.find(run.partition); found != local.over_time.end()) {
        ending.over_time = found->second;
      }
    }
    run.forgiven = std::min(forgiven_time(ending), run.elapsed);
    intake_->take(std::move(run), limits_);
  }

  void note_zone(Instant start) {
    if (!zone_note_) {
      const bool differs = cctz::local_time_zone().lookup(start).offset != options_->zone.lookup(start).offset;
      zone_note_ = differs ? fmt::format(
                                 "have times with no offset, which were read in {}; this machine is in another "
                                 "zone, so name sacct's with --timezone",
                                 options_->zone.name())
                           : "";
    }
    if (!zone_note_->empty()) {
      intake_->note(*zone_note_);
    }
  }

  const ImportOptions* options_;
  Intake* intake_;
  Instant now_ = current_instant();
  SourceLimits limits_;
  std::optional<FinishedRun> requeued_;
  bool has_steps_ = false;
  std::optional<std::string> zone_note_;
};

}  // namespace

void import_sacct(std::istream& input, const std::string& name, std::int64_t size, const ImportOptions& options,
                  Intake& intake, SkippedRows& skipped) {
  SacctReader reader(options.zone);
  Progress progress("importing", size);
  RowTaker taker(options, intake);
  CutOffWatch watch;
  // Room for more than the reader takes, so that it can refuse a line that is too long.
  std::string line(kMaxSacctLine + 16, '\0');
  try {
    for (std::int64_t bytes = 0; input.getline(line.data(), std::ssize(line)).gcount() > 0 && !input.bad();) {
      bytes += input.gcount();
      auto row = reader.read({line.data(), static_cast<std::size_t>(input.gcount() - (input.good() ? 1 : 0))});
      if (!row) {
        throw bad_input(row.error().text());
      }
      if (row->kind != SacctRow::Kind::nothing && !options.trusts_text && !reader.header().free_text.empty()) {
        throw bad_input(fmt::format(
            "the column {0} is users' text, which can imitate whole rows, since sacct does not escape line breaks; "
            "leave {0} out of sacct's --format, or give --trust-text",
            reader.header().free_text));
      }
      skipped.steps += row->kind == SacctRow::Kind::step ? 1 : 0;
      skipped.unfinished += row->kind == SacctRow::Kind::unfinished && !options.ended_before ? 1 : 0;
      if (row->kind == SacctRow::Kind::finished) {
        watch.see(row->run, reader.header(), input.good());
      }
      if (row->kind != SacctRow::Kind::nothing) {
        taker.take(*row, reader.header());
      }
      if (reader.line_number() % kLinesBetweenProgress == 0) {
        progress.show(bytes, reader.line_number());
      }
    }
    if (input.bad()) {
      throw Failure(file_error("read", name).text());
    }
    if (const Result<> finished = reader.finish(); !finished) {
      throw bad_input(finished.error().text());
    }
    taker.finish();
  } catch (const Failure& error) {
    if (!error.is_bad_input) {
      throw;
    }
    throw bad_input(fmt::format("{}, line {}: {}", printable(name), reader.line_number(), error.what()));
  }
}

}  // namespace tollgate::acct
