#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "acct/ledger/ledger.h"
#include "acct/report/csv.h"

namespace tollgate::acct {

/// One account's closed period, in one unit.
struct UnitStatement {
  struct Item {
    std::int64_t runs = 0;
    Sum cpu_hours;
    Sum gpu_hours;
    Sum amount;
  };
  struct Day {
    Fraction balance;
    /// What would be left had each grant been used evenly over its period.
    Fraction at_even_pace;
  };

  /// Without any, there are only the charges. With some, these take in the accounts below.
  bool has_grants = false;
  Fraction opening;
  Fraction grants;
  Sum charges;
  Fraction lapses;
  Fraction closing;
  /// At each day's end.
  std::vector<Day> days;
  /// An account below counts as one member.
  std::map<std::string, Item> members;
  /// By partition and GPU type.
  std::map<std::pair<std::string, std::string>, Item> resources;
  /// By state, for runs that did not complete.
  std::map<std::string, Item> failures;
  /// The dearest first.
  std::vector<Entry> dearest;
  std::vector<Entry> corrections;
  /// With those that are not listed.
  std::size_t correction_count = 0;
};

struct Statement {
  std::map<std::string, UnitStatement> units;
  std::int64_t unpriced = 0;
  /// One for each entry. The statements of the accounts above share them.
  std::vector<std::shared_ptr<const std::string>> csv_lines;
};

/// For each account with an entry or a valid grant in the closed period of `selection`, or else for each of `only`.
[[nodiscard]] std::map<std::string, Statement> make_statements(Ledger& ledger, const Selection& selection,
                                                               const Names& only, const Csv& csv);

struct StatementHeading {
  std::string centre;
  std::string contact;
  std::string account;
  Period period;
  TimeZone zone;
  /// It comes first.
  std::string main_unit = {};
};

[[nodiscard]] std::string statement_page(const StatementHeading& heading, const Statement& statement);

}  // namespace tollgate::acct
