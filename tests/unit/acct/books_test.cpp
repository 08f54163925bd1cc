#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "acct/budget/ledger_balances.h"
#include "acct/budget/ledger_books.h"
#include "budget/balance_json.h"
#include "office.h"

namespace tollgate::acct {
namespace {

using Change = void (*)(Office&);

/// Physics is below science, has 100 SU for 2025, and has used 10.
void fund_physics(Office& office) {
  record_parents(office.ledger.database(), {{"physics", "science"}}, utc("2025-01-01"));
  office.grant({.account = "physics", .amount = 100, .from = utc("2025-01-01"), .to = utc("2026-01-01")});
  office.enter({TestRun()});
}

/// Each account that has funds, as "name balance".
std::string describe_books(LedgerBooks& books, Ledger& ledger) {
  const Instant now = utc("2025-06-01");
  books.update(ledger, now);
  Names lines;
  for (const std::string& account : books.accounts()) {
    if (const Book& book = books.book(account, now); book.has_funds()) {
      lines.push_back(account + ' ' + balance_of(book, "SU", now).balance().exact());
    }
  }
  return join(lines, ", ");
}

TEST_CASE("books that follow the ledger agree with books that read it afresh") {
  struct Row {
    Change change;
    std::string balances;
  };
  const auto row = GENERATE(values<Row>({
      {[](Office& it) { it.enter({{.job = "2"}, {.job = "3", .partition = "new"}}); }, "physics 80"},
      {[](Office& it) { refund(it.ledger, of_job("1"), 4); }, "physics 94"},
      {[](Office& it) { move_to(it.ledger, of_job("1"), "law"); }, "physics 100"},
      {[](Office& it) { it.grant({.account = "science", .amount = 50, .from = utc("2025-01-01")}); },
       "physics 90, science 40"},
      {[](Office& it) { it.grant({.account = "science", .amount = 50, .from = utc("2025-02-01")}); },
       "physics 90, science 50"},
      {[](Office& it) { it.grant({.account = "root", .amount = 50, .from = utc("2025-01-01")}); },
       "physics 90, root 40"},
      {[](Office& it) { it.grant(undoing(read_grants(it.ledger), 1).grant); }, ""},
      {[](Office& it) {
         it.grant({.account = "arts", .amount = 50, .from = utc("2025-01-01")});
         record_parents(it.ledger.database(), {{"physics", "arts"}}, utc("2025-02-01"));
         it.enter({{.job = "2", .start = "2025-02-01", .hours = 1}, {.job = "3", .hours = 2}});
       },
       "arts 49, physics 87"},
  }));
  Office office;
  fund_physics(office);
  LedgerBooks following;
  CHECK(describe_books(following, office.ledger) == "physics 90");
  row.change(office);
  LedgerBooks fresh;
  CHECK(describe_books(following, office.ledger) == row.balances);
  CHECK(describe_books(fresh, office.ledger) == row.balances);
}

TEST_CASE("only a standing grant that has passed nothing on can be undone") {
  struct Row {
    std::int64_t number;
    std::string message;
  };
  const auto row = GENERATE(values<Row>({
      {1, "entry 2 has passed a part of grant 1 on; enter a debit instead"},
      {2, "entry 2 is no grant; a transfer is undone by another"},
      {3, "grant 3 is undone already"},
      {9, "there is no grant 9; `tollgate grant --list` shows them"},
  }));
  Office office;
  fund_physics(office);
  office.grant({.kind = Grant::Kind::transfer, .account = "physics", .amount = -1, .refers = 1});
  office.grant({.account = "law", .amount = 1});
  office.grant(undoing(read_grants(office.ledger), 3).grant);
  CHECK_THROWS_WITH(undoing(read_grants(office.ledger), row.number), row.message);
}

TEST_CASE("a transfer takes what is free of each grant in turn, with its end") {
  struct Row {
    std::int64_t amount, held;
    std::string entries;
  };
  const auto row = GENERATE(values<Row>({
      {90, 0, "physics -90 of 1, law 90 until 2026"},
      {95, 0, "physics -90 of 1, law 90 until 2026, physics -5 of 2, law 5 until 2027"},
      {5, 90, "physics -5 of 2, law 5 until 2027"},
  }));
  Office office;
  fund_physics(office);
  office.grant({.account = "physics", .amount = 20, .from = utc("2025-01-01"), .to = utc("2027-01-01")});
  BalanceRow funds = LedgerBalances(office.ledger, utc("2025-06-01")).rows_of("physics").at(0);
  funds.grants.at(0).held = row.held;
  Names lines;
  for (const Grant& it : transferring(read_grants(office.ledger), funds, "law", row.amount, utc("2025-06-01"))) {
    lines.push_back(
        fmt::format("{} {} {}", it.account, it.amount.exact(),
                    it.refers != 0 ? fmt::format("of {}", it.refers) : "until " + format_instant(it.to).substr(0, 4)));
  }
  CHECK(join(lines, ", ") == row.entries);
}

TEST_CASE("the controller's holds lower the ledger's balance, and its limit if that is the account's own") {
  struct Row {
    Funds::HolderKind holder_kind;
    std::string spendable;
  };
  const auto row = GENERATE(values<Row>({
      {Funds::HolderKind::own_account, "65"},
      {Funds::HolderKind::account_above, "7"},
      {Funds::HolderKind::share, "7"},
  }));
  Office office;
  fund_physics(office);
  std::vector<BalanceRow> rows = LedgerBalances(office.ledger, utc("2025-06-01")).rows_of("physics");
  Balances sent{rows};
  sent.rows.at(0).held = 20;
  sent.rows.at(0).used = 15;
  sent.rows.at(0).limit = BalanceRow::Limit{7, "any words", row.holder_kind};
  add_holds(rows, read_balances_answer(balances_json(sent, BalancesForm::answer)).rows);
  CHECK(rows.at(0).held.exact() == "25");
  CHECK(rows.at(0).available.exact() == "65");
  CHECK(rows.at(0).limit->spendable.exact() == row.spendable);
}

}  // namespace
}  // namespace tollgate::acct
