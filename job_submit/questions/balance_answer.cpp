#include <fmt/format.h>

#include <algorithm>

#include "budget/balance_json.h"
#include "budget/balances_file.h"
#include "core/work.h"
#include "job_submit/questions/answers.h"
#include "slurm/accounts.h"

namespace tollgate {
namespace {

constexpr std::size_t kAccountsInAnswer = 50;

/// Only an operator learns whether it exists.
void require_account(const std::string& account, const Asker& asker, bool is_published) {
  if (!asker.sees_balance_of(account)) {
    throw Failure(fmt::format("you have no account `{}`", account));
  }
  if (!asker.accounts.contains(account) && !is_published && slurm::account_line(account).empty()) {
    throw Failure(fmt::format("there is no account `{}`", account));
  }
}

}  // namespace

MessageJson answer_balance(Service& service, const Asker& asker, const MessageJson& asked) {
  BudgetKeeper& keeper = service.budgets;
  const auto now = keeper.terms();
  keeper.catch_up();
  const std::string only = text_in(asked, "account");
  const std::string& user = asker.name;
  const bool has_database = slurm::user_count() > 0;

  const auto published = keeper.books->funds.published();
  // Until the holds are known, the funds would seem larger than they are.
  if (!now->has_budgets || !published || !keeper.has_holds) {
    throw Failure(now->has_budgets ? "the controller cannot read the balances just now"
                                   : std::string(kNoBudgetsAnswer));
  }
  std::vector<LatestCharge> charges = keeper.books->funds.unpublished_charges(user);
  if (const auto line = published->users.find(user); line != published->users.end()) {
    std::ranges::move(parse_user_line(line->second), std::back_inserter(charges));
  }
  std::erase_if(charges, [&](const LatestCharge& charge) { return !only.empty() && charge.account != only; });
  charges.resize(std::min(charges.size(), kLatestCharges));
  Asker member = asker;
  // With no database, an account is the user's if they have run in it.
  if (!has_database) {
    for (const LatestCharge& charge : charges) {
      member.accounts.emplace(charge.account, false);
    }
  }

  Names accounts;
  const auto pick = [&](const auto& all) {
    for (auto it = all.upper_bound(text_in(asked, "after")); it != all.end() && accounts.size() <= kAccountsInAnswer;
         ++it) {
      accounts.push_back(it->first);
    }
  };
  if (!only.empty()) {
    require_account(only, member, published->accounts.contains(only));
    accounts.push_back(only);
  } else if (asker.is_operator) {
    pick(published->accounts);
  } else {
    pick(member.accounts);
  }

  Balances balances;
  for (const LatestCharge& charge : charges) {
    balances.charges.push_back(
        {charge.job, charge.account, {charge.end, now->policy->zone}, charge.amount, charge.unit});
  }
  std::optional<std::string> goes_on_after;
  WorkBudget budget;
  const WorkScope scope(budget);
  for (std::size_t index = 0; index < accounts.size(); ++index) {
    if (index == kAccountsInAnswer || (index > 0 && budget.spent > budget.limit / 8)) {
      goes_on_after = accounts[index - 1];
      break;
    }
    const auto line = published->accounts.find(accounts[index]);
    Book members;
    // An operator's list of all accounts would take too long with their members.
    const bool sees_members = only.empty() ? member.accounts[accounts[index]] : asker.sees_all_of(only);
    if (sees_members && line != published->accounts.end()) {
      spend(Work::parsed_text, line->second.size());
      members = parse_account_line(line->second, true).book;
    }
    keeper.learn_line(accounts[index]);
    add_balance_rows(keeper.books->funds.budgets, accounts[index],
                     {user, current_instant(), now->policy->zone, now->refuses, sees_members ? &members : nullptr},
                     balances.rows);
  }
  MessageJson json = balances_json(balances, BalancesForm::answer);
  if (goes_on_after) {
    json["after"] = *goes_on_after;
  }
  return json;
}

}  // namespace tollgate
