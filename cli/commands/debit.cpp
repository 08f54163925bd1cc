#include <fmt/format.h>

#include <map>

#include "acct/budget/grant_fields.h"
#include "acct/ledger/corrections.h"
#include "cli/support/accounting.h"
#include "cli/support/accounts.h"
#include "cli/support/entry_output.h"
#include "cli/support/inputs.h"
#include "cli/support/selection.h"

// `debit` and `credit`.
namespace tollgate::cli {
namespace {

const std::vector<acct::TableColumn>& debit_columns() {
  static const std::vector<acct::TableColumn> columns{
      {{"id"}, true},     {{"account", "project"}, true},
      {{"amount"}, true}, {{"unit", "units", "currency"}},
      {{"category"}},     {{"at", "date"}, false, "date|time|month|when"},
      {{"user"}},         {{"reason"}}};
  return columns;
}

/// The options stand in for the cells that a row lacks.
class DebitReader {
 public:
  DebitReader(const Arguments& arguments, acct::Ledger& ledger)
      : arguments_(&arguments), ledger_(&ledger), names_(arguments, ledger), zone_(ledger.zone()) {}

  [[nodiscard]] std::vector<acct::Debit> read() {
    if (const auto file = arguments_->get("--file")) {
      return read_file(*file);
    }
    const Fraction amount = *amount_argument(*arguments_);
    if (amount <= 0) {
      throw bad_input("--amount is more than 0: `credit` lowers an account's bill, and `debit` raises it");
    }
    if (arguments_->has("--id") && arguments_->get("--id")->empty()) {
      throw bad_input("--id is empty");
    }
    return {debit_in({}, amount)};
  }

 private:
  acct::Debit debit_in(const acct::TableRow& row, const Fraction& amount) {
    const auto cell = [&](const std::string& column) {
      return row[column].empty() ? arguments_->get("--" + column).value_or("") : row[column];
    };
    const Instant at = row["at"].empty() ? date_argument(*arguments_, "--at", zone_).value_or(now_)
                                         : acct::grant_date(row["at"], "at", zone_);
    if (at > now_ || at < Instant(std::chrono::sys_days(std::chrono::year(2000) / 1 / 1))) {
      throw bad_input("--at is in the future, or before the year 2000");
    }
    acct::Debit debit{names_.account(cell("account")),
                      cell("user"),
                      at,
                      amount,
                      names_.unit(cell("unit")),
                      to_lower(trim(cell("category"))),
                      cell("id"),
                      cell("reason")};
    if (debit.category == "jobs") {
      throw bad_input("the category `jobs` is that of runs");
    }
    if (debit.reason.empty() && arguments_->has("--file")) {
      debit.reason = fmt::format("{} in {}", debit.key, *arguments_->get("--file"));
    }
    return debit;
  }

  std::vector<acct::Debit> read_file(const std::string& file) {
    acct::RowIds ids;
    for (acct::SqlStatement keys = ledger_->database().prepare("SELECT key FROM entries WHERE key IS NOT NULL");
         keys.step();) {
      ids.add_known(std::string(keys.text(0)));
    }
    std::vector<acct::Debit> debits;
    std::map<std::string, acct::TableRow> rows;
    const auto shape = acct::read_table(table_text(file), file, debit_columns(), [&](const acct::TableRow& row) {
      const auto [first, is_first] = rows.try_emplace(ids.of(row), row);
      if (first->second.cells != row.cells) {
        throw bad_input(
            fmt::format("the id `{}` is that of another row, on line {}", first->first, first->second.line));
      }
      if (const Fraction amount = acct::grant_amount(row["amount"], "amount"); is_first && amount != 0) {
        debits.push_back(debit_in(row, amount));
      }
    });
    acct::refuse_misspelt_columns(shape, file, debit_columns());
    if (!shape.others.empty()) {
      print_note(printable("these columns are not read: " + join(shape.others, ", ")));
    }
    return debits;
  }

  const Arguments* arguments_;
  acct::Ledger* ledger_;
  EntryNames names_;
  TimeZone zone_;
  Instant now_ = current_instant();
};

template <int Sign>
Exit run_debit(const Arguments& arguments) {
  const auto has = [&](const char* option) { return arguments.has(option); };
  if (has("--file") ? has("--account") || has("--amount") || has("--id")
                    : !has("--account") || !has("--amount") || !has("--reason")) {
    throw Failure("give either --account, --amount and --reason, or --file");
  }
  acct::Ledger ledger = ledger_to_write(arguments, acct::Access::write);
  std::vector<acct::Debit> debits = DebitReader(arguments, ledger).read();
  std::ranges::for_each(debits, [](acct::Debit& debit) { debit.amount *= Sign; });
  const std::int64_t last = ledger.last_number();
  const auto [added, known, differing] = acct::enter_debits(ledger, debits, author_of_entry(), has("--dry-run"));
  print_new_entries(arguments, ledger, added, last, ledger.zone(),
                    {{"added", added.size()}, {"known", known}, {"differing", differing}});
  if (!arguments.json() && (has("--file") || known > 0)) {
    fmt::print("{} added, {} already in the ledger\n", added.size(), known);
  }
  if (!differing.empty()) {
    print_note("the ledger has these ids with another account or amount, and keeps its own: " + some_of(differing));
  }
  return Exit::yes;
}

std::vector<Option> debit_options() {
  return {kLedgerOption,
          kPolicyOption,
          {"--account", "NAME", "Whose it is"},
          {"--amount", "NUMBER", "How much"},
          {"--unit", "NAME", "Its unit; by default the policy's"},
          {"--user", "NAME", "The member whom reports show it under"},
          {"--at", "TIME", "Its date; by default now"},
          {"--category", "NAME", "What it is for, such as storage"},
          {"--id", "ID", "Add nothing if the ledger has this id"},
          {"--file", "FILE", "A table with the columns id, account and amount, and any of the other options"},
          {"--reason", "TEXT", "Why; it is kept with the new entries"},
          kDryRunOption};
}

const Registered kCredit({"credit", "Lower an account's bill, with no job", debit_options(), run_debit<-1>});
const Registered kDebit({"debit", "Charge an account, with no job", debit_options(), run_debit<1>});

}  // namespace
}  // namespace tollgate::cli
