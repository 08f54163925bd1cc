#include "job_submit/output/decision_log.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/file.h"
#include "job_submit/output/decision_archive.h"
#include "job_submit/output/recorder.h"
#include "scratch.h"
#include "state/decision_reader.h"
#include "state/job_history.h"

namespace tollgate {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

constexpr Instant kNoon(1'800'014'400s);

DecisionRecord submission_of(std::uint32_t uid, Instant at = kNoon, const std::string& name = "job") {
  return {.at = at, .hook = "submit", .uid = uid, .job_name = name, .command = {"sbatch", "--job-name=" + name}};
}

struct ScratchLog : Scratch {
  void append(const std::vector<DecisionRecord>& records) const {
    std::string lines;
    for (const DecisionRecord& record : records) {
      lines += format_decision(record) + '\n';
    }
    REQUIRE(append_decisions(path, lines));
  }
  [[nodiscard]] std::map<std::uint32_t, std::uint64_t> count_by_user(const DecisionQuery& query = {}) const {
    std::map<std::uint32_t, std::uint64_t> counts;
    CHECK(*read_decisions(path, query, [&](const DecisionRecord& record) { ++counts[record.uid]; }) == 0);
    return counts;
  }
  [[nodiscard]] std::uint64_t size_on_disk() const {
    std::uint64_t size = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      size += entry.is_regular_file() ? entry.file_size() : 0;
    }
    return size;
  }

  std::filesystem::path path = folder / "decisions.jsonl";
  Metrics metrics;
  DecisionArchive archive{path, metrics};
};

TEST_CASE_METHOD(ScratchLog, "a decision is one line of plain JSON, for the controller's user only") {
  const LoggedDecision decision{
      .uid = 7, .job_name = "a\n\x1b[2J\xff%n", .findings = {{Finding::Kind::audit, "walltime", "too long"}}};
  append({record_of(decision, "")});
  CHECK(*read_file(path) ==
        R"({"version":1,"time":")" + format_instant({}) +
            R"(","hook":"submit","verdict":"accept","user":null,"uid":7,"caller_uid":0,"job_id":null,)"
            R"("job_name":"a\n\u001b[2J\ufffd%n","partition":null,"account":null,"policy":null,)"
            R"("findings":[{"kind":"audit","rule":"walltime","message":"too long"}],)"
            R"("command":[],"host":null,"work_dir":null,"rewrites":[],"exceptions":[]})"
            "\n");
  CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms{0600});
}

TEST_CASE("a line reads back whole, whatever its texts look like") {
  const std::string tricky = R"(é","uid":9,"time":"[{\)";
  const DecisionRecord record{kNoon,
                              "update",
                              false,
                              tricky,
                              1,
                              2,
                              3,
                              tricky,
                              "p",
                              "a",
                              "hash",
                              {{"refusal", "", tricky}},
                              4,
                              0,
                              5,
                              {"scontrol", "[", ""},
                              {"sbatch"},
                              "host",
                              "/",
                              true,
                              {{"", "r", "time=8h"}},
                              {{"", "e", ""}}};
  const std::string line = format_decision(record);
  CHECK(parse_decision(line) == record);
  BriefDecisions brief;
  const DecisionRecord* counted = brief.parse(line);
  REQUIRE(counted != nullptr);
  CHECK((counted->at == kNoon && counted->user == tricky && counted->findings == record.findings));
  CHECK(brief.parse(line.substr(0, line.size() - 1)) == nullptr);
  CHECK(uid_of_line(line) == 1U);
  CHECK(time_of_line(line) == kNoon);
  CHECK_FALSE(parse_decision(line.substr(0, line.size() - 1)));
  CHECK_FALSE(parse_decision(R"({"version":2)" + line.substr(line.find(','))));
}

TEST_CASE_METHOD(ScratchLog, "no search depends on the order of a line's keys") {
  write(
      "decisions.jsonl",
      R"({"uid":7,"hook":"submit","verdict":"accept","time":"2027-01-15T12:00:00+00:00","version":1,"id":5})"
      "\n"
      R"({"time":"2027-01-15T12:00:00+00:00","id":5,"hook":"create","verdict":"accept","version":1,"uid":7,"job_id":4})"
      "\n");
  CHECK(find_job_history(path, {4}, 7)->match == JobHistory::Match::exact);
  CHECK(count_by_user({.from = kNoon, .needles = {R"("uid":7)"}, .is_brief = true})[7] == 2);
  CHECK(count_by_user({.to = kNoon}).empty());
  CHECK_FALSE(has_needle(R"({"uid":71})", R"("uid":7)"));
}

TEST_CASE("a queued decision is of bounded size, and has no script") {
  DecisionQueue queue;
  const std::string huge(1'000'000, 'x');
  CHECK(queue.push({.job_name = huge,
                    .rewrites = std::vector<JobChange>(100, {"rule", huge.substr(0, 2000)}),
                    .cluster = std::make_shared<Cluster>(),
                    .request = std::make_unique<Request>(Request{.comment = huge, .script = huge})}));
  std::vector<LoggedDecision> batch;
  queue.take(batch, {});
  CHECK(batch.at(0).request->script.empty());
  const DecisionRecord record = record_of(batch.at(0), "alice");
  CHECK(record.shortened);
  CHECK(format_decision(record).size() < 40'000);
}

TEST_CASE("a user who fills the queue leaves room for others, and the loss is counted") {
  DecisionQueue queue(256);
  std::uint64_t refused = 0;
  for (int count = 0; count < 1000; ++count) {
    refused += queue.push({.uid = 1}) ? 0 : 1;
  }
  CHECK(refused > 1000 - 256);
  CHECK(queue.push({.uid = 2}));
  CHECK(queue.take_lost() == DecisionQueue::Counts{{1, refused}});
  CHECK(queue.take_lost().empty());
}

TEST_CASE("a submission waits a moment in the queue for the gate to give it its job") {
  DecisionQueue queue;
  auto cluster = std::make_shared<Cluster>();
  cluster->has_gate = true;
  const auto now = std::chrono::steady_clock::now();
  CHECK(queue.push({.began = now, .id = 5, .cluster = cluster}));
  std::vector<LoggedDecision> batch;
  queue.take(batch, now - 1ms);
  CHECK(batch.empty());
  CHECK_FALSE(queue.link(5, 1, 41));
  CHECK(queue.link(5, 0, 42));
  queue.take(batch, now - 1ms);
  CHECK(batch.at(0).job_id == 42);
  CHECK_FALSE(queue.link(5, 0, 42));
}

TEST_CASE_METHOD(Scratch, "a state folder that cannot be written is reported once and counts what is lost") {
  write("tollgate", "a file where the folder should be");
  Metrics metrics;
  Recorder recorder(StateFolder(folder), {}, metrics, log());
  NameCache names([](std::uint32_t) { return nullptr; });
  for (const std::uint32_t uid : {1U, 2U}) {
    std::vector<LoggedDecision> batch(1);
    batch[0].uid = uid;
    CHECK(recorder.write_decisions(batch, names, kNoon) == DecisionQueue::Counts{{uid, 1}});
  }
  CHECK(split(logged, '\n').size() == 1);
  CHECK_THAT(logged, ContainsSubstring("cannot write") && ContainsSubstring("decisions.jsonl"));
}

TEST_CASE_METHOD(ScratchLog, "50 submissions a second for an hour push out only their own user's history") {
  const DecisionArchive::Limits limits{std::chrono::days(30), std::uint64_t{8} << 20U};
  append(std::vector(2000, submission_of(1, kNoon - 1h)));
  std::uint64_t largest = 0;
  for (Instant now = kNoon; now < kNoon + 1h; now += 1s) {
    append(std::vector(50, submission_of(2, now)));
    append({submission_of(3, now)});
    REQUIRE(archive.tidy(limits, now));
    largest = std::max(largest, size_on_disk());
  }
  auto kept = count_by_user();
  CHECK(kept[1] == 2000);
  CHECK(kept[3] == 3600);
  CHECK(count_by_user({.from = kNoon + 59min})[2] == 3000);
  CHECK(largest <= limits.bytes + (limits.bytes / 50));
  const auto losses = *read_losses(path);
  REQUIRE(losses.size() == 1);
  CHECK(losses[0].uid == 2);
  CHECK(losses[0].count + kept[2] == 180'000);
  CHECK(metrics.dropped_log_lines == losses[0].count);
}

TEST_CASE_METHOD(ScratchLog, "decisions and the count of lost ones go once they are older than the policy keeps them") {
  const DecisionArchive::Limits limits{std::chrono::days(3), std::uint64_t{1} << 30U};
  archive.add_losses({{7, 2}}, kNoon);
  for (std::uint32_t day = 0; day < 8; ++day) {
    const Instant now = kNoon + std::chrono::days(day);
    REQUIRE(archive.tidy(limits, now));
    append({submission_of(day, now)});
    CHECK(read_losses(path)->size() == (day <= 3 ? 1U : 0U));
  }
  CHECK(count_by_user() == std::map<std::uint32_t, std::uint64_t>{{3, 1}, {4, 1}, {5, 1}, {6, 1}, {7, 1}});
  CHECK(metrics.dropped_log_lines == 0);
}

TEST_CASE_METHOD(ScratchLog, "a job is found by a line of its own where the gate came late") {
  DecisionRecord earlier = submission_of(1, kNoon - 24h, "earlier");
  earlier.id = 4;
  earlier.job_id = 42;
  DecisionRecord submitted = submission_of(1);
  submitted.id = 5;
  append({earlier,
          {.at = kNoon - 24h, .hook = "update", .uid = 1, .job_id = 42},
          submitted,
          submission_of(1),
          {.at = kNoon + 3s, .hook = "create", .uid = 1, .job_id = 42, .id = 5}});
  const JobHistory history = *find_job_history(path, {42}, 1);
  CHECK(history.match == JobHistory::Match::exact);
  CHECK(history.decisions == std::vector{submitted});
}

TEST_CASE_METHOD(ScratchLog, "without the gate a history says how sure it is") {
  DecisionRecord other = submission_of(1, kNoon, "twins");
  other.command.emplace_back("--time=5");
  append({submission_of(1, kNoon - 5s, "single"), submission_of(1, kNoon, "single"), submission_of(2, kNoon, "single"),
          submission_of(1, kNoon, "same"), submission_of(1, kNoon, "same"), submission_of(1, kNoon, "twins"), other});
  const auto found = [&](const std::string& name, Instant at = kNoon) {
    const JobHistory history = *find_job_history(path, {42, 0, SubmittedJob{1, at, name}}, std::nullopt);
    return std::tuple(history.match, int(history.candidates), int(history.decisions.size()));
  };
  using enum JobHistory::Match;
  CHECK(found("single") == std::tuple(likely, 1, 1));
  CHECK(found("same") == std::tuple(alike, 2, 1));
  CHECK(found("twins") == std::tuple(uncertain, 2, 2));
  CHECK(found("renamed") == std::tuple(uncertain, 5, 4));
  CHECK(found("single", kNoon + 1h) == std::tuple(none, 0, 0));
}

TEST_CASE_METHOD(ScratchLog, "a user learns only of their own jobs") {
  DecisionRecord linked = submission_of(1, kNoon, "linked");
  linked.id = 5;
  linked.job_id = 42;
  linked.findings = {{"audit", "watched", "too long"}};
  append({linked, submission_of(1)});
  for (const std::uint32_t job_id : {42U, 43U}) {
    const JobQuestion question{job_id, 0, SubmittedJob{1, kNoon, "job"}};
    CHECK(find_job_history(path, question, 2)->decisions.empty());
    CHECK(find_job_history(path, question, 1)->decisions.at(0).findings.empty());
  }
  CHECK(find_job_history(path, {42}, std::nullopt)->decisions == std::vector{linked});
}

TEST_CASE_METHOD(ScratchLog,
                 "as the disk fills, the log gives up its oldest lines, then stops, and then the journal does") {
  const auto with_free = [](std::uint64_t mebibytes) { return DiskRoom{mebibytes << 20U, 512U << 20U, 4U << 20U}; };
  CHECK(with_free(88).owed_by_log() == 0);
  CHECK(with_free(72).takes_log());
  CHECK_FALSE(with_free(71).takes_log());
  CHECK(with_free(40).takes_journal());
  CHECK_FALSE(with_free(40).takes_journal(1));

  std::filesystem::create_directory(archive_of(path));
  for (std::uint32_t uid = 1; uid <= 3; ++uid) {
    append(std::vector(5000, submission_of(uid)));
    if (uid < 3) {
      std::filesystem::rename(path, segment_path(path, kNoon + std::chrono::seconds(uid)));
    }
  }
  for (const auto& [free, users] : {std::pair{88U, 3U}, {87U, 2U}, {50U, 1U}, {50U, 1U}, {39U, 0U}}) {
    REQUIRE(archive.give_way(with_free(free), kNoon));
    CHECK(count_by_user().size() == users);
    CHECK(metrics.dropped_log_lines == 5000 * (3 - users));
  }
}

TEST_CASE("saved counts add to those of the next process") {
  Metrics before;
  before.count_decision(Hook::update, false, 7us);
  before.count_findings({{Finding::Kind::forecast_miss, "", "more"}, {Finding::Kind::refusal, "walltime", "no"}});
  before.dropped_log_lines = 3;
  Metrics after;
  after.restore(*status_from_json(status_to_json({.counters = before.counters(2)}))->counters);
  CHECK(after.render({.counters = after.counters(1)}) == before.render({.counters = before.counters(3)}));
}

}  // namespace
}  // namespace tollgate
