#include "acct/report/itemised.h"

#include <map>

#include "core/units.h"
#include "pricing/charge.h"
#include "runs/price_book.h"

namespace tollgate::acct {

std::shared_ptr<const Policy> kept_policy(Ledger& ledger, std::int64_t card) {
  const auto files = ledger.card(card);
  const auto snapshot = files ? restore_snapshot("the ledger's copy of the policy", *files) : files.error();
  return snapshot ? (*snapshot)->policy : nullptr;
}

std::vector<ItemisedEntry> itemise(Ledger& ledger, const Selection& selection) {
  std::map<std::int64_t, std::shared_ptr<const Policy>> policies;
  std::vector<ItemisedEntry> items;
  for (Entry& entry : ledger.entries(selection)) {
    const Posting& posting = entry.posting;
    Names working = posting.note.empty() ? Names{} : Names{posting.note};
    if (posting.card && posting.amount && posting.is_first_price() && entry.run.started) {
      if (!policies.contains(*posting.card)) {
        policies[*posting.card] = kept_policy(ledger, *posting.card);
      }
      const auto& policy = policies[*posting.card];
      Result<Charge> charge = Error{};
      if (policy) {
        or_throw(parse_tres_counts(entry.run.tres), "AllocTRES");  // damage to the ledger is no bad input
        charge = price_run(*policy, run_to_price(entry.run));
      }
      if (charge && charge->amount == *posting.amount) {
        const bool has_own_note = !posting.note.empty() && posting.note != charge->caveat;
        working.resize(has_own_note ? 1 : 0);
        if (entry.run.forgiven.count() > 0) {
          working.push_back(format_duration(entry.run.forgiven) + " past the time limit is not charged");
        }
        working.insert(working.end(), charge->working.begin(), charge->working.end());
      }
    }
    items.push_back({std::move(entry), std::move(working)});
  }
  return items;
}

}  // namespace tollgate::acct
