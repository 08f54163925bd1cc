#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>

#include "acct/budget/events.h"
#include "acct/budget/grant_fields.h"
#include "acct/ledger/corrections.h"
#include "budget/balance_json.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/balances.h"
#include "cli/support/inputs.h"
#include "core/file.h"
#include "policy/billing/billing.h"
#include "state/collect_status.h"

// `grant` and `transfer`.
namespace tollgate::cli {
namespace {

using GrantEntries = std::vector<acct::GrantEntry>;

std::string describe_grant(const acct::GrantEntry& entry) {
  const Grant& grant = entry.grant;
  const Json json = acct::grant_json(entry);
  const auto when = [&](Instant instant) {
    return cctz::format(cctz::convert(instant, grant.zone) == cctz::civil_day(cctz::convert(instant, grant.zone))
                            ? "%Y-%m-%d"
                            : "%Y-%m-%d %H:%M:%S",
                        instant, grant.zone);
  };
  return fmt::format(
      "{} {}: {}{} {}{} for {}{}, from {}{}{}{}{}{}", json.at("entry").get<std::string>(), grant.number,
      grant.kind == Grant::Kind::undo ? fmt::format("of grant {}, ", grant.refers) : "",
      grant.amount.decimal() + (grant.is_percentage ? "% of the funds in" : ""), grant.unit,
      grant.months == 0 ? "" : " a " + json.at("every").get<std::string>(),
      grant.user.empty() ? "" : grant.user + " in ", grant.account, when(grant.from),
      grant.to == Instant::max() ? "" : " until " + when(grant.to),
      grant.partition.empty() ? "" : ", only in " + grant.partition,
      grant.overdraft == 0 ? "" : ", overdraft " + grant.overdraft.decimal(),
      grant.carry_over == Fraction(0) ? "" : ", carry-over " + (grant.carry_over ? grant.carry_over->decimal() : "all"),
      grant.rank == 0 ? "" : fmt::format(", rank {}", grant.rank));
}

Exit print_grants(const Arguments& arguments, const GrantEntries& entries, std::int64_t known = 0) {
  Json list = Json::array();
  for (const acct::GrantEntry& entry : entries) {
    if (arguments.json()) {
      list.push_back(acct::grant_json(entry));
    } else {
      fmt::print("{}\n", printable(describe_grant(entry) + (arguments.has("--list") ? " (" + entry.reason + ")" : "")));
    }
  }
  if (arguments.json()) {
    print_json({{"added", arguments.has("--list") ? 0 : entries.size()}, {"known", known}, {"grants", list}});
  } else if (arguments.has("--file")) {
    fmt::print("{} added, {} already in the ledger\n", counted(entries.size(), "grant"), known);
  }
  const auto collector = read_collect_status(ledger_path(arguments));
  if (arguments.has("--dry-run")) {
    print_note("this is a dry run, so nothing was added");
  } else if (!arguments.has("--list") && local_journal() && (!collector || collector->is_stale(current_instant()))) {
    print_note("the controller learns of this once `tollgate collect` runs");
  }
  return Exit::yes;
}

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

Exit run_transfer(const Arguments& arguments) {
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  EntryNames names(arguments, ledger);
  const std::string from = names.account(*arguments.get("--account"));
  const std::string to = names.account(*arguments.get("--to-account"));
  const std::string unit = names.unit(arguments.get("--unit").value_or(""));
  const Fraction amount = acct::grant_amount(*arguments.get("--amount"), "--amount");
  const std::string reason = *arguments.get("--reason");
  acct::require_reason(reason);
  if (amount <= 0 || from == to) {
    throw bad_input("a transfer is of more than 0, and to another account");
  }
  const std::int64_t seen = acct::last_grant_number(ledger);
  std::string why_no_holds;
  const Json rows = balances_from_ledger(ledger, from, std::nullopt, why_no_holds).at("rows");
  if (!why_no_holds.empty() && why_no_holds != kNoBudgetsAnswer) {
    throw bad_input(fmt::format("nothing was moved, since only the controller knows what the jobs of {} hold: {}", from,
                                why_no_holds));
  }
  const auto row = std::ranges::find_if(rows, [&](const Json& it) { return it.at("unit") == unit; });
  // A debt on one grant is owed from the others.
  const Fraction free =
      row == rows.end() ? 0 : std::max<Fraction>(exact_at(*row, "balance") - exact_at(*row, "held"), 0);
  if (amount > free) {
    throw bad_input(fmt::format("{} has only {} {} that is neither used nor held", from, free.decimal(), unit));
  }
  const Json receiver = balances_from_ledger(ledger, to, std::nullopt, why_no_holds).at("rows");
  if (std::ranges::any_of(receiver, [&](const Json& it) {
        return it.at("unit") == unit && it.at("grants").empty() && it.at("used") != "0";
      })) {
    print_note(
        fmt::format("the funds keep their dates, so they also pay for what {} has used within them", printable(to)));
  }
  return print_grants(
      arguments, acct::append_grants(ledger, arguments.has("--dry-run"), [&](const GrantEntries& so_far) {
        if (so_far.back().grant.number != seen) {
          throw Failure("another grant or transfer has just been entered; run this again");
        }
        GrantEntries entries;
        Fraction left = amount;
        for (const Json& period : row->at("grants")) {
          const Fraction part = std::min(left, exact_at(period, "left") - exact_at(period, "held"));
          if (part <= 0) {
            continue;
          }
          const Grant& source = so_far.at(period.at("number").get<std::size_t>() - 1).grant;
          const auto time = [&](const char* key) {
            return period.at(key).is_null() ? Instant::max()
                                            : or_throw(parse_instant(period.at(key).get<std::string>(), {}));
          };
          Grant moved{.kind = Grant::Kind::transfer,
                      .account = from,
                      .unit = unit,
                      .amount = -part,
                      .from = time("from"),
                      .to = time("to"),
                      .zone = source.zone,
                      .partition = source.partition,
                      .rank = source.rank,
                      .refers = source.number};
          entries.push_back({moved, "", reason, author_of_entry()});
          moved.account = to;
          moved.amount = part;
          moved.refers = 0;
          entries.push_back({moved, "", reason, author_of_entry()});
          left += -part;
        }
        return entries;
      }));
}

constexpr Option kGrantUnitOption{"--unit", "NAME", "By default the policy's"};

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

const Registered kTransfer({"transfer",
                            "Move funds to another account, with their dates",
                            {kLedgerOption,
                             kPolicyOption,
                             {"--account", "NAME", "Whose they are", true},
                             {"--to-account", "NAME", "Whose they are to be", true},
                             {"--amount", "NUMBER", "How much", true},
                             kGrantUnitOption,
                             kReasonOption,
                             kDryRunOption},
                            run_transfer});

}  // namespace
}  // namespace tollgate::cli
