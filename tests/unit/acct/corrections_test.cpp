#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "acct/report/exported.h"
#include "office.h"

namespace tollgate::acct {
namespace {

using Step = void (*)(Office&);

constexpr Step kRefundAll = [](Office& it) { refund(it.ledger, of_job("1"), std::nullopt); };
constexpr Step kRefund4 = [](Office& it) { refund(it.ledger, of_job("1"), 4); };
constexpr Step kRefund11 = [](Office& it) { refund(it.ledger, of_job("1"), 11); };
constexpr Step kSetTo3 = [](Office& it) { correct_to(it.ledger, of_job("1"), 3, ""); };
constexpr Step kSetToEuros = [](Office& it) { correct_to(it.ledger, of_job("1"), 3, "EUR"); };
constexpr Step kDouble = [](Office& it) { it.price_again(of_job("1"), *prices_of(2)); };
constexpr Step kDoubleEvenAgreed = [](Office& it) { it.price_again(of_job("1"), *prices_of(2), true); };
constexpr Step kMoveToLaw = [](Office& it) { move_to(it.ledger, of_job("1"), "law"); };

TEST_CASE("a correction adds entries, which bring the run's amount and hours to what it says") {
  struct Row {
    std::vector<Step> steps;
    std::string added;
    std::int64_t cpu_hours;
  };
  const auto row = GENERATE(values<Row>({
      {{kRefundAll}, "refund 1 physics -10", 0},
      {{kRefund4}, "refund 1 physics -4", 6},
      {{kRefund4, kRefundAll}, "refund 1 physics -4, refund 1 physics -6", 0},
      {{kSetTo3}, "correction 1 physics -7", 10},
      {{kSetToEuros}, "correction 1 physics -10, correction 1 physics 3", 10},
      {{kDouble}, "correction 1 physics 10", 10},
      {{kSetTo3, kDoubleEvenAgreed}, "correction 1 physics -7, correction 1 physics 17", 10},
      {{kMoveToLaw, kRefund4}, "correction 1 physics -10, correction 1 law 10, refund 1 law -4", 6},
  }));
  Office office;
  office.enter({TestRun()});
  for (const Step step : row.steps) {
    step(office);
  }
  CHECK(office.entries() == "charge 1 physics 10, " + row.added);
  EntryUses uses(office.ledger);
  Fraction cpu_hours;
  office.ledger.for_each({}, [&](const Entry& entry) { cpu_hours += uses.of(entry).cpu_hours; });
  CHECK(cpu_hours.to_integer() == row.cpu_hours);
}

TEST_CASE("a correction that cannot be made says why, and adds nothing") {
  struct Row {
    Step before, refused;
    std::string message;
  };
  const auto row = GENERATE(values<Row>({
      {kRefundAll, kRefundAll, "nothing is left to refund"},
      {kRefund4, kRefund11, "the run is charged only 6 SU"},
      {kSetTo3, kSetTo3, "the run costs that already"},
      {kSetTo3, kDouble, "the policy changes no run's charge"},
      {kRefund4, kDouble, "the policy changes no run's charge"},
      {kMoveToLaw, kMoveToLaw, "that account pays for it already"},
      {kRefund4, [](Office& it) { refund(it.ledger, of_job("2"), 1); }, "the ledger has no such run"},
      {kRefund4, [](Office& it) { refund(it.ledger, {{.job = "1"}, " ", "olga"}, 1); }, "the reason is empty"},
  }));
  Office office;
  office.enter({TestRun()});
  row.before(office);
  const std::string entries = office.entries();
  CHECK_THROWS_WITH(row.refused(office), Catch::Matchers::StartsWith(row.message));
  CHECK(office.entries() == entries);
}

TEST_CASE("a moved run is selected under its present account") {
  struct Row {
    Selection runs;
    std::string refunded;
  };
  const auto row = GENERATE(values<Row>({
      {{.accounts = {"law"}}, "1 3"},
      {{.accounts = {"physics"}}, "2"},
      {{.under = {"arts"}}, "1 3"},
      {{.accounts = {"law"}, .users = {"bob"}}, "3"},
  }));
  Office office;
  office.enter({{}, {.job = "2"}, {.job = "3", .account = "law", .user = "bob"}});
  record_parents(office.ledger.database(), {{"law", "arts"}}, utc("2025-01-01"));
  kMoveToLaw(office);
  Names jobs;
  for (const Entry& entry : refund(office.ledger, {row.runs, "why", "olga"}, std::nullopt)) {
    jobs.push_back(entry.run.job);
  }
  CHECK(join(jobs, " ") == row.refunded);
}

}  // namespace
}  // namespace tollgate::acct
