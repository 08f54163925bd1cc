#include "job_submit/budgets/balance_answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "budget/balance_json.h"
#include "budget/balances_file.h"
#include "core/work.h"
#include "slurm/accounts.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

using AnswerJson = nlohmann::ordered_json;

constexpr std::size_t kLongestQuestion = 512;
constexpr std::size_t kAccountsInAnswer = 50;

Names as_answer(AnswerJson json) {
  json["cluster"] = slurm::cluster_name();
  return {fmt::format("{} {}", kBalanceQuestion, json.dump(-1, ' ', true, AnswerJson::error_handler_t::replace))};
}

}  // namespace

Names answer_balance(BudgetKeeper& keeper, std::uint32_t uid, const std::string& user, std::string_view question) {
  const auto now = keeper.terms();
  keeper.catch_up();
  const auto asked = AnswerJson::parse(question.substr(0, kLongestQuestion), nullptr, false);
  const auto text_at = [&](const char* key) {
    return asked.contains(key) && asked[key].is_string() ? asked[key].get<std::string>() : "";
  };
  const std::string only = text_at("account");
  const bool is_operator = slurm::is_operator(uid);
  std::map<std::string, bool> own = slurm::accounts_of(uid);
  const bool has_database = slurm::user_count() > 0;

  const auto published = keeper.books->funds.published();
  // Until the holds are known, the funds would seem larger than they are.
  if (!now->has_budgets || !published || !keeper.has_holds) {
    return as_answer(
        {{"error", now->has_budgets ? "the controller cannot read the balances just now" : kNoBudgetsAnswer}});
  }
  std::vector<LatestCharge> charges = keeper.books->funds.unpublished_charges(user);
  if (const auto line = published->users.find(user); line != published->users.end()) {
    std::ranges::move(parse_user_line(line->second), std::back_inserter(charges));
  }
  std::erase_if(charges, [&](const LatestCharge& charge) { return !only.empty() && charge.account != only; });
  charges.resize(std::min(charges.size(), kLatestCharges));
  // With no database, an account is the user's if they have run in it.
  if (!has_database) {
    for (const LatestCharge& charge : charges) {
      own.emplace(charge.account, false);
    }
  }

  Names accounts;
  const auto pick = [&](const auto& all) {
    for (auto it = all.upper_bound(text_at("after")); it != all.end() && accounts.size() <= kAccountsInAnswer; ++it) {
      accounts.push_back(it->first);
    }
  };
  if (!only.empty() && !own.contains(only) && !(is_operator && published->accounts.contains(only))) {
    return as_answer({{"error", fmt::format("you have no account `{}`", only)}});
  }
  if (!only.empty()) {
    accounts.push_back(only);
  } else if (is_operator) {
    pick(published->accounts);
  } else {
    pick(own);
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
    const bool sees_members = own[accounts[index]] || (is_operator && !only.empty());
    if (sees_members && line != published->accounts.end()) {
      spend(Work::parsed_text, line->second.size());
      members = parse_account_line(line->second, true).book;
    }
    keeper.learn_line(accounts[index]);
    add_balance_rows(keeper.books->funds.budgets, accounts[index],
                     {user, current_instant(), now->policy->zone, now->refuses, sees_members ? &members : nullptr},
                     balances.rows);
  }
  AnswerJson json = balances_json(balances, BalancesForm::answer);
  if (goes_on_after) {
    json["after"] = *goes_on_after;
  }
  return as_answer(json);
}

}  // namespace tollgate
