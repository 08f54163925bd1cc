#include "acct/report/exported.h"

#include "acct/ledger/run_history.h"
#include "core/result.h"
#include "model/run.h"

namespace tollgate::acct {

const EntryUses::Held& EntryUses::held_by(const FinishedRun& run) {
  constexpr std::size_t kMostKept = 20'000;
  if (const auto found = held_.find(run.tres); found != held_.end()) {
    return found->second;
  }
  if (held_.size() == kMostKept) {
    held_.clear();
  }
  const TresCounts tres = or_throw(parse_tres_counts(run.tres), "AllocTRES");  // damage is no bad input
  Held held{.cpus = count_of(tres, "cpu"), .gpus = std::nullopt};
  if (shared_gpu_tres_in(tres).empty()) {
    held.gpus = 0;
    for (const auto& [type, count] : gpus_by_type(tres)) {
      *held.gpus += count;
    }
  }
  return held_.emplace(run.tres, held).first->second;
}

EntryUse EntryUses::of(const Entry& entry) {
  const auto& [number, run, posting] = entry;
  Fraction hours(run.elapsed.count(), 3600);
  Fraction gpu_time = hours;
  if (posting.revision > 0 && hours != 0) {
    const std::vector<Entry> entries = ledger_->entries_of_run(entry);
    hours *= RunHistory(entries).share_of_hours(posting.revision);
    // Shards that had no price at first get their hours with it.
    const bool prices_shards = posting.is_first_price() && posting.gpu_share && !entries.front().posting.gpu_share;
    if (!prices_shards) {
      gpu_time = hours;
    }
  }
  const Held& held = held_by(run);
  const std::optional<Fraction>& gpus = held.gpus ? held.gpus : posting.gpu_share;
  return {hours * held.cpus, gpus ? std::optional(gpu_time * *gpus) : std::nullopt,
          std::string(period_of(periods_, number, run.end))};
}

}  // namespace tollgate::acct
