#include "acct/report/exported.h"

#include "acct/ledger/run_history.h"
#include "acct/report/itemised.h"
#include "core/result.h"

namespace tollgate::acct {

EntryUses::Allocation& EntryUses::allocation_of(std::string_view tres) {
  constexpr std::size_t kMostKept = 20'000;
  if (const auto found = allocations_.find(key_.assign(tres)); found != allocations_.end()) {
    return found->second;
  }
  if (allocations_.size() == kMostKept) {
    allocations_.clear();
  }
  const TresCounts counts = or_throw(parse_tres_counts(tres), "AllocTRES");  // damage is no bad input
  Allocation allocation{.whole = {.cpus = std::min<Fraction>(count_of(counts, "cpu"), INT64_MAX).to_integer()}};
  if (shared_gpu_tres_in(counts).empty()) {
    allocation.gpus_by_type = gpus_by_type(counts);
    allocation.whole.gpus = 0;
    for (const auto& [type, count] : allocation.gpus_by_type) {
      *allocation.whole.gpus += count;
    }
  }
  return allocations_.emplace(key_, std::move(allocation)).first->second;
}

const TresCounts& EntryUses::shares_in(std::int64_t card) {
  const auto [shares, is_new] = shares_.try_emplace(card);
  if (const auto policy = is_new ? kept_policy(*ledger_, card) : nullptr) {
    for (const auto& [name, type] : policy->gpu_types) {
      shares->second[to_lower(name)] = type.share;
    }
  }
  return shares->second;
}

EntryUses::Held EntryUses::held_by(std::string_view tres, std::int64_t card, std::int64_t entry, Instant run_end) {
  Allocation& allocation = allocation_of(tres);
  const Period* period = allocation.gpus_by_type.empty() ? nullptr : find_period(periods_, entry, run_end);
  if (allocation.gpus_by_type.empty() || (period != nullptr && period->rules == Rules::first)) {
    return allocation.whole;
  }
  if (std::exchange(allocation.card, card) != card) {
    const TresCounts& shares = shares_in(card);
    allocation.by_shares = 0;
    for (const auto& [type, count] : allocation.gpus_by_type) {
      allocation.by_shares += count * (shares.contains(type) ? shares.at(type) : 1);
    }
  }
  return {allocation.whole.cpus, allocation.by_shares};
}

EntryUse EntryUses::of(const Entry& entry) {
  const auto& [number, run, posting] = entry;
  Fraction hours(run.elapsed.count(), 3600);
  Fraction gpu_time = hours;
  std::optional<std::int64_t> card = posting.card;
  if (posting.revision > 0 && hours != 0) {
    const std::vector<Entry> entries = ledger_->entries_of_run(entry);
    card = entries.front().posting.card;
    hours *= RunHistory(entries).share_of_hours(posting.revision);
    // Shards that had no price at first get their hours with it.
    const bool prices_shards = posting.is_first_price() && posting.gpu_share && !entries.front().posting.gpu_share;
    if (!prices_shards) {
      gpu_time = hours;
    }
  }
  const Held held = held_by(run.tres, card.value_or(0), number, run.end);
  const std::optional<Fraction>& gpus = held.gpus ? held.gpus : posting.gpu_share;
  return {hours * held.cpus, gpus ? std::optional(gpu_time * *gpus) : std::nullopt,
          std::string(posting.billed_in.empty() ? period_of(periods_, number, run.end) : kBilledElsewhere)};
}

}  // namespace tollgate::acct
