#include "job_submit/budgets/budget_metrics.h"

#include <array>

#include "state/prometheus.h"

namespace tollgate {

std::string format_budget_metrics(BudgetKeeper& keeper, const KeeperTerms& terms) {
  struct Row {
    std::string account;
    std::string unit;
    std::array<Fraction, 4> amounts;
  };
  std::vector<Row> rows;
  const Instant now = current_instant();
  const auto published = keeper.books->funds.published();
  for (const auto& [name, line] : published->accounts) {
    const auto books = keeper.books.lock();
    Budgets::Account& account = books->funds.budgets.account(name);
    if (!account.book->has_funds()) {
      continue;
    }
    for (const std::string& unit : account.book->units()) {
      const Balance& it = Budgets::balance(account, unit, now, terms.refuses);
      rows.push_back({name, unit, {it.granted, it.balance(), it.held, it.available()}});
    }
  }
  PrometheusWriter out("tollgate_budget_");
  constexpr std::array<std::pair<const char*, const char*>, 4> kFamilies{
      {{"granted", "What the grants that are valid now amount to."},
       {"balance", "What is left of them."},
       {"held", "What jobs hold of that."},
       {"available", "The balance plus any overdraft, less holds."}}};
  for (std::size_t index = 0; index < kFamilies.size(); ++index) {
    out.family(kFamilies.at(index).first, "gauge", kFamilies.at(index).second);
    for (const Row& row : rows) {
      out.sample(row.amounts.at(index).decimal(), {{"account", row.account}, {"unit", row.unit}});
    }
  }
  return std::move(out.text);
}

}  // namespace tollgate
