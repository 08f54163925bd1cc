#pragma once

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <optional>
#include <string>
#include <vector>

#include "acct/budget/grants.h"
#include "acct/ledger/closing.h"
#include "acct/ledger/corrections.h"

namespace tollgate::acct {

/// A time in UTC, such as "2025-01-15T10:00".
inline Instant utc(std::string_view text) { return *parse_instant(text, {}); }

/// What sets a run apart from one that costs 10 SU.
struct TestRun {
  std::string job = "1";
  std::string account = "physics";
  std::string partition = "cpu";
  std::string start = "2025-01-15T10:00";
  std::int64_t hours = 10;
  std::string tres = "cpu=1";
  std::string user = "alice";

  [[nodiscard]] FinishedRun finished() const {
    return {.cluster = "alpha",
            .job = job,
            .user = user,
            .account = account,
            .partition = partition,
            .state = "COMPLETED",
            .tres = tres,
            .start = utc(start),
            .end = utc(start) + std::chrono::hours(hours),
            .elapsed = std::chrono::hours(hours)};
  }
};

/// A core costs `per_cpu` an hour and a GPU 10, in the partitions that are listed.
inline std::shared_ptr<const PolicySnapshot> prices_of(int per_cpu = 1, std::string_view partitions = "cpu") {
  const std::string text = fmt::format(
      "version: 1\nsite: Example\ntimezone: UTC\nbilling:\n  unit: SU\n  cards:\n    - prices:\n"
      "        - {{match: {{partition: [{}]}}, per_hour: {{cpu: {}, gpu: 10}}}}\n",
      partitions, per_cpu);
  const auto snapshot = restore_snapshot("policy.yaml", {.policy = text});
  INFO((snapshot ? "" : snapshot.error().text()));
  REQUIRE(snapshot);
  return *snapshot;
}

inline Correction of_job(const std::string& job) { return {{.job = job}, "why", "olga"}; }

/// A billing office, with a ledger that nothing keeps.
struct Office {
  Ledger ledger{{}, Access::scratch};

  IntakeSummary enter(const std::vector<TestRun>& runs, const std::optional<LocalCluster>& cluster = std::nullopt) {
    PriceBook prices(prices_of(), cluster);
    Intake intake(ledger, prices, "import");
    for (const TestRun& run : runs) {
      intake.take(run.finished());
    }
    intake.commit();
    return intake.summary();
  }

  /// Gives what was left alone, and why.
  Remarks price_again(const Correction& correction, const PolicySnapshot& prices, bool even_agreed = false) {
    Remarks left_alone;
    Remarks caveats;
    reprice(ledger, correction, prices, even_agreed, left_alone, caveats);
    return left_alone;
  }

  void grant(Grant given) {
    given.unit = "SU";
    append_grants(ledger, false, [&](const auto& /*so_far*/) { return std::vector<GrantEntry>{{given}}; });
  }

  std::vector<ClosedPeriod> close(std::string_view month) {
    return close_month(ledger, *parse_month(month), utc("2026-01-01"), "olga", false);
  }

  /// Each as "kind job account amount", with commas between them.
  std::string entries(const Selection& selection = {}) {
    Names lines;
    for (const auto& [number, run, posting] : ledger.entries(selection)) {
      lines.push_back(fmt::format("{} {} {} {}", posting.kind_word(), run.job, run.account,
                                  posting.amount ? posting.amount->exact() : "unpriced"));
    }
    return join(lines, ", ");
  }
};

}  // namespace tollgate::acct
