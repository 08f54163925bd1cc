// Limits and budgets hold against each of the habits of Slurm's that the fake has. The simulation mixes them at random.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "state/status.h"
#include "support/testbed.h"

namespace tollgate::examples {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

/// The testbed, with `lines` in place of its partitions.
std::string testbed_with(const std::string& lines) {
  const std::string text = kTestbed;
  return text.substr(0, text.find("partitions:")) + lines + "\nqos: [normal, urgent, noreserve]\n" +
         text.substr(text.find("users:"));
}

void change_cluster(Testbed& site, const std::string& lines) {
  site.slurm.change_cluster(testbed_with(lines));
  site.slurm.settle();
}

void let_urgent_jobs_preempt(Testbed& site) {
  site.slurm.state.site.cluster.preempts = true;
  change_cluster(site, "partitions: [{name: main, nodes: n1, default: true}]");
  for (int victim = 0; victim < 8; ++victim) {
    site.slurm.submit("bob", "-c8 -t60");
  }
  site.run();
  REQUIRE(site.running() == 8);
}

StateFolder folder_of(const Testbed& site) { return StateFolder(site.slurm.state.folder); }

TEST_CASE("backfill's scratch limit is never taken for the job's") {
  const std::string options = GENERATE("-q noreserve", "-q noreserve -t60", "-t60 --time-min=1");
  CAPTURE(options);
  Testbed site;
  change_cluster(site, "partitions: [{name: main, nodes: n1, default: true, max_time: 1h}]");
  site.bank.grant("physics", 3600);
  for (int job = 0; job < 5; ++job) {
    site.slurm.submit("alice", options);
  }
  site.slurm.schedule(fake::Scheduler::backfill);
  CHECK(site.running() == 1);
  CHECK(site.bank.figures("physics").held == 3600);
}

TEST_CASE("the rest of an array keeps its limit when backfill starts a task") {
  Testbed site;
  site.bank.grant("physics", 3600);
  const auto array = site.slurm.submit("alice", "--array=1-4 -t60 --time-min=10");
  site.slurm.schedule(fake::Scheduler::backfill);
  CHECK(site.running() == 1);
  CHECK(site.slurm.job(array.id).request.time_limit == 60);
}

TEST_CASE("an update that Slurm then rejects does not lower what a job is priced at") {
  Testbed site;
  site.bank.grant("physics", 600);
  const auto job = site.slurm.submit("alice", "-t60 --time-min=1");
  site.slurm.updates_fail = true;
  site.slurm.update("alice", job.id, "TimeLimit=2");
  site.slurm.schedule(fake::Scheduler::backfill);
  site.run();
  CHECK_FALSE(site.runs(job));
}

TEST_CASE("a run's hold is never less than it has used") {
  Testbed site;
  site.slurm.checks_limits_on_time = true;
  site.bank.grant("physics", 1900);
  const auto first = site.slurm.submit("alice", "-t30");
  site.slurm.schedule();
  site.slurm.advance(1540s);
  site.slurm.update("alice", first.id, "TimeLimit=1");
  const auto second = site.slurm.submit("alice", "-t20");
  site.run();
  REQUIRE(site.runs(first));
  CHECK(site.bank.figures("physics").held >= site.slurm.state.now() - site.slurm.job(first.id).started);
  CHECK_FALSE(site.runs(second));
}

TEST_CASE("runs count from memory while the disk is full, and once when it is not") {
  Testbed site;
  site.bank.grant("physics", 100);
  site.slurm.is_disk_full = true;
  const auto first = site.slurm.submit("alice", "-t1");
  const auto second = site.slurm.submit("alice", "-t1");
  site.slurm.schedule();
  site.slurm.advance(50s);
  site.slurm.end(first.id);
  site.slurm.advance(5min);
  site.run();
  CHECK_FALSE(site.runs(second));
  CHECK(site.bank.figures("physics").balance == 50);
  CHECK(site.bank.figures("physics").held == 0);
  site.slurm.is_disk_full = false;
  site.run();
  CHECK(site.bank.figures("physics").balance == 50);
  site.bank.collect();
  site.run();
  CHECK(site.bank.figures("physics").balance == 50);
}

TEST_CASE("the last good balances stand after a restart, and with none only free jobs start") {
  Testbed site;
  site.bank.grant("physics", 100);
  std::ofstream(folder_of(site).balances()) << "damaged";
  site.slurm.restart();
  const auto small = site.slurm.submit("alice", "-t1");
  const auto large = site.slurm.submit("alice", "-t2");
  site.run();
  CHECK((site.runs(small) && !site.runs(large)));
  CHECK_THAT(join(read_status(folder_of(site))->problems, "\n"), ContainsSubstring("the last good ones stand"));

  std::filesystem::remove(folder_of(site).last_good_balances());
  site.slurm.restart();
  const auto unknown = site.slurm.submit("bob", "-t1");
  const auto free = site.slurm.submit("alice", "-t1 -p free");
  CHECK_THAT(unknown.text, ContainsSubstring("The balances are not known yet"));
  site.run();
  CHECK((site.runs(free) && !site.runs(unknown) && !site.runs(large)));
  site.bank.collect();
  site.run();
  CHECK((site.runs(unknown) && !site.runs(large)));
}

TEST_CASE("budgeted jobs wait for the first sweep, however long it takes") {
  Testbed site;
  site.bank.grant("physics", 100);
  site.slurm.submit("alice", "-t1");
  site.run();
  site.slurm.restart([&] {
    site.slurm.submit("alice", "-t1");
    site.slurm.schedule();
    site.slurm.state.clock += 20'000;
    site.slurm.schedule();
    CHECK(site.running() == 1);
  });
}

TEST_CASE("funds are tested on what the job gets") {
  Testbed site;
  site.bank.grant("physics", 200);
  site.slurm.on_allocation = [](tg_record& job) { job.tres["cpu"] = 64; };
  const auto job = site.slurm.submit("alice", "-c2 -t1");
  site.run();
  site.run();
  CHECK(site.slurm.job(job.id).reason == "tollgate: waits for funds: account physics is short");
  site.bank.grant("physics", 3640);
  site.run();
  CHECK(site.runs(job));
}

TEST_CASE("a job whose reservation has gone is judged again") {
  const auto [rule, stops] = GENERATE(table<std::string, bool>({
      {"when: '!has(job.reservation)', limit: {cpus: 8}", true},
      {"when: '!has(job.reservation) && job.cpus > 8', refuse: 'Too large.'", true},
      {"when: '!has(job.reservation)', limit: {time: 1m}", true},
      {"when: '!has(job.reservation)', limit: {cpus: 32}", false},
  }));
  CAPTURE(rule);
  const std::string partitions = "partitions: [{name: main, nodes: n1, default: true}]";
  Testbed site(testbed_policy("{}", "[{id: outside, " + rule + "}]"));
  change_cluster(site, partitions + "\nreservations: [{name: course, nodes: n1, start: 2030-01-01, end: 2031-01-01}]");
  site.bank.grant("physics", 1);
  const auto job = site.slurm.submit("alice", "--reservation=course -c32 -t2");
  site.run();
  change_cluster(site, partitions);
  site.slurm.update("alice", job.id, "Comment=unchanged");
  site.bank.grant("physics", 10'000);
  site.run();
  CHECK(site.runs(job) == !stops);
  CHECK(site.slurm.job(job.id).reason.starts_with("tollgate: [outside]") == stops);
}

TEST_CASE("a job with no time limit is not given a MaxTime that was raised while it waited") {
  const auto partitions = [](const char* time) {
    return fmt::format("partitions: [{{name: a, nodes: n1, max_time: {}}}, {{name: b, nodes: n1, max_time: 5m}}]",
                       time);
  };
  Testbed site(testbed_policy("{}", "[{id: time, limit: {time: 1h}}]"));
  change_cluster(site, partitions("1h"));
  const auto job = site.slurm.submit("alice", "-p a,b");
  change_cluster(site, partitions("7d"));
  site.slurm.schedule(fake::Scheduler::backfill);
  CHECK_THAT(site.slurm.job(job.id).reason, ContainsSubstring("[time]"));
}

TEST_CASE("a job that preempts has its funds set aside first") {
  Testbed site;
  let_urgent_jobs_preempt(site);
  site.bank.grant("physics", 8 * 60);
  for (int job = 0; job < 4; ++job) {
    site.slurm.submit("alice", "-q urgent -c8 -t1");
  }
  site.run();
  site.run();
  CHECK(site.slurm.state.runs.size() == 1);
  CHECK(site.running() == 8);
}

TEST_CASE("nobody is preempted for a job that the gate is sure to stop, or has stopped and is the same") {
  const bool is_sure = GENERATE(true, false);
  Testbed site(testbed_policy("{}", "[{id: cores, limit: {cpus: 8}}]"));
  let_urgent_jobs_preempt(site);
  const auto job = site.slurm.submit("alice", "-q urgent -c8 -t1");
  if (is_sure) {
    site.slurm.job(job.id).request.cpus_per_task = 16;
  } else {
    site.slurm.on_allocation = [&](tg_record& it) { it.tres["cpu"] = it.id == job.id ? 16 : 8; };
  }
  site.run();
  CHECK_THAT(site.slurm.job(job.id).reason, ContainsSubstring("[cores]"));
  site.slurm.submit("bob", "-c8 -t60");
  site.run();
  for (const char* keys : {"Comment=again", "TimeLimit=1"}) {
    site.slurm.update("alice", job.id, keys);
    site.run();
  }
  site.slurm.set_priority("alice", job.id, 0);
  site.slurm.set_priority("alice", job.id, TG_UNLIMITED);
  site.run();
  CHECK(site.slurm.state.runs.size() == (is_sure ? 0 : 1));
  CHECK_THAT(site.slurm.job(job.id).reason, ContainsSubstring("[cores]"));

  site.slurm.on_allocation = [](tg_record&) {};
  REQUIRE(site.slurm.update("alice", job.id, "NumCPUs=4 CPUsPerTask=4").accepted);
  site.run();
  site.run();
  CHECK(site.runs(job));
}

TEST_CASE("an account that has moved is under its new parent's ceiling at once") {
  Testbed site;
  site.bank.grant("science", 1);
  site.slurm.submit("alice", "-t1");
  site.run();
  site.slurm.state.parents["physics"] = "science";
  site.slurm.advance(1s);
  const auto job = site.slurm.submit("alice", "-t1");
  site.slurm.schedule();
  CHECK_FALSE(site.runs(job));
}

TEST_CASE("a waiting job is known without its reason, is counted, and keeps its priority through a restart") {
  Testbed site;
  site.bank.grant("physics", 1);
  const auto job = site.slurm.submit("alice", "-t1 --array=1-3");
  site.slurm.set_priority("root", job.id, 4242);
  site.run();
  site.slurm.job(job.id).reason.clear();
  site.slurm.restart();
  CHECK(site.slurm.job(job.id).reason == "tollgate: waits for funds: account physics is short");
  CHECK(read_status(folder_of(site))->waiting_for_funds == 3);
  site.slurm.job(job.id).reason.clear();
  site.bank.grant("physics", 60);
  CHECK(site.slurm.job(job.id).priority == 4242);
  CHECK(site.slurm.job(job.id).mark.empty());
}

TEST_CASE("a job that the last release held is released too") {
  Testbed site;
  const auto job = site.slurm.submit("alice", "-t1 --hold");
  site.slurm.job(job.id).reason = "tollgate: waits for funds: account physics is 59 SU short";
  site.slurm.restart();
  site.run();
  CHECK(site.runs(job));
}

TEST_CASE("without the gate a submission counts at once, unless no job came of it") {
  Testbed site(testbed_policy("{when_short: refuse}"), false);
  site.bank.grant("physics", 130);
  const auto tried = site.slurm.submit("alice", "-t2");
  site.slurm.state.jobs.erase(tried.id);
  --site.slurm.state.jobs_submitted;
  CHECK(site.slurm.submit("alice", "-t1").accepted);
  CHECK(site.slurm.submit("alice", "-t1").accepted);
  CHECK_THAT(site.slurm.submit("alice", "-t1").text, ContainsSubstring("10 SU is available"));
  site.slurm.settle();
  CHECK(site.bank.figures("physics").held == 120);
}

}  // namespace
}  // namespace tollgate::examples
