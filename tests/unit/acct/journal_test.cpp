#include <catch2/catch_test_macros.hpp>

#include "acct/journal/journaller.h"
#include "acct/report/amounts.h"
#include "acct/report/csv.h"
#include "core/sum.h"
#include "job_submit/scratch.h"
#include "runs/price_book.h"
#include "runs/segments.h"
#include "state/collect_status.h"

namespace tollgate::acct {
namespace {

using namespace std::chrono_literals;

Instant second(std::int64_t count) { return Instant(count * 1s); }

/// Of a job that started at second 100.
JobEnd ending_at(std::int64_t end) {
  return {.line = {.run = {.job = "7",
                           .raw_id = 7,
                           .state = "COMPLETED",
                           .tres = "cpu=1",
                           .start = second(100),
                           .end = second(end)}}};
}

TEST_CASE("a journal line keeps any name on one line") {
  JournalLine line = ending_at(200).line;
  line.run.name = "a|b\n\"{\\";
  line.run.time_limit = 5min;
  const std::string text = format_journal_line(line);
  CHECK(text.find('\n') == text.size() - 1);
  CHECK(*parse_journal_line(text) == line);
  CHECK_FALSE(parse_journal_line(text.substr(0, text.size() - 2)));
  CHECK_FALSE(parse_journal_line(R"({"version":1,"a":)" + std::string(60'000, '[')));
}

TEST_CASE_METHOD(Scratch, "suspensions are taken from the run in which they fell, across restarts") {
  const auto run_of = [this](JobEnd job_end, std::int64_t resized, std::int64_t changed, std::chrono::seconds before) {
    job_end.resized = second(resized);
    job_end.suspend_changed = second(changed);
    job_end.run_before_suspension = before;
    const FinishedRun run = RunSplitter(folder / "resizes").run_of(job_end).run;
    return std::pair(run.start.time_since_epoch().count(), run.elapsed.count());
  };
  using Run = std::pair<std::int64_t, std::int64_t>;
  JobEnd resizing = ending_at(9999);
  resizing.resizing = true;
  // Suspended from 110 to 130, resized at 150 and 170, suspended from 180 to 200, and ended at 205.
  CHECK(run_of(resizing, 150, 130, 10s) == Run(100, 30));
  CHECK(run_of(resizing, 170, 130, 10s) == Run(150, 20));
  CHECK(run_of(ending_at(205), 170, 200, 60s) == Run(170, 15));
  // Ended while suspended; then requeued with the time of an old resize.
  CHECK(run_of(ending_at(110), 0, 110, 10s) == Run(100, 10));
  CHECK(run_of(ending_at(160), 50, 0, 0s) == Run(100, 60));
}

TEST_CASE_METHOD(Scratch, "a journal that nobody collects stays within its limit") {
  JournalWriter writer(folder / "journal", {.segment_bytes = 100, .total_bytes = 500});
  for (int count = 0; count < 20; ++count) {
    REQUIRE(writer.append(std::string(49, 'x') + '\n'));
  }
  CHECK(total_size(*list_segments(writer.folder())) == 500);
  CHECK(writer.take_deleted_count() == 5);
}

TEST_CASE_METHOD(Scratch, "what another plugin left in JobCompLoc is not taken for the journal") {
  const auto usual = folder / "tollgate/journal";
  write("completions", "JobId=1");
  for (const std::string& left :
       Names{"/var/log/job_completions", folder / "gone.log", folder / "completions", "slurm_db"}) {
    CHECK(journal_folder(folder, left) == usual);
  }
  const std::string own = folder / "runs";
  CHECK(journal_folder(folder, own) == own);
  std::filesystem::create_directories(usual);
  CHECK(journal_folder(folder, own) == usual);
  std::filesystem::create_directories(own);
  CHECK(journal_folder(folder, own) == own);
}

TEST_CASE_METHOD(Scratch, "runs wait in memory until the journal can be written") {
  Journaller journaller([this](bool /*is_error*/, const std::string& line) { logged += line; });
  write("journal", "a file is in the way");
  journaller.set_folder([this] { return folder / "journal"; });
  journaller.add(ending_at(200));
  journaller.write_next();
  CHECK(logged.find("wait in memory") != std::string::npos);
  journaller.flush(0s);
  CHECK(logged.find("1 runs did not reach the journal") != std::string::npos);
  std::filesystem::remove(folder / "journal");
  journaller.write_next();
  const Segment segment = list_segments(folder / "journal")->at(0);
  CHECK(parse_journal_line(*read_segment(segment, 0, 1000))->run.elapsed == 100s);
}

TEST_CASE_METHOD(Scratch, "the record of cards grows only when a price can change, and decides by the second") {
  const StateFolder state(folder);
  std::filesystem::create_directory(state.path());
  const auto files = [](const std::string& rate, const std::string& banned, const std::string& more = "") {
    return PolicyFiles{
        "version: 1\nsite: Test\ntables: {rates: {file: rates.yaml}, banned: {file: banned}}\n"
        "billing: {unit: SU, cards: [{prices: [{per_hour: tables.rates.core * job.cpus}]}]}\n" +
            more,
        {{"rates.yaml", "core: " + rate}, {"banned", banned}}};
  };
  REQUIRE(record_card(state, files("1", "eve"), second(100), second(100)));
  REQUIRE(record_card(state, files("1", "mallory", "help: elsewhere # a comment\n"), second(150), second(150)));
  REQUIRE(record_card(state, files("2", "eve"), second(200), second(200)));
  CHECK(list_recorded_cards(state)->size() == 2);

  PriceBook book(*restore_snapshot("current", files("3", "eve")), LocalCluster{"alpha", state});
  const auto rate = [&book](const char* cluster, std::int64_t start) {
    return book.snapshot_for({.cluster = cluster, .start = second(start)}).files.named.at("rates.yaml");
  };
  CHECK(rate("alpha", 99) == "core: 3");
  CHECK(rate("alpha", 199) == "core: 1");
  CHECK(rate("", 200) == "core: 2");
  CHECK(rate("beta", 200) == "core: 3");
}

TEST_CASE("a sum is exact for as long as a fraction can hold it, and then says that it is not") {
  Sum sum;
  for (std::int64_t count = 1; count <= 1000; ++count) {
    sum.add(1, count);
    CHECK((count != 10 || sum.value() == Fraction(7381, 2520)));
  }
  CHECK_FALSE(sum.is_exact());
  CHECK(sum.value().decimal(9) == "7.485470861");
}

TEST_CASE("amounts and text are written for people and spreadsheets") {
  CHECK(format_amount({-12345678, 10}) == "-1,234,567.80");
  CHECK(format_amount(100) == "100.00");
  CHECK(format_amount({1999, 2}, 0) == "1,000");
  CHECK(Csv({}, false).text(" @x") == " '@x");
  CHECK(Csv({}, false).text("a;=b,\"c\"\n") == R"("a;'=b,""c""\n")");
}

}  // namespace
}  // namespace tollgate::acct
