#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "acct/budget/grants.h"
#include "acct/report/charts.h"
#include "acct/report/csv.h"
#include "budget/grant.h"

namespace tollgate::acct {

/// One account's closed period, in one unit.
struct UnitStatement {
  struct Item {
    std::int64_t runs = 0;
    Sum cpu_hours;
    Sum gpu_hours;
    Sum amount;
  };
  /// A grant's period that was valid in the month.
  struct Award {
    Grant grant;
    Instant from;
    Instant to;
    Fraction size;
    Fraction left;
  };
  /// Each is rounded by itself, as it is shown anywhere. With `rounding`, they lead from the first to the last.
  struct Summary {
    int places;
    Fraction opening, adjusted, granted, used, lapsed, uncovered, rounding, closing;
  };

  /// Without any, there are only the charges.
  bool has_grants = false;
  /// The last statement's closing balance.
  Fraction opening;
  /// What amendments, undoings, moves in the tree and mended rules have changed of that since.
  Fraction adjustment;
  Fraction grants;
  Sum charges;
  /// The part of those that accounts below have made.
  Sum charges_below;
  Fraction lapses;
  Fraction closing;
  std::vector<Award> awards;
  AwardCourse course;
  /// An account below counts as one member.
  std::map<std::string, Item> members;
  /// By partition and GPU type.
  std::map<std::pair<std::string, std::string>, Item> resources;
  /// By state, for runs that did not complete.
  std::map<std::string, Item> failures;
  /// Of credits and debits.
  std::map<std::string, Item> categories;
  /// The dearest first.
  std::vector<Entry> dearest;
  std::vector<Entry> corrections;
  /// With those that are not listed.
  std::size_t correction_count = 0;

  [[nodiscard]] Summary summary() const;
};

struct Statement {
  std::map<std::string, UnitStatement> units;
  std::string parent;
  /// Entered since the last close.
  std::vector<GrantEntry> changes;
  std::int64_t unpriced = 0;
  /// One for each entry. The statements of the accounts above share them.
  std::vector<std::shared_ptr<const std::string>> csv_lines;
};

/// For each account with an entry or a valid grant in the closed period of `selection`, or else for each of `only`.
/// A parent's covers its branch. With no `csv` they have no lines.
[[nodiscard]] std::map<std::string, Statement> make_statements(Ledger& ledger, const Selection& selection,
                                                               const Names& only, const std::optional<Csv>& csv);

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
