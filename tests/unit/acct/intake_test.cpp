#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "office.h"

namespace tollgate::acct {
namespace {

TEST_CASE("a run is entered once, however often it is given") {
  struct Row {
    std::vector<TestRun> first, second;
    std::int64_t added, known, differing;
    std::string entries;
  };
  const auto row = GENERATE(values<Row>({
      {{{}}, {{}}, 0, 1, 0, "charge 1 physics 10"},
      {{}, {{}, {}}, 1, 1, 0, "charge 1 physics 10"},
      {{{}}, {{.hours = 11}}, 0, 1, 1, "charge 1 physics 10"},
      {{{}}, {{.tres = "cpu=2"}}, 0, 1, 1, "charge 1 physics 10"},
      {{{}}, {{.start = "2025-01-15T12:00"}}, 0, 1, 1, "charge 1 physics 10"},
      {{{}}, {{.start = "2025-01-15T20:00", .hours = 1}}, 1, 0, 0, "charge 1 physics 10, charge 1 physics 1"},
      {{{}}, {{}, {.job = "2"}}, 1, 1, 0, "charge 1 physics 10, charge 2 physics 10"},
  }));
  Office office;
  office.enter(row.first);
  const IntakeSummary summary = office.enter(row.second);
  CHECK(office.entries() == row.entries);
  CHECK(summary.added == row.added);
  CHECK(summary.known == row.known);
  CHECK(summary.differing == row.differing);
}

TEST_CASE("a rehearsal counts runs, and enters none") {
  Office office;
  office.enter({TestRun()});
  PriceBook prices(prices_of(), std::nullopt);
  Intake intake(office.ledger, prices, "import");
  intake.take(TestRun().finished());
  intake.take(TestRun{.job = "2"}.finished());
  intake.rehearse();
  CHECK(intake.summary().added == 1);
  CHECK(intake.summary().known == 1);
  CHECK(office.entries() == "charge 1 physics 10");
}

TEST_CASE("an unpriced run is kept with the cause, and a later policy charges it") {
  Office office;
  const IntakeSummary summary = office.enter({{.partition = "new"}});
  REQUIRE(summary.unpriced.size() == 1);
  CHECK_THAT(summary.unpriced.begin()->first, Catch::Matchers::StartsWith("no price matches a run in partition `new`"));
  CHECK(office.ledger.count_unpriced() == 1);

  office.price_again({{.unpriced = true}, "why", "olga"}, *prices_of(2, "new"));
  CHECK(office.entries() == "charge 1 physics unpriced, charge 1 physics 20");
  CHECK(office.ledger.count_unpriced() == 0);
}

TEST_CASE("only an admin's amount prices a run whose GPUs sacct may hide") {
  Office office;
  office.enter({TestRun()}, LocalCluster{"alpha", StateFolder("/nonexistent"), false});
  CHECK(office.ledger.entry(1).posting.doubt() == Doubt::gpus_hidden);
  CHECK_THROWS_WITH(office.price_again(of_job("1"), *prices_of()), "the policy changes no run's charge");
  correct_to(office.ledger, of_job("1"), 7, "SU");
  CHECK(office.entries() == "charge 1 physics unpriced, charge 1 physics 7");
}

TEST_CASE("the doubts that released ledgers hold are known") {
  struct Row {
    std::string note;
    Doubt doubt;
  };
  const auto row = GENERATE(values<Row>({
      {"sacct does not show its GPUs, since AccountingStorageTRES lacks gres/gpu", Doubt::gpus_hidden},
      {"it started before the controller's record of prices begins, so other prices may have been in force",
       Doubt::began_before_record},
      {"the job never started", Doubt::none},
  }));
  CHECK(doubt_in(row.note) == row.doubt);
  CHECK(doubt_in(note_for(row.doubt)) == row.doubt);
  CHECK(Posting{.revision = 1, .note = row.note}.doubt() == Doubt::none);
}

TEST_CASE("the ledger is append-only") {
  const std::string table = GENERATE("entries", "periods", "accounts", "grants");
  const std::string change = GENERATE("DELETE FROM {}", "UPDATE {} SET rowid = 9");
  Office office;
  office.enter({TestRun()});
  office.grant({.account = "physics", .amount = 1});
  record_parents(office.ledger.database(), {{"physics", "root"}}, utc("2025-01-01"));
  office.close("2025-01");
  CHECK_THROWS_WITH(office.ledger.database().execute(fmt::format(fmt::runtime(change), table)),
                    Catch::Matchers::EndsWith("the ledger is append-only"));
}

}  // namespace
}  // namespace tollgate::acct
