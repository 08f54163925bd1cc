#include "acct/report/exported.h"

#include "acct/ledger/run_history.h"
#include "runs/price_book.h"

namespace tollgate::acct {

EntryUse use_of(Ledger& ledger, const Entry& entry, std::span<const Period> periods) {
  const auto& [number, run, posting] = entry;
  Fraction hours(run.elapsed.count(), 3600);
  Fraction gpu_time = hours;
  if (posting.revision > 0 && hours != 0) {
    const std::vector<Entry> entries = ledger.entries_of_run(entry);
    hours *= RunHistory(entries).share_of_hours(posting.revision);
    // Shards that had no price at first get their hours with it.
    const bool is_first_price = posting.kind == kCharge && posting.gpu_share && !entries.front().posting.gpu_share;
    if (!is_first_price) {
      gpu_time = hours;
    }
  }
  const TresCounts tres = or_throw(parse_tres_counts(run.tres), "AllocTRES");
  std::optional<Fraction> gpus = shared_gpu_tres_in(tres).empty() ? 0 : posting.gpu_share;
  for (const auto& [type, count] : gpus_by_type(tres)) {
    *gpus += count;
  }
  return {hours * count_of(tres, "cpu"), gpus ? std::optional(gpu_time * *gpus) : std::nullopt,
          std::string(period_of(periods, number, run.end))};
}

}  // namespace tollgate::acct
