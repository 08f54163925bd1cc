// What one user can add to the controller's logs, on the fake Slurm.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "runs/segments.h"
#include "state/decision_job_ids.h"
#include "state/decision_reader.h"
#include "state/job_history.h"
#include "state/status.h"
#include "support/testbed.h"

namespace tollgate::examples {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

struct LoggedSite : Testbed {
  LoggedSite()
      : Testbed(testbed_policy("{}",
                               "[{id: walltime, limit: {time: 2h}}, "
                               "{id: frozen, when: job.comment == 'x' && job.time > 1h, refuse: Frozen.}]")) {}

  [[nodiscard]] std::vector<DecisionRecord> lines_of(const std::string& hook) const {
    std::vector<DecisionRecord> lines;
    CHECK(*read_decisions(folder.decision_log(), {}, [&](const DecisionRecord& record) {
      if (record.hook == hook) {
        lines.push_back(record);
      }
    }) == 0);
    return lines;
  }

  [[nodiscard]] std::uint64_t lost() const {
    std::uint64_t count = 0;
    const auto losses = read_losses(folder.decision_log());
    for (const LostDecisions& some : *losses) {
      CHECK(some.uid == fake::kFirstUid);
      count += some.count;
    }
    CHECK(read_status(folder)->counters->dropped_log_lines == count);
    return count;
  }

  /// Alice sends them at 1,000 a second.
  template <typename Send>
  void flood(int count, Send send) {
    for (int sent = 1; sent <= count; ++sent) {
      send();
      if (sent % 50 == 0) {
        slurm.advance(50ms);
      }
    }
    slurm.settle();
  }

  StateFolder folder{slurm.state.folder};
};

TEST_CASE_METHOD(LoggedSite, "an update of an array is one line, in which each task finds its own verdict") {
  const auto array = slurm.submit("alice", "--array=1-100 -t10");
  run();
  const std::uint32_t marked = array.id + 7;
  CHECK(slurm.update("alice", marked, "Comment=x").accepted);
  CHECK_FALSE(slurm.update("alice", array.id, "TimeLimit=90").accepted);
  slurm.settle();
  const auto lines = lines_of("update");
  REQUIRE(lines.size() == 2);
  CHECK(lines[1].accepted_job_ids == "1-7,9-100");
  CHECK(lines[1].refused_job_ids == "8");
  for (std::uint32_t id = array.id; id < array.id + 100; ++id) {
    const DecisionRecord last =
        find_job_history(folder.decision_log(), {array.id, id}, fake::kFirstUid)->decisions.back();
    CHECK(last.command == Names{"scontrol", "update", "JobId=1", "TimeLimit=01:30:00"});
    CHECK(last.accepted == (id != marked));
    CHECK(last.findings.size() == (id == marked ? 1U : 0U));
  }
}

TEST_CASE("scattered job ids take bounded room, and each is still found") {
  std::vector<std::uint32_t> ids;
  for (std::uint32_t id = 20'000; id > 0; id -= 2) {
    ids.push_back(id);
  }
  const JobIds formatted = format_job_ids(ids);
  CHECK(formatted.has_gaps);
  CHECK(formatted.text.size() < 2000);
  CHECK(std::ranges::all_of(ids, [&](std::uint32_t id) { return has_job_id(formatted.text, id); }));
  CHECK_FALSE(has_job_id(formatted.text, 3));
}

TEST_CASE_METHOD(LoggedSite, "a flood is cut off at its user's allowance, is counted, and costs others nothing") {
  const std::string text(1000, '\1');  // JSON takes six bytes for each
  flood(2000, [&] { slurm.submit("alice", fmt::format("-t200 -J '{0}' --comment='{0}'", text)); });
  slurm.submit("bob", "-t1");
  slurm.settle();
  CHECK(std::filesystem::file_size(folder.decision_log()) < 11U << 20U);
  const auto lines = lines_of("submit");
  CHECK(lines.back().uid == fake::kFirstUid + 1);
  CHECK(lost() > 1000);
  CHECK(lines.size() + lost() == 2001);

  slurm.advance(1min);
  slurm.submit("alice", "-t1 -J later");
  slurm.settle();
  CHECK(lines_of("submit").back().job_name == "later");
}

TEST_CASE_METHOD(LoggedSite, "a workflow of 10,000 jobs loses no line") {
  const std::string options = fmt::format("-t200 -J step --comment={0} --output=/scratch/{0}", std::string(100, 'p'));
  flood(10'000, [&] { slurm.submit("alice", options); });
  CHECK(lines_of("submit").size() == 10'000);
  CHECK(lost() == 0);
}

TEST_CASE_METHOD(LoggedSite, "slurmctld's log gets a share of one user's refusals, and a count of the rest") {
  const auto job = slurm.submit("alice", "--hold -t1");
  const auto other = slurm.submit("bob", "--hold -t1");
  flood(3000, [&] { slurm.update("alice", job.id, "TimeLimit=200"); });
  slurm.update("bob", other.id, "TimeLimit=200");
  slurm.settle();
  CHECK(slurm.state.log.size() < 140'000);
  CHECK_THAT(slurm.state.log,
             ContainsSubstring("of them from uid 1000") && ContainsSubstring("from uid 1001: refusal"));
  CHECK(lines_of("update").size() == 3001);
}

TEST_CASE_METHOD(LoggedSite, "the log and the journal leave Slurm room for its state, and go on when there is more") {
  const auto job = slurm.submit("alice", "-t1");
  run();
  const std::filesystem::path job_state = slurm.state.folder / "job_state";
  std::ofstream(job_state).put('x');
  std::filesystem::resize_file(job_state, std::filesystem::space(job_state).available);  // a sparse file
  slurm.submit("alice", "--hold -t1");
  slurm.end(job.id);
  slurm.settle();
  CHECK(lost() == 1);
  CHECK(total_size(*list_segments(folder.path() / "journal")) == 0);
  CHECK_THAT(join(read_status(folder)->problems, "\n"), ContainsSubstring("the decision log has stopped"));

  std::filesystem::remove(job_state);
  slurm.submit("alice", "--hold -t1");
  slurm.settle();
  CHECK(lines_of("submit").size() == 2);
  CHECK(total_size(*list_segments(folder.path() / "journal")) > 0);
  CHECK(read_status(folder)->problems.empty());
}

}  // namespace
}  // namespace tollgate::examples
