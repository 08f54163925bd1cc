#include "acct/ledger/run_history.h"

namespace tollgate::acct {

RunHistory::RunHistory(const std::vector<Entry>& entries) : latest_(entries.back()) {
  Fraction billed_share = 1;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Posting& posting = entries[index].posting;
    const auto is_elsewhere = [&](std::size_t other) {
      return other < entries.size() && entries[other].run.account != entries[index].run.account;
    };
    Fraction& share = shares_[posting.revision];
    if (index == 0 || is_elsewhere(index - 1)) {
      share = billed_share;
    } else if (is_elsewhere(index + 1)) {
      share = -billed_share;
    } else if (facts_of(posting.kind).takes_hours_back) {
      share = *posting.amount / owed(posting.unit) * billed_share;
      billed_share += share;
      refunded_ += posting.unit == latest_.posting.unit ? -*posting.amount : 0;
      is_agreed_ = true;
      if (!posting.key.empty()) {
        refund_keys_.push_back(posting.key);
      }
    } else if (!posting.card) {
      is_agreed_ = true;
    }
    if (posting.amount) {
      owed_[posting.unit] += *posting.amount;
    }
  }
}

}  // namespace tollgate::acct
