#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "acct/budget/statement.h"
#include "office.h"

namespace tollgate::acct {
namespace {

/// Each as "month entries SU".
std::string describe_closed(const std::vector<ClosedPeriod>& closed) {
  Names lines;
  for (const auto& [period, entries, unpriced, totals] : closed) {
    lines.push_back(
        fmt::format("{} {} {}", period.name, entries, totals.empty() ? "0" : totals.at("SU").value().exact()));
  }
  return join(lines, ", ");
}

TEST_CASE("a close takes each run into the month of its end") {
  struct Row {
    std::string start, month, closed;
  };
  const auto row = GENERATE(values<Row>({
      {"2025-01-15T10:00", "2025-01", "2025-01 1 10"},
      {"2025-01-31T13:59", "2025-01", "2025-01 1 10"},
      {"2025-01-31T14:00", "2025-01", "2025-01 0 0"},
      {"2025-01-31T14:00", "2025-02", "2025-02 1 10"},
      {"2025-01-15T10:00", "2025-03", "2025-01 1 10, 2025-02 0 0, 2025-03 0 0"},
  }));
  Office office;
  office.enter({{.start = row.start}});
  CHECK(describe_closed(office.close(row.month)) == row.closed);
  CHECK(office.close(row.month).empty());
}

TEST_CASE("what comes after a close falls into the next month") {
  Office office;
  office.enter({TestRun()});
  const Period january = office.close("2025-01").back().period;
  office.enter({{.job = "2"}});
  refund(office.ledger, of_job("1"), 4);
  CHECK(describe_closed(office.close("2025-02")) == "2025-02 2 6");
  CHECK(office.entries({.through = january}) == "charge 1 physics 10");
  CHECK_THROWS_WITH(office.close("2026-01"), Catch::Matchers::StartsWith("2026-01 has not ended"));
}

TEST_CASE("a statement opens as the last one closed, and follows the tree of each run's start") {
  struct Row {
    Names only;
    std::string statements;
  };
  const auto row = GENERATE(values<Row>({
      {{}, "arts: 100 to 97 by account physics; physics: 0 to 0 by alice; science: 90 to 88 by account physics"},
      {{"science"}, "science: 90 to 88 by account physics"},
  }));
  Office office;
  record_parents(office.ledger.database(), {{"physics", "science"}}, utc("2025-01-01"));
  office.grant({.account = "science", .amount = 100, .from = utc("2025-01-01")});
  office.grant({.account = "arts", .amount = 100, .from = utc("2025-01-01")});
  office.enter({TestRun()});
  const Period january = office.close("2025-01").back().period;
  record_parents(office.ledger.database(), {{"physics", "arts"}}, utc("2025-02-10"));
  office.enter({{.job = "2", .start = "2025-02-10", .hours = 3}, {.job = "3", .start = "2025-02-09", .hours = 2}});
  const Selection february{.through = office.close("2025-02").back().period, .after = january};
  Names lines;
  for (const auto& [account, statement] : make_statements(office.ledger, february, row.only, Csv({}, false))) {
    const UnitStatement& it = statement.units.at("SU");
    lines.push_back(
        fmt::format("{}: {} to {} by {}", account, it.opening.exact(), it.closing.exact(), it.members.begin()->first));
    CHECK(statement.csv_lines.size() == (account == "physics" ? 2U : 1U));
  }
  CHECK(join(lines, "; ") == row.statements);
}

}  // namespace
}  // namespace tollgate::acct
