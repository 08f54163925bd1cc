#include "fake_slurm/bank.h"

#include "acct/budget/grants.h"
#include "acct/collect/collector.h"
#include "budget/balance_json.h"

namespace tollgate::fake {

void Bank::collect() const {
  State& state = slurm_.state;
  // The collector would wait, in real time, for the second of the last start to end.
  state.clock += 1000;
  acct::collect({.ledger = ledger(),
                 .journal = journal_folder(state.state_save_location, ""),
                 .policy = state.folder / kPolicyFileName,
                 .installation = LocalCluster{state.site.cluster.name, StateFolder(state.folder)},
                 .read_parents = [&] { return acct::Parents(state.parents.begin(), state.parents.end()); },
                 .once = true});
  state.clock -= 1000;
}

void Bank::enter(Grant grant) const {
  acct::Ledger books(ledger(), acct::Access::create);
  acct::append_grants(books, false, [&](const auto&) { return std::vector<acct::GrantEntry>{{grant, "", "test"}}; });
}

void Bank::grant(const std::string& account, Fraction amount) const {
  enter({.account = account, .unit = "SU", .amount = amount, .from = current_instant()});
  collect();
  slurm_.settle();
}

Bank::Figures Bank::figures(const std::string& account) const {
  const auto row = slurm_.ask("root", {{"question", "balance"}, {"account", account}}).at("answer").at("rows").at(0);
  return {*parse_fraction(row.at("balance").get<std::string>()), *parse_fraction(row.at("held").get<std::string>())};
}

Fraction Bank::charged(const std::string& account) const {
  Fraction total;
  for (const acct::Entry& entry : acct::Ledger(ledger(), acct::Access::read).entries({})) {
    if (entry.run.account == account) {
      total += entry.posting.amount.value();
    }
  }
  return total;
}

}  // namespace tollgate::fake
