#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <random>

#include "budget/balances_file.h"
#include "budget/centre.h"

namespace tollgate::test {
namespace {

TEST_CASE("rank comes before the end, and a partition's grant pays for it alone") {
  Centre it;
  it.grant({.amount = 100, .to = day("02-01"), .rank = 1});
  it.grant({.amount = 50, .partitions = {"gpu"}});
  it.charge(70, {.cost = 0, .partition = "gpu"});
  CHECK((it.balance().valid[0].left() == 0 && it.balance().valid[1].left() == 80));
  it.grant({.amount = 30, .partitions = {"gpu"}});
  CHECK((it.funds().available == 100 && it.funds({.cost = 0, .partition = "gpu"}).available == 110));
}

TEST_CASE("with all carried over, so is a debt; an undone grant was never made") {
  Centre it;
  it.grant({.amount = 100, .months = 1, .carry_over = std::nullopt});
  it.charge(250);
  it.grant({.amount = 7});
  it.grant({.kind = Grant::Kind::undo, .refers = 2});
  it.now = day("03-15");
  CHECK(it.figures() == "50 0 50");
}

TEST_CASE("a debt passes to a grant that was valid before its own ended, and pays for its partition") {
  struct Row {
    Grant other;
    std::string figures;
  };
  const auto row = GENERATE(values<Row>({
      {{.amount = 1000, .from = day("02-01")}, "500 0 500"},
      {{.amount = 100, .from = day("02-01")}, "-400 0 -400"},
      {{.amount = 1000, .from = day("02-01"), .partitions = {"big", "cpu"}}, "500 0 500"},
      {{.amount = 1000, .from = day("02-01"), .partitions = {"gpu"}}, "1000 0 1000"},
      {{.amount = 1000, .from = day("02-01"), .cluster = "other"}, "1000 0 1000"},
      {{.amount = 1000, .from = day("03-01")}, "1000 0 1000"},
  }));
  Centre it;
  it.grant({.amount = 1000, .to = day("03-01")});
  it.charge(1500);
  it.grant(row.other);
  it.now = day("04-01");
  CHECK(it.figures() == row.figures);
}

TEST_CASE("grants that end together settle a debt between them") {
  Centre it;
  it.grant({.amount = 1000, .to = day("03-01")});
  it.charge(1500);
  it.grant({.amount = 600, .from = day("02-01"), .months = 1, .carry_over = 600});
  it.now = day("03-01");
  CHECK(it.figures() == "700 0 700");
}

TEST_CASE("an amendment replaces a grant's terms, also after an undo") {
  Centre it;
  it.grant({.amount = 100, .to = day("02-01")});
  it.charge(30);
  it.grant({.kind = Grant::Kind::undo, .refers = 1});
  it.grant({.kind = Grant::Kind::amendment, .amount = 200, .to = day("04-01"), .refers = 1});
  it.now = day("03-01");
  CHECK((it.figures() == "170 0 170" && it.balance().valid.at(0).grant->number == 1));
}

TEST_CASE("a period from the 31st begins on a shorter month's last day") {
  CHECK(Grant{.from = day("01-31"), .months = 1}.period_start(1) == day("02-28"));
  CHECK(Grant{.from = day("01-31"), .months = 1}.period_start(2) == day("03-31"));
}

TEST_CASE("a balance is the same whatever the order of the charges, and whether the book or the controller has them") {
  std::mt19937 chance(GENERATE(range(0U, 40U)));
  const auto some_day = [&] { return day("01-01") + std::chrono::days(chance() % 300); };
  const auto some_partition = [&] { return std::string(chance() % 3 == 0 ? "gpu" : ""); };
  std::vector<Grant> grants;
  for (std::int64_t number = 1; number <= 5; ++number) {
    const Instant from = some_day();
    grants.push_back({.number = number,
                      .unit = "SU",
                      .amount = Fraction(chance() % 900, 7),
                      .from = from,
                      .to = from + std::chrono::days(1 + (chance() % 200)),
                      .months = static_cast<std::int64_t>(chance() % 2),
                      .carry_over = Fraction(chance() % 40, 1),
                      .overdraft = Fraction(chance() % 20, 1),
                      .partitions = split(some_partition(), ',')});
  }
  std::vector<std::pair<UseKey, Fraction>> charges;
  for (int count = 0; count < 60; ++count) {
    charges.push_back({{"SU", some_day(), some_partition(), "alice"}, Fraction(chance() % 100, 3) - 5});
  }
  const Instant now = day("11-01");
  const auto figures = [&](std::size_t in_book) {
    std::ranges::shuffle(charges, chance);
    Book book(grants);
    Budgets budgets;
    for (std::size_t index = 0; index < charges.size(); ++index) {
      const auto& [key, amount] = charges[index];
      Sum sum;
      sum.add(amount);
      index < in_book
          ? book.add(key, sum)
          : Budgets::add_charge(budgets.line_of("a"), {key.user, key.partition, key.unit, key.start, amount});
    }
    budgets.set_book(
        "a", std::make_shared<const Book>(parse_account_line(format_account_line("a", "", book, now), false).book), "");
    Names left;
    for (const GrantPeriod& period : Budgets::balance(budgets.account("a"), "SU", now, false).valid) {
      left.push_back(period.left().exact());
    }
    return left;
  };
  CHECK(figures(60) == figures(chance() % 60));
}

}  // namespace
}  // namespace tollgate::test
