#include "cli/support/accounts.h"

#include <fmt/format.h>

#include "acct/ledger/account_table.h"
#include "acct/ledger/corrections.h"
#include "acct/report/itemised.h"
#include "cli/live/live_cluster.h"
#include "cli/support/accounting.h"
#include "cli/support/inputs.h"
#include "core/process.h"

namespace tollgate::cli {
namespace {

constexpr std::chrono::seconds kSacctmgrLimit{20};
constexpr int kMostUnknownNamed = 20;

bool has_slurm_database(const std::optional<SlurmConf>& conf) {
  return conf && conf->text("AccountingStorageType").ends_with("slurmdbd");
}

std::shared_ptr<const Policy> policy_for_entries(const Arguments& arguments, acct::Ledger& ledger) {
  std::error_code absent;
  if (arguments.has("--policy") || (local_slurm_conf() && std::filesystem::exists(policy_path(arguments), absent))) {
    return policy_argument(arguments);
  }
  return acct::kept_policy(ledger, ledger.database().last_id("cards"));
}

void record_controllers_tree(acct::Ledger& ledger) {
  const auto installation = local_installation();
  if (!installation) {
    return;
  }
  // Only SlurmUser may read it. For others, Slurm's database has the tree.
  if (const auto history = read_tree_history(installation->state.tree_history())) {
    acct::record_tree_history(ledger.database(), installation->cluster, *history, current_instant());
  }
}

}  // namespace

std::optional<acct::Parents> parents_in_slurm() {
  const auto conf = local_slurm_conf();
  if (!has_slurm_database(conf)) {
    return std::nullopt;
  }
  const Names words{"sacctmgr",
                    "--parsable2",
                    "show",
                    "associations",
                    "cluster=" + conf->text("ClusterName"),
                    "format=Account,ParentName"};
  return acct::parse_account_table(or_throw(output_of(words, kSacctmgrLimit)), "sacctmgr's output").parents;
}

Names coordinators_in_slurm(const std::string& account) {
  if (!has_slurm_database(local_slurm_conf())) {
    return {};
  }
  const Names words{
      "sacctmgr", "--parsable2", "--noheader", "show", "account", "withcoord", "format=Account,Coordinators"};
  for (const std::string& line : split(or_throw(output_of(words, kSacctmgrLimit)), '\n')) {
    if (line.starts_with(account + '|')) {
      return split(line.substr(account.size() + 1), ',');
    }
  }
  return {};
}

void record_slurms_tree(acct::Ledger& ledger) {
  try {
    record_controllers_tree(ledger);
    const Instant asked = current_instant();
    acct::record_answer_of_slurm(ledger.database(), parents_in_slurm().value_or(acct::Parents()), asked);
  } catch (const std::runtime_error& error) {
    print_note("the account tree was not recorded: " + printable(error.what()));
  }
}

std::string unknown_name(std::string_view what, const std::string& name, const Names& known) {
  const auto likely = nearest(name, known);
  return printable(
      fmt::format("the ledger knows no {} `{}`{}", what, name, likely ? "; did you mean `" + *likely + "`?" : ""));
}

std::optional<std::string> why_unknown_account(acct::Ledger& ledger, const std::string& name) {
  Names known = ledger.tree().accounts();
  for (acct::SqlStatement rows = ledger.database().prepare("SELECT DISTINCT account FROM grants"); rows.step();) {
    known.emplace_back(rows.text(0));
  }
  if (contains(known, name) || ledger.has_name("account", name)) {
    return std::nullopt;
  }
  std::ranges::move(ledger.names_in("account"), std::back_inserter(known));
  return unknown_name("account", name, known);
}

EntryNames::EntryNames(const Arguments& arguments, acct::Ledger& ledger)
    : ledger_(&ledger), policy_(policy_for_entries(arguments, ledger)), dry_run_(arguments.has("--dry-run")) {
  const Names known = ledger.tree().accounts();
  accounts_ = {known.begin(), known.end()};
  has_tree_ = !known.empty();
  for (acct::SqlStatement rows = ledger.database().prepare("SELECT DISTINCT account FROM grants"); rows.step();) {
    accounts_.emplace(rows.text(0));
  }
}

std::string EntryNames::account(const std::string& typed) {
  std::string name = to_lower(trim(typed));
  if (name.empty() || printable(name) != name || name.find(',') != std::string::npos) {
    throw bad_input(fmt::format("`{}` is not the name of one account", name));
  }
  if (!accounts_.contains(name) && may_ask_slurm_) {
    may_ask_slurm_ = false;
    acct::Parents parents;
    if (dry_run_) {
      parents = parents_in_slurm().value_or(acct::Parents());
    } else {
      record_slurms_tree(*ledger_);
      parents = ledger_->tree().parents_at(current_instant());
    }
    for (const auto& [account, parent] : parents) {
      accounts_.insert({account, parent});
      has_tree_ = true;
    }
  }
  if (!accounts_.contains(name)) {
    if (!known_) {
      const Names names = ledger_->names_in("account");
      known_.emplace(names.begin(), names.end());
    }
    if (has_tree_ && !known_->contains(name)) {
      throw bad_input(unknown_name("account", name, {accounts_.begin(), accounts_.end()}));
    }
    if (!known_->empty() && !known_->contains(name) && ++notes_ <= kMostUnknownNamed) {
      print_note(unknown_name("account", name, {known_->begin(), known_->end()}));
    }
    accounts_.insert(name);
  }
  return name;
}

std::string EntryNames::unit(const std::string& typed) const {
  const Billing* billing = policy_ ? policy_->billing.get() : nullptr;
  if (billing == nullptr && typed.empty()) {
    throw bad_input("there is no policy with prices to take the unit from; give --unit or --policy");
  }
  if (billing == nullptr || typed.empty()) {
    return typed.empty() ? billing->unit : typed;
  }
  Names units{billing->unit};
  for (const Card& card : billing->cards) {
    std::ranges::for_each(card.prices, [&](const Price& price) { add_once(units, price.terms.unit); });
  }
  if (!contains(units, typed)) {
    throw bad_input(fmt::format("the policy has no unit `{}`; {}", typed, suggest(typed, units)));
  }
  return typed;
}

std::optional<Fraction> amount_argument(const Arguments& arguments) {
  const auto text = arguments.get("--amount");
  if (!text) {
    return std::nullopt;
  }
  const Fraction amount = or_throw(parse_fraction(*text), "--amount");
  acct::require_sane_amount(amount, "--amount");
  return amount;
}

}  // namespace tollgate::cli
