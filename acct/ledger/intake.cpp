#include "acct/ledger/intake.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "acct/ledger/identity.h"
#include "acct/progress.h"
#include "core/result.h"
#include "core/units.h"
#include "pricing/charge.h"

namespace tollgate::acct {
namespace {

constexpr std::size_t kMaxRemarks = 40;
constexpr std::size_t kMaxDifferingIds = 20;
constexpr std::size_t kMaxAllocations = 20'000;
constexpr std::size_t kRunsInTransaction = 20'000;
constexpr std::int64_t kEntriesScannedInLookUp = 16;
constexpr std::size_t kRunsInReading = kRunsInTransaction / 4;

std::string gpu_type_of(const TresCounts& tres) {
  const std::string_view shared = shared_gpu_tres_in(tres);
  const std::string_view gres = shared.empty() ? kGpuTres : shared;
  Names types;
  for (const auto& [type, count] : counts_by_type(tres, gres)) {
    types.push_back(type.empty() ? "untyped" : type);
  }
  return types.empty() ? "none" : join(types, "+");
}

bool would_cost_more_with_a_gpu(const Policy& policy, Run run, const Charge& charge) {
  run.tres[std::string(kGpuTres)] = 1;
  const auto with_gpu = price_run(policy, run, Working::omitted);
  return !with_gpu || with_gpu->amount != charge.amount;
}

/// The job ids that have been entered lately, so that most runs need no look in the ledger. It may answer yes wrongly.
class RecentIds {
 public:
  explicit RecentIds(std::size_t expected)
      : bits_(std::min<std::size_t>(64 * (expected + 64), std::size_t{1} << 26U)) {}

  /// Whether one of the run's ids may have been added before.
  bool add(const FinishedRun& run) {
    const std::size_t raw_id = run.raw_id != 0 ? run.raw_id : parse_integer(run.job).value_or(0);
    const bool has_label = run.job.find_first_of("_+") != std::string::npos;
    const bool had_label = has_label && set(std::hash<std::string>()(run.job));
    return (raw_id != 0 && set(raw_id)) || had_label;
  }
  /// From the columns job and raw_id.
  void add(const SqlStatement& row) { add({.job = std::string(row.text(0)), .raw_id = row.integer(1)}); }

 private:
  bool set(std::size_t key) {
    auto bit = bits_[key % bits_.size()];
    const bool was_set = bit;
    bit = true;
    return was_set;
  }

  std::vector<bool> bits_;
};

}  // namespace

void count_remark(Remarks& remarks, std::string_view remark) {
  if (const auto known = remarks.find(remark); known != remarks.end()) {
    ++known->second;
  } else {
    ++remarks[std::string(remarks.size() < kMaxRemarks ? remark : "other causes")];
  }
}

std::optional<Fraction> gpu_share_of(const Policy& policy, const TresCounts& tres) {
  if (!policy.billing) {
    return std::nullopt;
  }
  std::optional<Fraction> total;
  for (const auto& [type, share] : policy.billing->gpu_shares_in(tres)) {
    total = total.value_or(0) + share;
  }
  return total;
}

Intake::Intake(Ledger& ledger, PriceBook& prices, std::string source, IntakeSummary so_far)
    : ledger_(&ledger), prices_(&prices), posting_{.source = std::move(source)}, summary_(std::move(so_far)) {}

Intake::Allocation& Intake::allocation_of(const FinishedRun& run) {
  if (const auto found = allocations_.find(run.tres); found != allocations_.end()) {
    return found->second;
  }
  if (allocations_.size() == kMaxAllocations) {
    allocations_.clear();
  }
  Allocation allocation{.run = run_to_price(run)};
  allocation.text = format_tres_counts(allocation.run.tres);
  allocation.gpu_type = gpu_type_of(allocation.run.tres);
  return allocations_.emplace(run.tres, std::move(allocation)).first->second;
}

void Intake::require_columns(const Policy& policy, const FinishedRun& run, const SourceLimits& limits) {
  const Card* card = policy.billing && run.started ? policy.billing->card_at(run.start) : nullptr;
  for (const auto& [slot, column] : limits.absent) {
    if (card == nullptr || checked_.contains({card, slot})) {
      continue;
    }
    if (reads_slot(*card, slot)) {
      throw bad_input(
          fmt::format("the price depends on {0}, and there is no such column; add {0} to sacct's --format", column));
    }
    checked_.insert({card, slot});
  }
}

void Intake::price(const FinishedRun& run, const Policy& policy, Allocation& allocation) {
  posting_.amount.reset();
  posting_.gpu_share.reset();
  posting_.gpu_type = allocation.gpu_type;
  if (!run.started) {
    posting_.amount = 0;
    posting_.unit = policy.billing ? policy.billing->unit : "";
    posting_.note = "the job never started";
    return;
  }
  Run& priced = allocation.run;
  priced.cluster = run.cluster;
  priced.partition = run.partition;
  priced.account = run.account;
  priced.qos = run.qos;
  priced.user = run.user;
  priced.reservation = run.reservation;
  priced.state = run.state;
  priced.start = run.start;
  priced.elapsed = run.paid_time();
  priced.before_resize = run.before_resize;
  posting_.gpu_share = gpu_share_of(policy, priced.tres);
  auto charge = run.tres.empty() ? Error{"Slurm has no record of what the run held"}
                                 : price_run(policy, priced, Working::omitted);
  const bool is_from_sacct = posting_.source != kFromJournal;
  saw_gpus_ = saw_gpus_ || allocation.gpu_type != "none";
  if (charge && charge->amount.floor() > kMaxAmount) {
    charge = Error{"the charge would be over the limit of 10^15"};
    if (is_from_sacct) {
      throw bad_input(charge.error().text() + "; look at its AllocTRES");
    }
  } else if (charge && is_from_sacct && allocation.gpu_type == "none") {
    if (prices_->hides_gpus(run) && would_cost_more_with_a_gpu(policy, priced, *charge)) {
      charge = Error{std::string(note_for(Doubt::gpus_hidden))};
    } else if (!saw_gpus_ && charge->amount == 0 && would_cost_more_with_a_gpu(policy, priced, *charge)) {
      ++free_without_gpus_;
    }
  }
  if (!charge) {
    posting_.note = charge.error().text();
    return;
  }
  posting_.amount = charge->amount;
  posting_.unit = std::move(charge->unit);
  posting_.note = std::move(charge->caveat);
  if (prices_->began_before_record(run)) {
    posting_.note = note_for(Doubt::began_before_record);
  }
}

void Intake::take(FinishedRun run, const SourceLimits& limits) {
  if (run.is_empty_resize()) {
    return;
  }
  Allocation& allocation = allocation_of(run);
  run.tres = allocation.text;
  zone_assumed_ = zone_assumed_ || limits.zone_assumed;
  const PolicySnapshot& snapshot = prices_->snapshot_for(run);
  try {
    require_columns(*snapshot.policy, run, limits);
    price(run, *snapshot.policy, allocation);
  } catch (const Failure& failure) {
    if (failure.is_bad_input && is_known(*ledger_, run, std::nullopt)) {
      return;  // so it needs no price
    }
    throw;
  }
  posting_.card = std::ranges::find(snapshots_, &snapshot) - snapshots_.begin();
  if (posting_.card == std::ssize(snapshots_)) {
    snapshots_.push_back(&snapshot);
  }
  spool_.add(run, posting_);
  half_named_.add(run);
}

bool Intake::is_known(Ledger& ledger, const FinishedRun& run, std::optional<std::int64_t> entered_after) {
  std::vector<Entry> near = ledger.runs_near(run, kWidestZoneOffset);
  std::erase_if(near, [&](const Entry& entry) { return entry.number <= entered_after; });
  const auto same = find_same_run(run, near, entered_after.value_or(INT64_MAX));
  if (same) {
    count_known(*same);
  }
  return same.has_value();
}

void Intake::count_known(const SameRun& same) {
  ++summary_.known;
  if (same.differs) {
    ++summary_.differing;
    if (summary_.differing <= static_cast<std::int64_t>(kMaxDifferingIds)) {
      summary_.differing_ids.push_back(same.entry->id());
    }
  }
  if (same.shift.count() != 0) {
    const std::string shift =
        fmt::format("{} {}", format_duration(abs(same.shift)), same.shift.count() > 0 ? "later" : "earlier");
    note(
        fmt::format("are in the ledger {}, and stay as they are; an import's times were not in the zone that it "
                    "took them for, by default {}",
                    shift, prices_->newest().policy->zone.name()));
    ++shifted_;
    if (shifted_ == 1) {
      first_shifted_ = fmt::format("job {} {}", same.entry->run.job, shift);
    }
  }
}

std::vector<bool> Intake::find_known() {
  std::vector<bool> known(spool_.size());
  const std::int64_t last = ledger_->last_number();
  if (last == 0) {
    half_named_.refuse_twins(*ledger_, {});
    return known;
  }
  struct Shifted {
    std::size_t index;
    std::int64_t entry;
    std::chrono::seconds shift;
  };
  std::vector<Shifted> shifted;
  half_named_ = {};
  std::vector<bool> is_matched(last + 1);
  // For a large input, one pass over the ledger's ids saves looking most runs up.
  std::optional<RecentIds> entered;
  if (std::ssize(known) * kEntriesScannedInLookUp > last) {
    entered.emplace(known.size() + last);
    ledger_->scan("job, raw_id", {}, [&](const SqlStatement& row) { entered->add(row); });
  }
  Progress progress("comparing", std::ssize(known));
  FinishedRun run;
  spool_.rewind();
  for (std::size_t first = 0; first < known.size(); first += kRunsInReading) {
    const Transaction reading(ledger_->database(), Transaction::Kind::read);
    const std::size_t end = std::min(first + kRunsInReading, known.size());
    for (std::size_t index = first; index < end; ++index) {
      spool_.read_next(run, posting_);
      const bool is_new = entered && !entered->add(run);
      const std::vector<Entry> near = is_new ? std::vector<Entry>() : ledger_->runs_near(run, kWidestZoneOffset);
      if (const auto same = find_same_run(run, near, INT64_MAX); same && same->shift.count() != 0) {
        shifted.push_back({index, same->entry->number, same->shift});
      } else if (same) {
        known[index] = true;
        is_matched[std::min(same->entry->number, last)] = true;
        count_known(*same);
      } else {
        half_named_.add(run);
      }
    }
    progress.show(end, end);
  }
  half_named_.refuse_twins(*ledger_, is_matched);
  // An entry stands for one run, however many of a scrontab entry's are like it.
  std::unordered_map<std::int64_t, std::chrono::seconds> shifts;
  for (const auto& [index, number, shift] : shifted) {
    if (is_matched[std::min(number, last)]) {
      continue;
    }
    shifts.try_emplace(number, shift);
    if (shifts.at(number) == shift) {
      known[index] = true;
      const Entry entry = ledger_->entry(number);
      count_known({.entry = &entry, .shift = shift});
    }
  }
  if (zone_assumed_ && 2 * shifted_ > summary_.known) {
    throw bad_input(fmt::format(
        "the ledger has {}, so these times seem not to be in {}; name sacct's zone with --timezone, or run it with "
        "SLURM_TIME_FORMAT=%s",
        first_shifted_, prices_->newest().policy->zone.name()));
  }
  return known;
}

void Intake::append(Ledger& ledger, const FinishedRun& run, std::vector<std::optional<std::int64_t>>& cards) {
  const PolicySnapshot& snapshot = *snapshots_[*posting_.card];
  std::optional<std::int64_t>& card = cards[*posting_.card];
  if (!card) {
    card = ledger.keep_card(snapshot.fingerprint, snapshot.files);
  }
  posting_.card = card;
  ledger.append(run, posting_);
  ++summary_.added;
  if (!prices_->is_current(snapshot)) {
    ++summary_.by_record;
  }
  if (run.started && !posting_.note.empty()) {
    count_remark(posting_.amount ? summary_.caveats : summary_.unpriced, posting_.note);
  }
}

void Intake::enter(Ledger& ledger, const std::vector<bool>& known, std::int64_t known_through,
                   const std::function<void()>& at_the_end) {
  const std::int64_t added_before = summary_.added;
  RecentIds recent(known.size());
  const auto note_entry = [&](const SqlStatement& row) { recent.add(row); };
  std::int64_t noted_through = known_through;
  std::vector<std::optional<std::int64_t>> cards(snapshots_.size());
  Progress progress("entering", std::ssize(known));
  FinishedRun run;
  spool_.rewind();
  // There is one transaction even with no run, for `at_the_end`.
  for (std::size_t first = 0;; first += kRunsInTransaction) {
    Transaction transaction(ledger.database());
    ledger.set_zone(prices_->newest().policy->zone);
    ledger.scan("job, raw_id", {}, note_entry, noted_through);  // what other programs have entered meanwhile
    posting_.recorded = current_instant();
    const std::size_t end = std::min(first + kRunsInTransaction, known.size());
    for (std::size_t index = first; index < end; ++index) {
      spool_.read_next(run, posting_);
      if (known[index]) {
        continue;
      }
      const bool may_be_repeated = recent.add(run);
      if (!may_be_repeated || !is_known(ledger, run, known_through)) {
        append(ledger, run, cards);
      }
    }
    noted_through = ledger.last_number();
    if (end == known.size()) {
      at_the_end();
      transaction.commit();
      break;
    }
    transaction.commit();
    progress.show(end, end);
    std::this_thread::sleep_for(3 * kLockPoll);  // so that a program that waits gets its turn
  }
  if (!saw_gpus_ && free_without_gpus_ > 0 && summary_.added > added_before) {
    summary_.notes
        ["cost nothing since they show no GPU, and no run here shows one; see that AccountingStorageTRES has "
         "gres/gpu"] += free_without_gpus_;
  }
}

void Intake::commit(const std::function<void()>& at_the_end) {
  const std::int64_t seen = ledger_->last_number();
  enter(*ledger_, find_known(), seen, at_the_end);
}

void Intake::rehearse() {
  Ledger scratch({}, Access::scratch);
  enter(scratch, find_known(), 0, [] {});
}

}  // namespace tollgate::acct
