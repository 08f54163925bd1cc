#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>

#include "acct/budget/grant_fields.h"
#include "acct/ledger/corrections.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/grant_output.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "policy/billing/billing.h"

namespace tollgate::cli {
namespace {

using GrantEntries = std::vector<acct::GrantEntry>;

/// Reads grants, and checks their names.
class GrantReader {
 public:
  GrantReader(const Arguments& arguments, acct::Ledger& ledger)
      : arguments_(&arguments),
        names_(arguments, ledger),
        zone_(names_.policy() != nullptr ? names_.policy()->zone : ledger.zone()) {}

  [[nodiscard]] const TimeZone& zone() const { return zone_; }
  [[nodiscard]] const Policy* policy() const { return names_.policy(); }

  /// A row whose id is that of `known` is read as of that grant's start.
  acct::GrantEntry read(const acct::TableRow& row, const Grant* known = nullptr) {
    acct::GrantEntry entry{acct::parse_grant(row, zone_, known != nullptr ? known->from : now_), row["id"],
                           row["reason"], author_of_entry()};
    entry.grant.account = names_.account(row["account"]);
    entry.grant.unit = names_.unit(row["unit"]);
    if (entry.reason.empty()) {
      entry.reason =
          arguments_->get("--reason")
              .value_or(entry.key.empty() ? "" : fmt::format("{} in {}", entry.key, *arguments_->get("--file")));
    }
    acct::require_reason(entry.reason);
    if (!entry.grant.partition.empty() && known == nullptr) {
      require_partition(entry.grant.partition);
    }
    if (const std::string& user = entry.grant.user; !user.empty() && ::getpwnam(user.c_str()) == nullptr) {
      print_note(fmt::format("this machine knows no user `{}`; a misspelt share limits nobody", printable(user)));
    }
    return entry;
  }

 private:
  void require_partition(const std::string& name) {
    if (!partitions_) {
      const auto facts = optional_cluster_argument(*arguments_);
      std::ranges::transform(facts ? facts->cluster.partitions : std::vector<Partition>(),
                             std::back_inserter(partitions_.emplace()), &Partition::name);
    }
    if (!partitions_->empty() && !contains(*partitions_, name)) {
      throw bad_input(fmt::format("the cluster has no partition `{}`; {}", name, suggest(name, *partitions_)));
    }
  }

  const Arguments* arguments_;
  EntryNames names_;
  TimeZone zone_;
  Instant now_ = current_instant();
  std::optional<Names> partitions_;
};

/// Those whose ids the ledger lacks.
GrantEntries grants_in_file(const std::string& file, GrantReader& reader, const GrantEntries& so_far,
                            std::int64_t& known) {
  std::map<std::string, Grant> by_key;
  std::ranges::for_each(so_far, [&](const acct::GrantEntry& entry) { by_key[entry.key] = entry.grant; });
  GrantEntries added;
  Names present;
  const Names unknown =
      acct::read_table(or_throw(read_file(file)), file, acct::grant_columns(), [&](const acct::TableRow& row) {
        if (row["id"].empty()) {
          throw bad_input("the id is empty");
        }
        std::ranges::for_each(row.cells, [&](const auto& cell) { add_once(present, cell.first); });
        const auto found = by_key.find(row["id"]);
        acct::GrantEntry entry = reader.read(row, found != by_key.end() ? &found->second : nullptr);
        const auto [earlier, is_new] = by_key.try_emplace(entry.key, entry.grant);
        if (row["from"].empty()) {
          entry.grant.from = earlier->second.from;
        }
        if (!acct::is_same_grant(earlier->second, entry.grant)) {
          throw bad_input(fmt::format(
              "the id `{}` is that of another grant; to change one, undo it and give the row a new id", entry.key));
        }
        is_new ? added.push_back(std::move(entry)) : void(++known);
      });
  for (const std::string& name : unknown) {
    // Such a column would be a term that is silently lost.
    if (const auto likely = acct::column_meant_by(name, present); likely && !present.empty()) {
      throw bad_input(fmt::format("{} has a column `{}`; did you mean `{}`?", file, name, *likely));
    }
  }
  if (!unknown.empty()) {
    print_note(printable("these columns are not read: " + join(unknown, ", ")));
  }
  return added;
}

acct::TableRow row_of_options(const Arguments& arguments) {
  acct::TableRow row;
  for (const auto& [option, values] : arguments.given) {
    std::string column = option;
    std::erase(column, '-');
    row.cells[column] = values.back();
  }
  return row;
}

void require_budget_left(acct::Ledger& ledger, const Policy* policy, const GrantEntries& so_far, const Grant& undo) {
  const BudgetTerms* terms = policy != nullptr ? policy->budgets() : nullptr;
  const Instant now = current_instant();
  if (acct::lifts_budget(so_far, undo, ledger.tree().line_at(undo.account, now),
                         terms != nullptr && terms->is_short_without_grant, now)) {
    throw bad_input(fmt::format(
        "undoing grant {} would lift the budget of {}{}, and let waiting jobs start. Enter the right grant first, or "
        "one of 0 to allow nothing; to lift the budget, give --force",
        undo.refers, undo.user.empty() ? "" : undo.user + " in ", undo.account));
  }
}

Exit run_grant(const Arguments& arguments) {
  const acct::TableRow typed = row_of_options(arguments);
  const bool has_terms = std::ranges::any_of(acct::grant_columns(), [&](const acct::TableColumn& column) {
    return typed.cells.contains(column.names.front()) && column.names.front() != "reason" &&
           (column.names.front() != "account" || !arguments.has("--list"));
  });
  const auto ways = std::ranges::count(
      std::array{has_terms, arguments.has("--file"), arguments.has("--undo"), arguments.has("--list")}, true);
  if (ways != 1 || (has_terms && !(arguments.has("--account") && arguments.has("--amount")))) {
    throw Failure("give either --account and --amount, or --file, or --undo, or --list");
  }
  if (arguments.has("--list")) {
    acct::Ledger ledger(ledger_path(arguments), acct::Access::read);
    GrantEntries entries = acct::read_grants(ledger);
    std::erase_if(entries, [&](const acct::GrantEntry& it) {
      return arguments.has("--account") && it.grant.account != to_lower(typed["account"]);
    });
    return print_grants(arguments, entries);
  }
  acct::Ledger ledger =
      ledger_to_write(arguments, arguments.has("--undo") ? acct::Access::write : acct::Access::create);
  GrantReader reader(arguments, ledger);
  const bool dry_run = arguments.has("--dry-run");
  std::int64_t known = 0;
  const auto make = [&](const GrantEntries& so_far) -> GrantEntries {
    if (const auto file = arguments.get("--file")) {
      return grants_in_file(*file, reader, so_far, known = 0);
    }
    if (!arguments.has("--undo")) {
      return {reader.read(typed)};
    }
    acct::require_reason(typed["reason"]);
    const Grant undo = acct::undoing(so_far, parse_integer(typed["undo"]).value_or(0)).grant;
    if (!arguments.has("--force")) {
      require_budget_left(ledger, reader.policy(), so_far, undo);
    }
    return {{undo, "", typed["reason"], author_of_entry()}};
  };
  // Checking names may ask Slurm and record its tree, which is not to happen under the ledger's lock.
  const std::int64_t checked_at = acct::last_grant_number(ledger);
  const GrantEntries checked = make(acct::read_grants(ledger));
  const GrantEntries added = acct::append_grants(ledger, dry_run, [&](const GrantEntries& so_far) {
    return so_far.empty() || so_far.back().grant.number == checked_at ? checked : make(so_far);
  });
  if (!dry_run && ledger.last_number() == 0) {
    ledger.set_zone(reader.zone());
  }
  return print_grants(arguments, added, known);
}

const Registered kGrant(
    {"grant",
     "Give an account funds, or a user a share of them",
     {kLedgerOption,
      kPolicyOption,
      {"--account", "NAME", "Whose they are"},
      {"--amount", "NUMBER", "How much; with --user, also a percentage such as 60%"},
      kGrantUnitOption,
      {"--from", "TIME", "When it begins; by default now, or with --every the start of this period"},
      {"--to", "TIME", "The first instant at which it is no longer valid; by default it has no end"},
      {"--every", "PERIOD", "month, quarter or year: the amount is for each"},
      {"--carry-over", "MOST", "What passes to the next period: an amount, a percentage, or all"},
      {"--overdraft", "NUMBER", "How far below 0 it may be spent"},
      {"--partition", "NAME", "The only one that draws on it"},
      {"--rank", "NUMBER", "Lower pays first; by default 0"},
      {"--user", "NAME", "Make it the most of the account's funds that this user may use"},
      {"--reason", "TEXT", "Why; it is kept with the entry"},
      {"--file", "FILE", "A table of grants, each with an id; those that the ledger has are passed over"},
      {"--undo", "NUMBER", "Have that grant count as never made"},
      {"--force", "", "With --undo, also where that lifts a budget"},
      {"--list", "", "Only list the grants, or those of --account"},
      kDryRunOption},
     run_grant});

}  // namespace
}  // namespace tollgate::cli
